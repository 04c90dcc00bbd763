---
- name: Create the directory of the static pods
  ansible.builtin.file:
    path: "{{ node_root }}/etc/kubernetes/manifests"
    state: directory
    mode: "0755"

- name: Run kube-vip as a static pod with {{ kube_vip_kubeconfig }}
  ansible.builtin.template:
    src: kube-vip.yaml.j2
    dest: "{{ node_root }}/etc/kubernetes/manifests/kube-vip.yaml"
    mode: "0600"
