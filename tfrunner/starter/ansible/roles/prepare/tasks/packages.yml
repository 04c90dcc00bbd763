---
# Debian's own commands do this work, because Ansible's apt module needs python3-apt on the node.

- name: Fetch the key of the Kubernetes packages
  ansible.builtin.get_url:
    url: "{{ kubernetes_repository }}/Release.key"
    dest: "{{ node_root }}/etc/apt/keyrings/kubernetes.asc"
    mode: "0644"
  # A dry run has not created the directory.
  when: not ansible_check_mode

- name: Add the Kubernetes packages to apt's sources
  ansible.builtin.copy:
    content: "deb [signed-by=/etc/apt/keyrings/kubernetes.asc] {{ kubernetes_repository }}/ /\n"
    dest: "{{ node_root }}/etc/apt/sources.list.d/kubernetes.list"
    mode: "0644"

# Each line is like "hold installed kubeadm 1.34.3-1.1". Status 1 means that some are absent.
- name: List the packages that are there
  ansible.builtin.command:
    argv:
      - dpkg-query
      - --show
      - --showformat=${db:Status-Want} ${db:Status-Status} ${Package} ${Version}\n
      - containerd
      - kubeadm
      - kubectl
      - kubelet
  register: prepare_packages
  changed_when: false
  check_mode: false
  failed_when: prepare_packages.rc > 1

- name: Check that no other version of Kubernetes is installed
  ansible.builtin.assert:
    that: prepare_packages.stdout_lines | select('search', ' installed kube') | reject('contains', ' ' ~ kubernetes_version ~ '-') | list | length == 0
    fail_msg: >-
      This node has another version than {{ kubernetes_version }}, and these playbooks never upgrade one.
      Upgrade it with kubeadm, or set kubernetes_version in group_vars/all.yml to what is installed.
    quiet: true

- name: Install containerd, kubelet, kubeadm and kubectl
  when: prepare_packages.stdout_lines | select('search', ' installed ') | list | length < 4
  block:
    - name: Refresh the package lists # noqa: command-instead-of-module
      ansible.builtin.command: apt-get update
      # A new node's own daily update may hold the lock of the lists, for which apt does not wait.
      register: prepare_refresh
      until: prepare_refresh is succeeded
      retries: 12
      delay: 10
      changed_when: true

    - name: Install the packages # noqa: command-instead-of-module
      ansible.builtin.command: >-
        apt-get install --yes --option DPkg::Lock::Timeout=300 containerd
        kubeadm={{ kubernetes_version }}-* kubectl={{ kubernetes_version }}-* kubelet={{ kubernetes_version }}-*
      environment:
        DEBIAN_FRONTEND: noninteractive
      changed_when: true

- name: Hold kubelet, kubeadm and kubectl at that version
  ansible.builtin.command: apt-mark hold kubeadm kubectl kubelet
  when: prepare_packages.stdout_lines | select('match', 'hold installed kube') | list | length < 3
  changed_when: true
