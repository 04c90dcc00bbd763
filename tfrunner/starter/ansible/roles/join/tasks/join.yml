---
# The token and the certificate key are made for this one join, and are never written or logged.

- name: Check that there is a cluster to join
  ansible.builtin.assert:
    that: locate_members | length > 0
    fail_msg: There is no cluster yet. Run site.yml or control-planes.yml first, with {{ control_planes[0] }} included.
    quiet: true

- name: Wait for the API on the virtual address
  ansible.builtin.command: kubectl --kubeconfig /etc/kubernetes/admin.conf get --raw /readyz
  delegate_to: "{{ locate_members[0] }}"
  register: join_readiness
  until: join_readiness.rc == 0
  retries: 30
  delay: 4
  changed_when: false

- name: Join with fresh credentials
  block:
    - name: Make a join command
      ansible.builtin.command: kubeadm token create --ttl 15m --print-join-command
      delegate_to: "{{ locate_members[0] }}"
      register: join_command
      changed_when: true
      no_log: true

    - name: Upload the certificates under a new key
      ansible.builtin.command: kubeadm init phase upload-certs --upload-certs
      delegate_to: "{{ locate_members[0] }}"
      register: join_certificates
      when: join_as_control_plane
      changed_when: true
      no_log: true

    - name: Run kubeadm join
      ansible.builtin.command: >-
        {{ join_command.stdout_lines[-1] }}
        {% if join_as_control_plane %}
        --control-plane --certificate-key {{ join_certificates.stdout_lines[-1] }}
        --apiserver-advertise-address {{ ansible_host }}
        {% endif %}
      changed_when: true
      no_log: true

  rescue:
    # no_log hides the reason along with the secrets. This gives the reason alone.
    - name: Say why the join failed
      ansible.builtin.fail:
        msg: >-
          kubeadm failed: {{ ansible_failed_result.stderr | default(ansible_failed_result.msg, true)
          | regex_replace('\b([a-z0-9]{6}\.[a-z0-9]{16}|[0-9a-f]{64})\b', '(hidden)') }}
