---
# kubelet, kubeadm and kubectl are installed at this version, and held there. It needs 1.31 or later.
kubernetes_version: "1.34.3"
kubernetes_repository: "https://pkgs.k8s.io/core:/stable:/v{{ kubernetes_version.split('.')[:2] | join('.') }}/deb"
# "kubeadm config images list" names the one that goes with each version.
pause_image: registry.k8s.io/pause:3.10.1

# These ranges are fixed once the cluster exists, and must not overlap your own networks.
pod_range_ipv4: 10.244.0.0/16
service_range_ipv4: 10.96.0.0/12
pod_range_ipv6: fd00:10:244::/56
service_range_ipv6: fd00:10:96::/112

# The rest comes from terraform.tfvars, through the inventory.
control_planes: "{{ groups['tag_role_control_plane'] | default([]) | sort }}"
# Control planes that are stopped or have no address are not in the inventory, but may be cluster members.
absent_control_planes: "{{ absent_hosts.tag_role_control_plane | default([]) }}"
virtual_address: "{{ reserved_addresses.kubernetes_api | default('') }}"
# The cluster has both address families when every control plane has a fixed IPv6 address.
dual_stack: "{{ control_planes | map('extract', hostvars) | rejectattr('declared_ipv6', 'defined') | list | length == 0 }}"
node_addresses: "{{ [ansible_host] + ([declared_ipv6] if dual_stack and declared_ipv6 is defined else []) }}"

# The prefix of every path on a node. Set it to try the roles on a scratch directory.
node_root: ""
