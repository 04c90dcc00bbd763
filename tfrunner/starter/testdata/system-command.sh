#!/bin/sh
# Stands in for each system command that the roles run, under that command's name.
# It records the call in $CALLS, and keeps the node's state below $NODE_ROOT.
set -eu
PATH=/usr/bin:/bin
name=${0##*/}
kubernetes=$NODE_ROOT/etc/kubernetes
printf '%s\n' "$NODE $name $*" >>"$CALLS"

case "$name ${1-} ${2-}" in
swapon*) cat "$NODE_ROOT/swap" ;;
swapoff*) : >"$NODE_ROOT/swap" ;;
modprobe*) mkdir -p "$NODE_ROOT/sys/module/$1" ;;
dpkg-query*) cat "$NODE_ROOT/packages" ;;
"apt-get install"*)
	echo "install installed containerd 1.6.20" >"$NODE_ROOT/packages"
	for argument; do
		case $argument in
		kube*=*) echo "install installed ${argument%\*}1.1" | tr = ' ' >>"$NODE_ROOT/packages" ;;
		esac
	done
	;;
"apt-mark hold"*)
	held=$(sed 's/^install installed kube/hold installed kube/' "$NODE_ROOT/packages")
	echo "$held" >"$NODE_ROOT/packages"
	;;
"kubeadm init phase")
	echo "[upload-certs] Using certificate key:"
	printf 'cafe%060d\n' $$
	;;
"kubeadm init"*)
	cp "$kubernetes/manifests/kube-vip.yaml" "$NODE_ROOT/kube-vip-at-init.yaml"
	touch "$kubernetes/admin.conf" "$kubernetes/super-admin.conf" "$kubernetes/kubelet.conf"
	;;
"kubeadm token"*)
	test -e "$kubernetes/admin.conf"
	printf 'kubeadm join 192.0.2.10:6443 --token secret.%016d --discovery-token-ca-cert-hash sha256:00 \n' $$
	;;
"kubeadm join"*)
	if test -e "$NODE_ROOT/join-fails"; then
		echo "port 10250 is in use; called with $*" >&2
		exit 1
	fi
	mkdir -p "$kubernetes"
	touch "$kubernetes/kubelet.conf"
	case $* in *--control-plane*) touch "$kubernetes/admin.conf" ;; esac
	;;
esac
