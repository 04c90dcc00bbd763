---
kube_vip_image: ghcr.io/kube-vip/kube-vip:v1.0.4
# Empty takes the interface of the default route.
kube_vip_interface: ""
kube_vip_kubeconfig: admin.conf
