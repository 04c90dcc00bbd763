---
- name: Create the cluster on the first control plane
  when: locate_members | length == 0 and inventory_hostname == control_planes[0]
  block:
    # admin.conf gets its rights late in kubeadm init, which by then needs the virtual address.
    - name: Start kube-vip with the credentials that work during the bootstrap
      ansible.builtin.include_role:
        name: kube_vip
      vars:
        kube_vip_kubeconfig: super-admin.conf

    - name: Write kubeadm's configuration
      ansible.builtin.template:
        src: kubeadm.yaml.j2
        dest: "{{ node_root }}/etc/kubernetes/kubeadm.yaml"
        mode: "0644"

    - name: Run kubeadm init
      ansible.builtin.command:
        cmd: >-
          kubeadm init --config {{ node_root }}/etc/kubernetes/kubeadm.yaml
          --upload-certs --skip-token-print --skip-certificate-key-print
        creates: "{{ node_root }}/etc/kubernetes/admin.conf"

- name: Note the cluster's first member
  ansible.builtin.set_fact:
    locate_members: "{{ control_planes[:1] }}" # noqa: var-naming[no-role-prefix]
  when: locate_members | length == 0 and control_planes[0] in ansible_play_hosts
