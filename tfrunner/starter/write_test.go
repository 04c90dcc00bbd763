package starter

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"pvefleet/model"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func readVariables(t *testing.T, path string) map[string]cty.Value {
	t.Helper()
	file, problems := hclsyntax.ParseConfig([]byte(readFile(t, path)), path, hcl.InitialPos)
	if problems.HasErrors() {
		t.Fatalf("%v\n%s", problems, readFile(t, path))
	}
	values := map[string]cty.Value{}
	for name, attribute := range file.Body.(*hclsyntax.Body).Attributes {
		if values[name], problems = attribute.Expr.Value(nil); problems.HasErrors() {
			t.Fatal(problems)
		}
	}
	return values
}

func TestTextStaysText(t *testing.T) {
	awkward := []string{`a"b`, `${var.x}`, `%{ if x }`, "two\nlines", `back\slash`, "for", "007", "Jürgen's clé  # x", "{{.Token}}"}
	for _, text := range awkward {
		dir := t.TempDir()
		must(t, Write(dir, Options{
			Token: text, Node: text, User: text, PublicKeys: []string{text}, NodeTemplates: map[string]int{text: 9001},
			SSH: &SSH{KeyFile: text}, VMs: []Guest{{Name: text, Tags: []string{text}}},
		}))
		want := cty.StringVal(text)
		values := readVariables(t, filepath.Join(dir, "terraform.tfvars"))
		for name, got := range map[string]cty.Value{
			"token": readVariables(t, filepath.Join(dir, secretsFile))["proxmox_api_token"],
			"node":  values["proxmox_node"],
			"user":  values["ci_user"],
			"key":   values["ssh_public_keys"].Index(cty.Zero),
			"file":  values["proxmox_ssh"].GetAttr("private_key_file"),
			"tag":   values["workloads"].GetAttr(text).GetAttr("tags").Index(cty.Zero),
		} {
			if !got.RawEquals(want) {
				t.Errorf("the %s %q reads back as %#v", name, text, got)
			}
		}
	}
}

func TestTokenIsOnlyInThePrivateFile(t *testing.T) {
	const token = "terraform@pve!fleet=0123-secret"
	dir := filepath.Join(t.TempDir(), "new", "root")
	must(t, Write(dir, Options{Token: token}))
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		if holds := strings.Contains(readFile(t, filepath.Join(dir, entry.Name())), token); holds != (entry.Name() == secretsFile) {
			t.Errorf("%s holds the token: %t", entry.Name(), holds)
		}
	}
	info, err := os.Stat(filepath.Join(dir, secretsFile))
	must(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("the token's file has mode %v", info.Mode())
	}
	wantText(t, readFile(t, filepath.Join(dir, ".gitignore")), "\n"+secretsFile+"\n", "\n*.tfstate\n")
}

func TestStartersShareTheirTerraformFiles(t *testing.T) {
	shared, err := copyOf("root", "")
	must(t, err)
	for _, name := range []string{Cloud, Windows, Kubernetes} {
		dir := t.TempDir()
		must(t, Write(dir, Options{Starter: name, VirtualAddress: netip.MustParseAddr("192.0.2.10")}))
		for _, file := range shared {
			if readFile(t, filepath.Join(dir, file.name)) != string(file.content) {
				t.Errorf("%s has its own %s", name, file.name)
			}
		}
		wantText(t, readFile(t, filepath.Join(dir, "versions.tf")), fmt.Sprintf("starter_format = %d\n", format))
		inventory, err := os.Stat(filepath.Join(dir, "ansible", "inventory"))
		if runnable := err == nil && inventory.Mode()&0o100 != 0; runnable != (name == Kubernetes) {
			t.Errorf("%s has a runnable inventory: %t", name, runnable)
		}
	}
}

func TestNothingIsOverwrittenOrMixedIn(t *testing.T) {
	for _, test := range []struct{ name, content, says string }{
		{"vms.tf", "# mine", "already contains vms.tf"},
		{".gitignore", "*.swp", "already contains .gitignore"},
		{"main.tf.json", "{}", "already contains main.tf.json"},
		{"terraform.tfstate", "{}", "already contains terraform.tfstate"},
		{"versions.tf", "locals {\n  starter_format = 2\n}", "root of format 2"},
	} {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, test.name), []byte(test.content), 0o644))
		for _, err := range []error{CheckRoom(dir, Cloud), Write(dir, Options{})} {
			if !errors.Is(err, model.ErrRefused) || !strings.Contains(err.Error(), test.says) {
				t.Errorf("with %s: %v", test.name, err)
			}
		}
		if entries, _ := os.ReadDir(dir); len(entries) != 1 || readFile(t, filepath.Join(dir, test.name)) != test.content {
			t.Errorf("with %s the directory changed: %v", test.name, entries)
		}
	}
}

func TestAFailedWriteLeavesNoFile(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "ansible"), nil, 0o644))
	if err := Write(dir, Options{Starter: Kubernetes}); err == nil {
		t.Error("a folder was written over a file")
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("left behind: %v", entries)
	}
}
