---
- name: Prepare the control planes, and create the cluster if there is none
  hosts: tag_role_control_plane
  become: true
  gather_facts: false
  any_errors_fatal: true
  roles:
    - locate
    - prepare
    - bootstrap

# etcd takes one new member at a time.
- name: Join the other control planes
  hosts: tag_role_control_plane
  become: true
  gather_facts: false
  order: sorted
  serial: 1
  roles:
    - role: join
      join_as_control_plane: true

# This comes last, since it restarts kube-vip on the node through which the others join.
- name: Let every control plane hold the virtual address
  hosts: tag_role_control_plane
  become: true
  gather_facts: false
  roles:
    - kube_vip
