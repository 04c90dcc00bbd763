---
- name: Load the kernel settings
  ansible.builtin.command: sysctl --load {{ node_root }}/etc/sysctl.d/90-kubernetes.conf
  changed_when: true

- name: Restart containerd # noqa: command-instead-of-module
  ansible.builtin.command: systemctl restart containerd
  changed_when: true

- name: Restart the kubelet # noqa: command-instead-of-module
  ansible.builtin.command: systemctl restart kubelet
  changed_when: true
