package e2e

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/hashicorp/go-version"

	"pvefleet/proxmox/sim"
)

// twoVMs takes the provider's token from an ephemeral variable, which is not stored in a saved plan.
const twoVMs = `
variable "login" {
  type      = string
  ephemeral = true
}
variable "cores" { type = number }

resource "proxmox_virtual_environment_vm" "vm" {
  for_each  = { a = 301, b = 302 }
  name      = each.key
  vm_id     = each.value
  node_name = "pve1"
  clone {
    vm_id = 9100
  }
  cpu {
    cores = var.cores
  }
  agent {
    enabled = false
  }
}
`

func newVariablesLab(t *testing.T) *lab {
	l, provider := newBareLab(t)
	l.write("main.tf", strings.Replace(provider, strconv.Quote(sim.Token), "var.login", 1)+twoVMs)
	l.write("terraform.tfvars", "cores = 1\n")
	return l
}

// cli says which CLI the tests run with, and whether it is at least a version.
func (l *lab) cli() (isTofu bool, atLeast func(string) bool) {
	words := strings.Fields(l.terraform("version").ok().stdout)
	return words[0] == "OpenTofu", func(wanted string) bool {
		return version.Must(version.NewVersion(words[1])).GreaterThanOrEqual(version.Must(version.NewVersion(wanted)))
	}
}

// script writes a program to a folder that comes first on PATH.
func (l *lab) script(name, body string) string {
	path := filepath.Join(filepath.Dir(l.home), "bin", name)
	must(l.t, os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o700))
	return path
}

// logCommandLines has every run of the CLI noted in the home directory.
func (l *lab) logCommandLines() {
	logging := l.script("cli", fmt.Sprintf(`echo "$*" >> "$HOME/command-lines"; exec %q "$@"`, terraformCLI))
	l.env = append(l.env, "PVEFLEET_TERRAFORM="+logging)
}

// storedWith lists the files in the home directory that contain a string.
func (l *lab) storedWith(text string) (paths []string) {
	must(l.t, filepath.WalkDir(l.home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		if strings.Contains(string(content), text) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func (l *lab) expectNotStored(secrets ...string) {
	l.t.Helper()
	for _, secret := range secrets {
		if paths := l.storedWith(secret); len(paths) > 0 {
			l.t.Errorf("%q is in %v", secret, paths)
		}
	}
}

func tokenSecret() string { return sim.Token[strings.Index(sim.Token, "=")+1:] }

func TestVariableFileReachesApplyRollAndRestore(t *testing.T) {
	t.Parallel()
	l := newVariablesLab(t)
	l.logCommandLines()
	const file = "ann's prod.tfvars"
	l.write(file, fmt.Sprintf("login = %q\ncores = 2\n", sim.Token))
	l.flags = []string{"--var-file", file}

	l.run("apply", "--yes", "--wait", "0").ok()
	l.replace(file, "cores = 2", "cores = 3")
	l.run("apply", "--yes", "--allow-downtime", "--rolling").ok().says("batch 2 of 2")
	if cores := []int{l.guest(301).Spec().Cores, l.guest(302).Spec().Cores}; !slices.Equal(cores, []int{3, 3}) {
		t.Errorf("the guests have %v cores", cores)
	}
	l.replace("main.tf", "{ a = 301, b = 302 }", "var.vms")
	l.write("vms.tf", `variable "vms" {}`)
	l.write("terraform.tfvars", "cores = 1\nvms = {\n  a = 301\n  b = 302\n}\n")
	l.loseAndRestore("b", 302, loss{edit: "remove b", steps: "Restore, State, Start, Plan"})
	l.expectNotStored(tokenSecret())
}

func TestVariableFileReachesAModulesSource(t *testing.T) {
	t.Parallel()
	l, _ := newBareLab(t)
	isTofu, atLeast := l.cli()
	declared := "variable \"from\" {\n  type = string\n}\n"
	if !isTofu && atLeast("1.15") {
		declared = strings.Replace(declared, "\n", "\n  const = true\n", 1)
	}
	l.write("main.tf", declared+"terraform {\n  backend \"local\" {}\n}\nmodule \"m\" { source = var.from }\n")
	must(t, os.Mkdir(l.path("m"), 0o700))
	l.write("m/main.tf", `resource "terraform_data" "a" {}`)
	l.write("prod.tfvars", `from = "./m"`)
	l.flags = []string{"--var-file", "prod.tfvars"}

	if !isTofu && !atLeast("1.15") {
		l.run("plan").exits(1).says("Variables not allowed")
		return
	}
	l.run("apply", "--yes").ok()
	if checked := l.run("check", "--offline").ok().output(); strings.Contains(checked, "The state was not read") {
		t.Error(checked)
	}
}

// sopsStub decrypts as sops does, with base64 for the cipher. Like sops, it waits for the command.
const sopsStub = `case "$1" in
exec-env) set -a; eval "$(base64 -d < "$2")"; sh -c "$3" ;;
exec-file)
  plain="$TMPDIR/plain.tfvars"; trap 'rm -f "$plain"' EXIT
  if [ "$2" = --no-fifo ]; then shift; base64 -d < "$2" > "$plain"; else mkfifo "$plain"; fi
  sh -c "${3%%\{\}*}$plain${3#*\{\}}" ;;
esac`

func TestSecretsFromAWrapperOutliveIt(t *testing.T) {
	t.Parallel()
	l := newVariablesLab(t)
	l.logCommandLines()
	l.env = append(l.env, "TMPDIR="+filepath.Dir(l.home))
	sops := l.script("sops", sopsStub)
	l.write("env.enc", base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "TF_VAR_login='%s'\n", sim.Token)))
	l.write("vars.enc", base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "login = %q\n", sim.Token)))

	l.run("check", "--offline").ok().says("login has no value")
	fromFile := binary + " apply --yes --wait 0 --var-file {}"
	l.finish(l.program(sops, "exec-file", "vars.enc", fromFile)).exits(1).says("--no-fifo")
	l.finish(l.program(sops, "exec-file", "--no-fifo", "vars.enc", fromFile)).ok()

	// The second batch is planned and applied after the wrapper and the command are gone.
	l.write("terraform.tfvars", "cores = 2\n")
	l.write("hold", "")
	wrapper := l.program(sops, "exec-env", "env.enc",
		binary+` apply --yes --allow-downtime --rolling --check 'touch asked; test ! -e hold'`)
	wrapper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(t, wrapper.Start())
	l.eventually("the first guest is checked", func() bool { _, err := os.Stat(l.path("asked")); return err == nil })
	must(t, syscall.Kill(-wrapper.Process.Pid, syscall.SIGKILL))
	_ = wrapper.Wait()
	if cores := l.guest(302).Spec().Cores; cores != 1 {
		t.Fatalf("the second guest has %d cores already", cores)
	}
	must(t, os.Remove(l.path("hold")))
	l.expectResult(l.run("attach", "--json"), "applied")
	if cores := l.guest(302).Spec().Cores; cores != 2 {
		t.Errorf("the second guest has %d cores", cores)
	}
	l.expectNotStored(tokenSecret())
}

func TestAGuardedIndexIsDiagnosedOnAnOldCLI(t *testing.T) {
	t.Parallel()
	l, _ := newBareLab(t)
	l.write("main.tf", `variable "l" { default = [] }
output "guarded" {
  value = (length(var.l) > 0 &&
  var.l[0] == "x")
}`)
	const cause = "both sides of && and || are evaluated"
	if isTofu, atLeast := l.cli(); !isTofu && !atLeast("1.12") {
		l.run("plan").exits(1).says("Invalid index", cause, "main.tf line 4")
		return
	}
	l.run("plan").ok()
	l.replace("main.tf", "> 0", "== 0")
	if output := l.run("plan").exits(1).says("Invalid index").output(); strings.Contains(output, cause) {
		t.Errorf("a current CLI is blamed:\n%s", output)
	}
}

// A stub stands in for the CLI, so that no service is dialled.
func TestRemoteExecutionCannotSaveAPlan(t *testing.T) {
	t.Parallel()
	for block, plan := range map[string]string{
		`backend "remote" {}`: `echo 'Error: Saving a generated plan is currently not supported' >&2; exit 1`,
		`cloud {}`:            `for a; do case "$a" in -out=*) echo '{"remote_plan_format":1}' > "${a#-out=}";; esac; done`,
	} {
		l, _ := newBareLab(t)
		l.write("main.tf", "terraform {\n"+block+"\n}\n")
		l.flags = []string{"--terraform", l.script("cli", `case "$1" in
version) echo '{"terraform_version":"1.15.5"}' ;;
plan) `+plan+` ;;
esac`)}
		l.run("check", "--offline").ok().says("cannot save a plan")
		l.run("doctor", "--offline").says("cannot save a plan")
		l.run("plan").exits(1).says("a backend with remote execution cannot save a plan", "execution mode to Local")
	}
}
