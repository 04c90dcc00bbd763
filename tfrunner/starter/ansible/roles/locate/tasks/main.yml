---
# Sets locate_members: the control planes that already belong to the cluster. All are
# asked, whatever --limit says, so that a rebuilt first node never founds a second cluster.

- name: Check what the Terraform root declares
  ansible.builtin.assert:
    that:
      - control_planes | length > 0
      - virtual_address | length > 0
    fail_msg: >-
      terraform.tfvars needs a running guest with the tag role-control-plane,
      and the virtual address in reserved_addresses.kubernetes_api.
    quiet: true

# With run_once or any_errors_fatal, Ansible ends the play at a silent host despite ignore_unreachable.
- name: Look for admin.conf on every control plane
  ansible.builtin.stat:
    path: "{{ hostvars[item].node_root }}/etc/kubernetes/admin.conf"
    get_checksum: false
    get_mime: false
    get_attributes: false
  delegate_to: "{{ item }}"
  loop: "{{ control_planes }}"
  any_errors_fatal: false
  ignore_unreachable: true
  register: locate_answers

- name: Note which control planes belong to the cluster
  ansible.builtin.set_fact:
    locate_members: "{{ locate_answers.results | selectattr('stat', 'defined') | selectattr('stat.exists') | map(attribute='item') | list }}"
    locate_silent: "{{ locate_answers.results | rejectattr('stat', 'defined') | map(attribute='item') | list + absent_control_planes }}"

- name: Check that no cluster can be hiding on a silent control plane
  ansible.builtin.assert:
    that: locate_members | length > 0 or locate_silent | length == 0
    fail_msg: >-
      {{ locate_silent | join(', ') }} did not answer, so it is not known whether
      the cluster exists already. Start it, check that pvefleet ssh gets in, and run the playbook again.
    quiet: true
