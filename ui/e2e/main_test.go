// Package e2e tests the real binary, with real Terraform, against the simulated cluster.
package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"pvefleet/tfrunner"
)

var (
	// binary is pvefleet, built once for all tests, and terraformCLI is Terraform or OpenTofu.
	binary, terraformCLI string
	// scratch contains the files that the tests share.
	scratch string
	// realProvider says that Terraform installs bpg/proxmox in place of the stand-in.
	realProvider = os.Getenv("PVEFLEET_TEST_PROVIDER") == "real"
)

func TestMain(m *testing.M) {
	status, err := setUpAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "cannot set up the end-to-end tests:", err)
		status = 1
	}
	os.Exit(status)
}

func setUpAndRun(m *testing.M) (status int, err error) {
	if terraformCLI, err = tfrunner.Find("", false); err != nil {
		return 0, err
	}
	if scratch, err = os.MkdirTemp("", "e2e"); err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)
	binary = filepath.Join(scratch, "pvefleet")
	// Without debugging information it links faster, and Terraform hashes it at every run.
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, "pvefleet").CombinedOutput(); err != nil {
		return 0, fmt.Errorf("go build: %w\n%s", err, output)
	}
	return m.Run(), nil
}
