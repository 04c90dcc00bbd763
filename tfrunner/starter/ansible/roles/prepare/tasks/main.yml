---
- name: Wait for cloud-init, which holds the package lock at first boot
  ansible.builtin.command: cloud-init status --wait
  changed_when: false
  failed_when: false

- name: Create the directories of the settings
  ansible.builtin.file:
    path: "{{ node_root }}/etc/{{ item }}"
    state: directory
    mode: "0755"
  loop: [apt/keyrings, containerd]

- name: Set up the kernel
  ansible.builtin.import_tasks: kernel.yml

- name: Install the packages
  ansible.builtin.import_tasks: packages.yml

- name: Give containerd systemd cgroups and the pause image
  ansible.builtin.template:
    src: containerd.toml.j2
    dest: "{{ node_root }}/etc/containerd/config.toml"
    mode: "0644"
  notify: Restart containerd

# Left to choose, the kubelet could report the virtual address as the node's own.
- name: Tell the kubelet the node's own addresses
  ansible.builtin.copy:
    content: "KUBELET_EXTRA_ARGS=--node-ip={{ node_addresses | join(',') }}\n"
    dest: "{{ node_root }}/etc/default/kubelet"
    mode: "0644"
  notify: Restart the kubelet

- name: Put the settings into effect before kubeadm runs
  ansible.builtin.meta: flush_handlers
