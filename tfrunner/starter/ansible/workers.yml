---
- name: Prepare and join the workers
  hosts: tag_role_worker
  become: true
  gather_facts: false
  roles:
    - locate
    - prepare
    - join
