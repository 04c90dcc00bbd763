---
- name: List the swap in use
  ansible.builtin.command: swapon --show --noheadings
  register: prepare_swap
  changed_when: false
  check_mode: false

- name: Turn swap off
  ansible.builtin.command: swapoff --all
  when: prepare_swap.stdout | length > 0
  changed_when: true

- name: Keep swap off after a restart
  ansible.builtin.replace:
    path: "{{ node_root }}/etc/fstab"
    regexp: '^([ \t]*[^#\s]\S*[ \t]+\S+[ \t]+swap[ \t].*)$'
    replace: '# \1'

- name: Load the kernel modules at every boot
  ansible.builtin.copy:
    content: |
      overlay
      br_netfilter
    dest: "{{ node_root }}/etc/modules-load.d/kubernetes.conf"
    mode: "0644"

- name: Load the kernel modules now
  ansible.builtin.command:
    cmd: modprobe {{ item }}
    creates: "{{ node_root }}/sys/module/{{ item }}"
  loop: [overlay, br_netfilter]

- name: Forward packets, and show bridged ones to the firewall
  ansible.builtin.template:
    src: sysctl.conf.j2
    dest: "{{ node_root }}/etc/sysctl.d/90-kubernetes.conf"
    mode: "0644"
  notify: Load the kernel settings
