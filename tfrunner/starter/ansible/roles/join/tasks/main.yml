---
- name: See whether this node has joined
  ansible.builtin.stat:
    path: "{{ node_root }}/etc/kubernetes/{{ 'admin.conf' if join_as_control_plane else 'kubelet.conf' }}"
    get_checksum: false
    get_mime: false
    get_attributes: false
  register: join_marker

- name: Join the cluster
  ansible.builtin.include_tasks: join.yml
  when: not join_marker.stat.exists and not ansible_check_mode

- name: Say that a real run would join this node
  ansible.builtin.debug:
    msg: This node has not joined the cluster.
  when: not join_marker.stat.exists and ansible_check_mode
  changed_when: true
