//go:build ansible

package starter

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	controlPlanes = "tag_role_control_plane"
	workers       = "tag_role_worker"
)

// secrets matches the tokens and certificate keys that the kubeadm stub makes.
var secrets = regexp.MustCompile(`secret\.\d{16}|cafe\d{60}`)

func TestAnsibleLint(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write("bin/pvefleet", "#!/bin/sh\necho '{}'\n")
	if output, err := r.run("ansible-lint", "--offline", "--strict", "--profile", "production"); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestAnsibleBuildsAndGrowsACluster(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	// Out of order, since the inventory's order must not decide who comes first.
	for _, name := range []string{"control-3", "control-1", "control-2"} {
		r.add(name, controlPlanes, false)
	}
	for _, name := range []string{"worker-1", "worker-2", "worker-3"} {
		r.add(name, workers, false)
	}

	output, calls := r.mustPlay("site.yml")
	steps := clusterSteps(calls)
	slices.Sort(steps[min(3, len(steps)):])
	wantSteps(t, steps, "control-1 init", "control-2 join control plane", "control-3 join control plane",
		"worker-1 join", "worker-2 join", "worker-3 join")
	for name, host := range r.hosts {
		checkPrepared(t, r, name, calls)
		wantText(t, r.read(name, "etc/default/kubelet"), "--node-ip="+host["ansible_host"]+"\n")
	}
	wantText(t, strings.Join(calls, "\n"), "--upload-certs --skip-token-print --skip-certificate-key-print",
		"--apiserver-advertise-address 192.0.2.13")
	wantText(t, r.read("control-1/kube-vip-at-init.yaml"), "path: /etc/kubernetes/super-admin.conf")
	for _, name := range r.groups[controlPlanes] {
		wantText(t, r.read(name, "etc/kubernetes/manifests/kube-vip.yaml"),
			"path: /etc/kubernetes/admin.conf", `name: address, value: "192.0.2.10"`)
	}
	checkKubeadmAccepts(t, r, `controlPlaneEndpoint: "192.0.2.10:6443"`, `podSubnet: "10.244.0.0/16"`, `serviceSubnet: "10.96.0.0/12"`)
	used := secrets.FindAllString(strings.Join(calls, "\n"), -1)
	if slices.Sort(used); len(slices.Compact(used)) != 5+2 {
		t.Errorf("five joins need five tokens and two certificate keys, all fresh; got %v", used)
	}
	checkNoSecret(t, r, output)

	output, calls = r.mustPlay("site.yml")
	wantSteps(t, clusterSteps(calls))
	if unchanged := strings.Count(output, " changed=0 "); unchanged != 6 {
		t.Errorf("a second run leaves only %d of six hosts unchanged:\n%s", unchanged, output)
	}

	r.add("worker-4", workers, false)
	output, calls = r.mustPlay("workers.yml", "--check", "--limit", "worker-3,worker-4")
	wantSteps(t, clusterSteps(calls))
	if wantText(t, output, "has not joined"); strings.Count(output, " changed=0 ") != 1 {
		t.Errorf("a dry run must find only the new worker to change:\n%s", output)
	}

	// One control plane that is down keeps no worker from joining.
	r.hosts["control-1"]["ansible_connection"] = "ssh"
	output, calls = r.mustPlay("workers.yml")
	r.hosts["control-1"]["ansible_connection"] = "local"
	wantSteps(t, clusterSteps(calls), "worker-4 join")
	if unchanged := strings.Count(output, " changed=0 "); unchanged != 3 {
		t.Errorf("adding a worker leaves only %d of the three others unchanged:\n%s", unchanged, output)
	}

	// A rebuilt first control plane joins the cluster that the others still run.
	must(t, os.RemoveAll(r.path("control-1/etc/kubernetes")))
	_, calls = r.mustPlay("site.yml", "--limit", "control-1")
	wantSteps(t, clusterSteps(calls), "control-1 join control plane")
}

func TestAnsibleDualStackAndFailures(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.add("control-1", controlPlanes, true)
	r.add("worker-1", workers, true)

	output, calls, err := r.play("workers.yml")
	if err == nil || len(clusterSteps(calls)) > 0 {
		t.Errorf("workers joined with no cluster: %v", calls)
	}
	wantText(t, output, "There is no cluster yet")

	// An unreachable control plane may be the one that runs the cluster.
	r.add("control-2", controlPlanes, true)
	r.hosts["control-2"]["ansible_connection"] = "ssh"
	r.absent = map[string][]string{controlPlanes: {"control-3"}}
	output, calls, err = r.play("site.yml", "--limit", "control-1")
	if err == nil || len(clusterSteps(calls)) > 0 {
		t.Errorf("a cluster was created blindly: %v", calls)
	}
	wantText(t, output, "control-2, control-3 did not answer")
	r.groups[controlPlanes], r.absent = []string{"control-1"}, nil

	r.write("worker-1/join-fails", "")
	output, _, err = r.play("site.yml")
	if err == nil {
		t.Error("a failed join passed")
	}
	wantText(t, output, "kubeadm failed: port 10250 is in use", "--token (hidden)")
	checkNoSecret(t, r, output)
	checkKubeadmAccepts(t, r, `podSubnet: "10.244.0.0/16,fd00:10:244::/56"`, `serviceSubnet: "10.96.0.0/12,fd00:10:96::/112"`)
	wantText(t, r.read("worker-1/etc/default/kubelet"), "--node-ip=192.0.2.12,2001:db8::12\n")
	wantText(t, r.read("worker-1/etc/sysctl.d/90-kubernetes.conf"), "net.ipv6.conf.all.forwarding = 1")

	output, _, err = r.play("workers.yml", "--extra-vars", "kubernetes_version=1.34.30")
	if err == nil {
		t.Error("another version was accepted")
	}
	wantText(t, output, "these playbooks never upgrade")
}

// clusterSteps returns the calls that created the cluster or added a node to it.
func clusterSteps(calls []string) (steps []string) {
	for _, call := range calls {
		node, command, _ := strings.Cut(call, " ")
		switch {
		case strings.HasPrefix(command, "kubeadm init --config"):
			steps = append(steps, node+" init")
		case strings.HasPrefix(command, "kubeadm join") && strings.Contains(command, "--control-plane --certificate-key cafe"):
			steps = append(steps, node+" join control plane")
		case strings.HasPrefix(command, "kubeadm join"):
			steps = append(steps, node+" join")
		}
	}
	return steps
}

func wantSteps(t *testing.T, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("kubeadm's steps (-want +got):\n%s", diff)
	}
}

func checkPrepared(t *testing.T, r *rig, node string, calls []string) {
	t.Helper()
	first := func(command string) int {
		return slices.IndexFunc(calls, func(call string) bool { return strings.HasPrefix(call, node+" "+command) })
	}
	for _, command := range []string{
		"swapoff", "modprobe overlay", "modprobe br_netfilter", "apt-mark hold", "sysctl --load", "systemctl restart containerd",
	} {
		if at := first(command); at < 0 || at > first("kubeadm") {
			t.Errorf("%s did not run %q before kubeadm", node, command)
		}
	}
	wantText(t, r.read(node, "etc/fstab"), "/dev/sda1 / ext4 rw 0 1\n# /swapfile")
	wantText(t, r.read(node, "etc/sysctl.d/90-kubernetes.conf"), "net.ipv4.ip_forward = 1")
	wantText(t, r.read(node, "etc/containerd/config.toml"), "SystemdCgroup = true", `sandbox_image = "registry.k8s.io/pause:`)
	wantText(t, r.read(node, "packages"), "hold installed kubeadm 1.34.3-", "hold installed kubectl 1.34.3-", "hold installed kubelet 1.34.3-")
}

// checkKubeadmAccepts runs the real kubeadm. The file names its version, so kubeadm looks nothing up.
func checkKubeadmAccepts(t *testing.T, r *rig, settings ...string) {
	t.Helper()
	const config = "control-1/etc/kubernetes/kubeadm.yaml"
	if !strings.Contains(r.read(config), `kubernetesVersion: "v1.`) {
		t.Fatalf("the configuration has no fixed version:\n%s", r.read(config))
	}
	wantText(t, r.read(config), settings...)
	if output, err := r.run("kubeadm", "config", "validate", "--config", r.path(config)); err != nil {
		t.Errorf("kubeadm config validate: %v\n%s", err, output)
	}
}

// checkNoSecret searches Ansible's output and every file but the stubs' own record.
func checkNoSecret(t *testing.T, r *rig, output string) {
	t.Helper()
	if secrets.MatchString(output) {
		t.Errorf("the output holds %s", secrets.FindString(output))
	}
	must(t, filepath.WalkDir(r.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && path != r.path("calls") && secrets.MatchString(readFile(t, path)) {
			t.Errorf("%s holds a token or a key", path)
		}
		return err
	}))
}
