package tfrunner

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/redact"
)

func TestFind(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"both/terraform", "both/tofu", "tofu-only/tofu", "terraform-only/terraform", "mine"} {
		write(t, dir, name, "#!/bin/sh\n")
	}
	for _, tc := range []struct {
		path, flag, variable string
		wantsTofu            bool
		want                 string
	}{
		{path: "both", want: "both/terraform"},
		{path: "both", wantsTofu: true, want: "both/tofu"},
		{path: "tofu-only", want: "tofu-only/tofu"},
		{path: "terraform-only", wantsTofu: true, want: "written for OpenTofu"},
		{path: "both", variable: "tofu", want: "both/tofu"},
		{path: "both", flag: dir + "/mine", variable: "tofu", want: "/mine"},
		{path: "both", flag: dir + "/gone", want: "correct --terraform"},
	} {
		t.Setenv("PATH", filepath.Join(dir, tc.path))
		t.Setenv("PVEFLEET_TERRAFORM", tc.variable)
		got, err := Find(tc.flag, tc.wantsTofu)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, tc.want) {
			t.Errorf("%+v gave %q", tc, got)
		}
	}
}

func TestBrokenDownloadLeavesNoProgram(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cache", "terraform")
	for _, failure := range []error{errors.New("cut off"), nil} {
		_, err := install(path, func(dir string) (string, error) {
			write(t, dir, "terraform", "program")
			return filepath.Join(dir, "terraform"), failure
		})
		left, _ := os.ReadDir(filepath.Dir(path))
		if !errors.Is(err, failure) || (len(left) == 1) != (failure == nil) {
			t.Errorf("a download that gave %v gave %v and left %v", failure, err, left)
		}
	}
}

func TestWorkspaceVariableMustAgree(t *testing.T) {
	r := newRoot(t, "")
	write(t, r.options.Dir, ".terraform/environment", "prod\n")
	for named, want := range map[string]error{"": nil, "prod": nil, "dev": model.ErrRefused} {
		t.Setenv("TF_WORKSPACE", named)
		if _, err := r.State(t.Context()); !errors.Is(err, want) {
			t.Errorf("TF_WORKSPACE=%s gave %v", named, err)
		}
	}
}

func TestParallelism(t *testing.T) {
	t.Setenv("TF_CLI_ARGS_apply", "-lock-timeout=1s -parallelism=2")
	if got := []int{parallelism(0, taskPlan), parallelism(0, taskApply), parallelism(3, taskApply)}; !slices.Equal(got, []int{10, 2, 3}) {
		t.Errorf("got %v", got)
	}
}

func TestChecksumVariablesAreSetForACustomEndpointOnly(t *testing.T) {
	for _, name := range []string{"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_S3_ENDPOINT", "AWS_REQUEST_CHECKSUM_CALCULATION"} {
		t.Setenv(name, "")
	}
	t.Setenv("AWS_RESPONSE_CHECKSUM_VALIDATION", "when_supported")
	dir := t.TempDir()
	write(t, dir, "dev.hcl", "endpoints = { s3 = \"http://127.0.0.1:1\" }\r\nsecret_key = \"from-a-file-1\"\r\n")
	write(t, dir, "done/.terraform/terraform.tfstate", `{"backend":{"config":{"endpoint":null,"endpoints":{"s3":"http://127.0.0.1:1"}}}}`)
	s3 := model.Backend{Type: "s3"}
	for name, options := range map[string]Options{
		"none":  {Dir: dir, Backend: s3},
		"block": {Dir: dir, Backend: model.Backend{Type: "s3", Settings: model.Attributes{"endpoints.s3": {Text: "x"}}}},
		"flag":  {Dir: dir, Backend: s3, BackendConfig: []string{"endpoint=http://127.0.0.1:1"}},
		"file":  {Dir: dir, Backend: s3, BackendConfig: []string{"dev.hcl"}},
		"init":  {Dir: dir + "/done", Backend: s3},
	} {
		environ := New(options).environment()
		relaxed := slices.Contains(environ, "AWS_REQUEST_CHECKSUM_CALCULATION=when_required")
		if relaxed == (name == "none") || slices.Contains(environ, "AWS_RESPONSE_CHECKSUM_VALIDATION=when_required") {
			t.Errorf("%s: the environment ends in %q", name, environ[len(environ)-2:])
		}
	}
	t.Setenv("AWS_SECRET_ACCESS_KEY", "from-the-environment-2")
	r := New(Options{Dir: dir, BackendConfig: []string{"dev.hcl", "password=from-a-flag-3", "bucket=states"}})
	const text = "from-a-file-1 from-the-environment-2 from-a-flag-3 states"
	if got := r.options.Redactor.Text(text); got != strings.Repeat(redact.Mask+" ", 3)+"states" {
		t.Errorf("the backend's secrets give %q", got)
	}
}
