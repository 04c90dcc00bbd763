---
- name: Set up the control planes
  ansible.builtin.import_playbook: control-planes.yml

- name: Set up the workers
  ansible.builtin.import_playbook: workers.yml
