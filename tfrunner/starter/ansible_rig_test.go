//go:build ansible

package starter

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// systemCommands is all that a test host has on its PATH, and each is a stub.
var systemCommands = []string{
	"apt-get", "apt-mark", "cloud-init", "dpkg-query", "kubeadm", "kubectl", "modprobe", "swapoff", "swapon", "sysctl", "systemctl",
}

// rig runs the playbooks on local test hosts, each with a scratch file root.
type rig struct {
	t      *testing.T
	dir    string
	python string
	hosts  map[string]map[string]string
	groups map[string][]string
	// absent lists, by group, the guests that have no address.
	absent map[string][]string
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{t: t, dir: t.TempDir(), hosts: map[string]map[string]string{}, groups: map[string][]string{}}
	must(t, Write(r.path("root"), Options{Starter: Kubernetes}))
	requireContained(t)
	stub, err := filepath.Abs("testdata/system-command.sh")
	must(t, err)
	r.write("repository/Release.key", "key")
	r.write("silent-ssh", "#!/bin/sh\nexit 255\n")
	must(t, os.Mkdir(r.path("stubs"), 0o755))
	for _, name := range systemCommands {
		must(t, os.Symlink(stub, r.path("stubs", name)))
	}
	version, err := r.run("ansible-playbook", "--version")
	python := regexp.MustCompile(`python version = .*\((/.*)\)`).FindStringSubmatch(version)
	if python == nil {
		t.Fatalf("these tests need ansible-core, ansible-lint and kubeadm on PATH: %v\n%s", err, version)
	}
	r.python = python[1]
	return r
}

func (r *rig) path(names ...string) string { return filepath.Join(r.dir, filepath.Join(names...)) }

func (r *rig) write(name, content string) {
	r.t.Helper()
	must(r.t, os.MkdirAll(filepath.Dir(r.path(name)), 0o755))
	must(r.t, os.WriteFile(r.path(name), []byte(content), 0o755))
}

func (r *rig) read(names ...string) string {
	r.t.Helper()
	return readFile(r.t, r.path(names...))
}

// add makes a host as a fresh Debian guest would be, with swap on.
func (r *rig) add(name, group string, dualStack bool) {
	for _, folder := range []string{"apt/sources.list.d", "default", "modules-load.d", "sysctl.d"} {
		must(r.t, os.MkdirAll(r.path(name, "etc", folder), 0o755))
	}
	r.write(name+"/etc/fstab", "/dev/sda1 / ext4 rw 0 1\n/swapfile none swap sw 0 0\n")
	r.write(name+"/swap", "/swapfile file 1G 0B -2\n")
	r.write(name+"/packages", "")
	// Every module runs through the host's Python, so this also applies to delegated tasks.
	r.write(name+".python", fmt.Sprintf("#!/bin/sh\nexport NODE=%s NODE_ROOT='%s' CALLS='%s' PATH='%s'\nexec '%s' \"$@\"\n",
		name, r.path(name), r.path("calls"), r.path("stubs"), r.python))
	number := 11 + len(r.hosts)
	r.hosts[name] = map[string]string{
		"ansible_connection":         "local",
		"ansible_host":               fmt.Sprintf("192.0.2.%d", number),
		"ansible_python_interpreter": r.path(name + ".python"),
		"node_root":                  r.path(name),
	}
	if dualStack {
		r.hosts[name]["declared_ipv6"] = fmt.Sprintf("2001:db8::%d", number)
	}
	r.groups[group] = append(r.groups[group], name)
}

// play runs a playbook through the starter's own inventory script, with a stub for pvefleet behind it.
func (r *rig) play(args ...string) (output string, calls []string, err error) {
	r.t.Helper()
	shared := map[string]any{"reserved_addresses": map[string]string{"kubernetes_api": "192.0.2.10"}}
	if r.absent != nil {
		shared["absent_hosts"] = r.absent
	}
	inventory := map[string]any{
		"_meta": map[string]any{"hostvars": r.hosts},
		"all":   map[string]any{"vars": shared},
	}
	for group, hosts := range r.groups {
		inventory[group] = map[string][]string{"hosts": hosts}
	}
	listed, err := json.Marshal(inventory)
	must(r.t, err)
	const checkArguments = `test -e "$2/terraform.tfvars" && test "$1 $3 $4 $5" = '-C inventory --managed --list'`
	r.write("bin/pvefleet", "#!/bin/sh\n"+checkArguments+" && echo '"+string(listed)+"'\n")
	r.write("calls", "")
	overrides, err := json.Marshal(map[string]any{
		"ansible_ssh_executable": r.path("silent-ssh"), "ansible_become": false, "kubernetes_repository": "file://" + r.path("repository"),
	})
	must(r.t, err)
	output, err = r.run("ansible-playbook", append(args, "--verbose", "--extra-vars", string(overrides))...)
	return output, strings.Split(strings.TrimSpace(r.read("calls")), "\n"), err
}

func (r *rig) mustPlay(args ...string) (output string, calls []string) {
	r.t.Helper()
	output, calls, err := r.play(args...)
	if err != nil {
		r.t.Fatalf("ansible-playbook %v: %v\n%s", args, err, output)
	}
	return output, calls
}

func (r *rig) run(program string, args ...string) (string, error) {
	command := exec.CommandContext(r.t.Context(), program, args...)
	command.Dir = r.path("root", "ansible")
	command.Env = []string{
		"PATH=" + r.path("bin") + ":" + os.Getenv("PATH"), "HOME=" + r.path("home"), "LC_ALL=C.UTF-8", "NO_COLOR=1",
		"ANSIBLE_REMOTE_TEMP=" + r.path("home", "tmp"), "ANSIBLE_PIPELINING=true", "ANSIBLE_NO_TARGET_SYSLOG=true",
		"ANSIBLE_LOG_PATH=" + r.path("ansible.log"),
	}
	output, err := command.CombinedOutput()
	return string(output), err
}

var (
	moduleLine = regexp.MustCompile(`(?m)^\s*(?:- )?(\w+\.\w+\.\w+):`)
	pathLine   = regexp.MustCompile(`(?m)^\s*(?:path|dest|creates): (.*)$`)
	// These act on the paths that they are given, or run a command from PATH, or change nothing.
	containedModules = []string{
		"assert", "command", "copy", "debug", "fail", "file", "get_url", "import_playbook", "import_tasks",
		"include_role", "include_tasks", "meta", "replace", "set_fact", "stat", "template",
	}
)

// requireContained stops a test before a role that could alter this machine is run.
func requireContained(t *testing.T) {
	t.Helper()
	files, err := copyOf("ansible", "")
	must(t, err)
	for _, file := range files {
		if filepath.Ext(file.name) != ".yml" {
			continue
		}
		for _, module := range moduleLine.FindAllStringSubmatch(string(file.content), -1) {
			if !slices.Contains(containedModules, strings.TrimPrefix(module[1], "ansible.builtin.")) {
				t.Fatalf("%s uses %s, which the stubs cannot keep away from this machine", file.name, module[1])
			}
		}
		for _, path := range pathLine.FindAllStringSubmatch(string(file.content), -1) {
			if !strings.Contains(path[1], "node_root }}/") {
				t.Fatalf("%s has the path %s, which is outside node_root", file.name, path[1])
			}
		}
	}
}
