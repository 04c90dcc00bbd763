package tfrunner

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/adrg/xdg"
	"github.com/mattn/go-shellwords"

	"pvefleet/model"
)

func stubCLI(banner string) string { return "#!/bin/sh\necho '" + banner + "'\necho on linux_amd64\n" }

func TestRequiredVersionChoosesTheCLIAndTheDownload(t *testing.T) {
	dir, cache := t.TempDir(), xdg.CacheHome
	xdg.CacheHome = dir
	t.Cleanup(func() { xdg.CacheHome = cache })
	t.Setenv("PATH", filepath.Join(dir, "bin"))
	t.Setenv("PVEFLEET_TERRAFORM", "")
	write(t, dir, "bin/terraform", stubCLI("Terraform v1.5.7"))
	write(t, dir, "bin/tofu", stubCLI("OpenTofu v1.9.1"))
	write(t, dir, "pvefleet/terraform-1.9.8/terraform", stubCLI("Terraform v1.9.8"))
	write(t, dir, "pvefleet/terraform-1.10.5/terraform", stubCLI("Terraform v1.10.5"))
	write(t, dir, "locked/"+model.LockFile, `provider "registry.terraform.io/bpg/proxmox" {}`)
	for _, c := range []struct{ root, required, want string }{
		{required: ">= 1.5", want: "bin/terraform"},
		{required: "nonsense", want: "bin/terraform"},
		{required: ">= 1.9", want: "bin/tofu"},
		{root: "locked", required: ">= 1.9", want: "terraform-1.10.5/terraform"},
		{root: "locked", required: "~> 1.9.0", want: "terraform-1.9.8/terraform"},
		{required: ">= 1.11", want: "Fetch Terraform 1.15.5 from"},
		{required: "~> 1.11.0", want: "Fetch Terraform 1.11.4 from"},
		{required: "~> 1.13.0", want: "Fetch the newest Terraform that fits ~> 1.13.0 from"},
	} {
		got, err := New(Options{Dir: filepath.Join(dir, c.root), Required: []string{c.required}}).find()
		if errors.Is(err, ErrNotFound) && strings.Contains(err.Error(), "bin/terraform is 1.5.7") {
			got = DownloadFor(err).Offer()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v gave %q, %v", c, got, err)
		}
	}
}

func TestEachReleaseGetsTheVariableFilesOnlyWhereItTakesThem(t *testing.T) {
	for banner, want := range map[string][]task{
		"Terraform v1.9.8":       nil,
		"Terraform v1.11.4":      {taskApply},
		"Terraform v1.15.0-rc1":  {taskApply, taskInit, taskShow, taskPull, taskPush},
		"OpenTofu v1.7.3":        nil,
		"OpenTofu v1.10.7":       {taskUnlock, taskInit, taskShow, taskPull, taskPush, taskWorkspaces, taskSelect},
		"OpenTofu v1.11.5":       {taskApply, taskUnlock, taskInit, taskShow, taskPull, taskPush, taskWorkspaces, taskSelect},
		"some other program 2.0": nil,
	} {
		dir := t.TempDir()
		write(t, dir, "cli", stubCLI(banner))
		if got := slices.Sorted(slices.Values(releaseOf(filepath.Join(dir, "cli"), dir).varFileCommands())); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", banner, got, want)
		}
	}
}

func TestAddedArgumentsFollowTheUsersOwnAndAreTakenOutAgain(t *testing.T) {
	const name, odd = "TF_CLI_ARGS_force_unlock", "-var-file=it's \"a\" $b `c` \\d;\n.tfvars"
	t.Setenv(name, "-no-color")
	restore := addArguments(taskUnlock, []string{odd})
	if words, err := shellwords.Parse(os.Getenv(name)); err != nil || !slices.Equal(words, []string{"-no-color", odd}) {
		t.Errorf("got %q, %v", words, err)
	}
	if restore(); os.Getenv(name) != "-no-color" {
		t.Errorf("left %q", os.Getenv(name))
	}
}

func TestBackendConfigMovesALocalState(t *testing.T) {
	r := New(Options{Dir: "/infra", Backend: model.Backend{Type: "local"}, BackendConfig: []string{"path=prod.tfstate"}})
	if got := r.localStateFile(); got != "/infra/prod.tfstate" {
		t.Errorf("got %q", got)
	}
}
