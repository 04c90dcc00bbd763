package checkout_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/workflow/checkout"
)

func (c *clone) uncommitted() *checkout.Uncommitted {
	c.t.Helper()
	u, err := c.checkout().Uncommitted(c.t.Context(), c.root())
	check(c.t, err)
	return u
}

// commitRoot returns the files of the commit that it makes.
func (c *clone) commitRoot() string {
	c.t.Helper()
	_, err := c.checkout().Commit(c.t.Context(), c.uncommitted(), "#1 Grow")
	check(c.t, err)
	equal(c.t, "the message", c.git("log", "-1", "--format=%s"), "#1 Grow")
	files := c.git("show", "--name-status", "--no-renames", "--format=")
	return strings.ReplaceAll(strings.Join(strings.Fields(files), " "), "envs/pröd [1]/", "")
}

func summary(u *checkout.Uncommitted) (words []string) {
	for _, change := range u.Changes {
		words = append(words, string(change.Impact)+" "+change.Name)
	}
	return words
}

func TestStatusCountsOnlyTheRootsOwnFiles(t *testing.T) {
	theirs, mine := team(t)
	theirs.declare(web).commit()
	mine.declare(bigWeb, db).write("-new *.tf", "").write("notes.txt", "").write("terraform.tfstate", "{}").write("../other/main.tf", "")
	index := filepath.Join(mine.top, ".git", "index")
	before, err := os.Stat(index)
	check(t, err)
	status, err := mine.checkout().Status(t.Context(), mine.root())
	check(t, err)
	equal(t, "before a fetch", fmt.Sprint(status.Branch, " ", status.Upstream, status.Behind, len(status.Files)), "main origin/main0 2")
	mine.uncommitted()
	if after, _ := os.Stat(index); !os.SameFile(before, after) {
		t.Error("the index was written")
	}
	status, err = mine.checkout().Fetch(t.Context())
	check(t, err)
	equal(t, "behind after a fetch", status.Behind, 1)
}

func TestNoRepositoryAndNoGit(t *testing.T) {
	for _, arrange := range []func(c *clone){func(*clone) {}, func(c *clone) { c.init(); t.Setenv("PATH", "") }} {
		c := plainFolder(t)
		arrange(c)
		if _, err := c.checkout().Status(t.Context(), c.root()); !errors.Is(err, checkout.ErrNoRepository) {
			t.Errorf("got %v", err)
		}
	}
}

func TestCommitTakesOnlyTheRootsOwnFiles(t *testing.T) {
	c := plainFolder(t).write("guests.tf", `locals { all = [for f in fileset(".", "vms/*.yaml") : file(f)] }
resource "proxmox_virtual_environment_file" "f" {
  description = join("", local.all)
  source_file { path = "${path.module}/files/user.yaml" }
}
module "m" { source = "../../modules/m" }
`).write("vms/old.yaml", "a: 1\n").write("../../modules/m/main.tf", "").write("terraform.tfstate", "{}").init().commit()
	c.declare(bigWeb, api).write(":odd *.tf", "# new\n").write("files/user.yaml", "#cloud-config\n")
	c.write("../../modules/m/main.tf", "# new\n")
	c.write("terraform.tfstate", `{"serial": 2}`).write("tfplan", "PK").write("below/main.tf", "").write("../../README", "staged\n")
	check(t, os.Remove(filepath.Join(c.dir, "vms/old.yaml")))
	c.git("add", "../../README")

	u := c.uncommitted()
	equal(t, "the changes", fmt.Sprint(summary(u)), "[destroy db-01 restart web-01 create api-01]")
	equal(t, "the others", fmt.Sprint(slices.Sorted(slices.Values(u.Others))), "[below/main.tf terraform.tfstate tfplan]")
	equal(t, "the diff has the edit", strings.Contains(u.Diff, "+  "+bigWeb+"\n"), true)
	equal(t, "the commit", c.commitRoot(), "A :odd *.tf A files/user.yaml M terraform.tfvars D vms/old.yaml M modules/m/main.tf")
	equal(t, "still staged", c.git("diff", "--cached", "--name-only"), "README")
}

func TestFirstCommitAndLinkedWorktree(t *testing.T) {
	c := plainFolder(t).init()
	equal(t, "the changes", fmt.Sprint(summary(c.uncommitted())), "[create db-01 create web-01]")
	equal(t, "the first commit", c.commitRoot(), "A main.tf A terraform.tfvars")

	linked := newClone(t, filepath.Join(t.TempDir(), "linked"))
	c.git("worktree", "add", "--detach", linked.top)
	equal(t, "the branch", linked.declare(web).uncommitted().Branch, "")
	equal(t, "the commit", linked.commitRoot(), "M terraform.tfvars")
}

func TestSecretsThatGitDoesNotHaveAreRefusedAndNeverShown(t *testing.T) {
	const token = `provider "proxmox" { api_token = "ops@pve!tf=0f0e0d0c-1111-2222-3333-444455556666" }` + "\n"
	c := plainFolder(t).write("provider.tf", token).write("old.auto.tfvars", "pin = \"was4242\"\n").init().commit()
	c.write("provider.tf", "# The cluster\n"+token).write("old.auto.tfvars", "# Set by hand\npin   = \"was4242\"\n")
	c.write("z.auto.tfvars", `pin = "hunter2"`).write("staging.tfvars", `pin = "hunter3"`)
	c.write("staged.tf", `locals { password = "hunter4" }`)
	c.write("main.tf", mainFile+"locals {\n  db_password = \"hunter5\"\n}\n").git("add", "staged.tf")

	u := c.uncommitted()
	var refused []string
	for _, refusal := range u.Refused {
		refused = append(refused, refusal.File)
	}
	equal(t, "refused", fmt.Sprint(slices.Sorted(slices.Values(refused))), "[main.tf staged.tf staging.tfvars z.auto.tfvars]")
	for _, secret := range []string{"hunter", "444455556666", "was4242"} {
		if strings.Contains(u.Diff, secret) {
			t.Errorf("the diff shows %s:\n%s", secret, u.Diff)
		}
	}
	equal(t, "the commit", c.commitRoot(), "M old.auto.tfvars M provider.tf")
}

func TestGuestsOfARefusedFileAreNotInTheMessage(t *testing.T) {
	c := plainFolder(t).write("terraform.tfvars", vms(web)+`pin = "hunter2"`).init()
	equal(t, "the changes", len(c.uncommitted().Changes), 0)
	equal(t, "the commit", c.commitRoot(), "A main.tf")
}

func TestOnlyAWrittenValueIsASecret(t *testing.T) {
	for text, refused := range map[string]int{
		"# token: see the wiki\nlocals { private_key = ssh.value.key_file }":        0,
		"# password = \"hunter2\"\n":                                                1,
		"locals {\n  init = <<-END\n    password: hunter2\n    ssh: true\n  END\n}": 1,
	} {
		equal(t, text, len(plainFolder(t).write("more.tf", text+"\n").init().uncommitted().Refused), refused)
	}
}

func TestTheStartersFilesHoldNoSecret(t *testing.T) {
	c := newClone(t, t.TempDir())
	check(t, os.CopyFS(c.dir, os.DirFS("../../../tfrunner/starter/root")))
	equal(t, "refused", fmt.Sprint(c.init().uncommitted().Refused), "[]")
}

func TestAnotherVariableFilesGuestsAreNamed(t *testing.T) {
	c := plainFolder(t).write("staging.tfvars", vms(web)).init().commit().write("staging.tfvars", vms(web, api))
	equal(t, "the changes", fmt.Sprint(summary(c.uncommitted())), "[create api-01]")
}

func TestLineEndingsThatGitConvertsAreNoChange(t *testing.T) {
	c := plainFolder(t).write(".gitattributes", "* text eol=crlf\n").init().commit()
	c.write("terraform.tfvars", strings.ReplaceAll(vms(bigWeb, db), "\n", "\r\n"))
	equal(t, "added lines", strings.Count(c.uncommitted().Diff, "\n+ "), 1)
	equal(t, "removed lines", strings.Contains(c.uncommitted().Diff, "-vms"), false)
}

func TestAFileThatWasTakenOutOfGitStaysOut(t *testing.T) {
	c := plainFolder(t).init().commit().declare(web)
	c.git("rm", "--cached", "--force", "terraform.tfvars")
	equal(t, "files to commit", len(c.uncommitted().Files), 0)
}

func TestCommitIsRefused(t *testing.T) {
	c := plainFolder(t).init().commit().write("new.tf", "# new\n")
	u, readOnly := c.uncommitted(), c.checkout()
	readOnly.ReadOnly = true
	_, forbidden := readOnly.Commit(t.Context(), u, "Add")
	_, empty := c.checkout().Commit(t.Context(), u, " \n")
	_, changed := c.write("new.tf", "# newer\n").checkout().Commit(t.Context(), u, "Add")
	for _, err := range []error{forbidden, empty, changed} {
		if !errors.Is(err, model.ErrRefused) {
			t.Errorf("got %v", err)
		}
	}
	c.write("../../.git/hooks/pre-commit", "#!/bin/sh\necho not formatted; exit 1\n")
	if _, err := c.checkout().Commit(t.Context(), c.uncommitted(), "Add"); err == nil || !strings.Contains(err.Error(), "not formatted") {
		t.Errorf("with a hook that fails, got %v", err)
	}
	equal(t, "the status", c.git("status", "--short"), "?? new.tf")
	equal(t, "the commits", c.git("rev-list", "--count", "HEAD"), "1")
}

func TestNoCommitWhileGitHasStoppedAtAConflict(t *testing.T) {
	for _, command := range []string{"rebase", "merge", "cherry-pick"} {
		theirs, mine := team(t)
		theirs.declare(bigWeb, db).commit()
		mine.declare("web-01 = { id = 101, cores = 8 }", db).commit().git("fetch")
		if exec.Command("git", "-C", mine.dir, command, "origin/main").Run() == nil {
			t.Fatalf("the %s found no conflict", command)
		}
		mine.declare(bigWeb, db, api).git("add", ".")
		uncommitted, err := mine.checkout().Uncommitted(t.Context(), mine.root())
		check(t, err)
		_, err = mine.checkout().Commit(t.Context(), uncommitted, "Mine")
		if !errors.Is(err, model.ErrRefused) || !strings.Contains(err.Error(), "git "+command+" --continue") {
			t.Errorf("a commit during a %s: got %v", command, err)
		}
	}
}

func TestAnOverriddenSecretIsRefused(t *testing.T) {
	c := plainFolder(t).init().commit().write("a.auto.tfvars", `pin = "hunter2"`).write("z.auto.tfvars", `pin = "hunter3"`)
	equal(t, "files to commit", fmt.Sprint(c.uncommitted().Files), "[]")
}

func TestAFileThatTerraformWritesIsNotCommitted(t *testing.T) {
	c := plainFolder(t).write("access.tf", `resource "local_sensitive_file" "kube" {
  filename = "${path.module}/kubeconfig.yaml"
  content  = talos_cluster_kubeconfig.main.kubeconfig_raw
}
`).init().commit().write("kubeconfig.yaml", "users:\n- user:\n    client-key-data: LS0tLS1CRUdJTiBFQyBQUklWQVRFIEtFWS0tLS0t\n")
	equal(t, "the others", fmt.Sprint(c.uncommitted().Others), "[kubeconfig.yaml]")
}

func TestASecretThatGitStoresEncryptedIsNotCommittedInTheClear(t *testing.T) {
	const secret, rot13 = `"correct-horse-battery"`, "tr a-zA-Z n-za-mN-ZA-M"
	for name, test := range map[string]struct{ file, content, encrypted, refused string }{
		"moved":                 {"plain.auto.tfvars", "pin = " + secret, "# Moved\n", "[{plain.auto.tfvars 1}]"},
		"copied":                {"plain.auto.tfvars", "pin = " + secret, "# Copied\npin = " + secret, "[{plain.auto.tfvars 1}]"},
		"moved to a plain name": {"plain.tf", "locals { word = " + secret + " }", "# Moved\n", "[{plain.tf 1}]"},
		"left where it is":      {"plain.tf", "# New\n", "# Edited\npin = " + secret, "[]"},
	} {
		c := plainFolder(t).init().write(".gitattributes", "secret.* filter=crypt\n").write("secret.auto.tfvars", "pin = "+secret)
		c.git("config", "filter.crypt.clean", rot13)
		c.git("config", "filter.crypt.smudge", rot13)
		c.commit().write("secret.auto.tfvars", test.encrypted).write(test.file, test.content)
		equal(t, name, fmt.Sprint(c.uncommitted().Refused), test.refused)
	}
}

func TestAVariableFileBesideTheRootIsCommittedOnlyWhenInUse(t *testing.T) {
	c := plainFolder(t).write("../vars/a.tfvars", vms(web)).write("../vars/b.tfvars", vms(db)).init().commit()
	c.write("../vars/a.tfvars", vms(bigWeb)).write("../vars/b.tfvars", vms(db, api)).varFiles = []string{"../vars/a.tfvars"}
	equal(t, "the others", fmt.Sprint(c.uncommitted().Others), "[../vars/b.tfvars]")
	equal(t, "the commit", c.commitRoot(), "M envs/vars/a.tfvars")
}

func TestFilesThatGitIgnoresOrKeepsInASubmoduleAreNamed(t *testing.T) {
	c := plainFolder(t).write(".gitignore", "*.tfvars\n").write("m.tf", `module "m" { source = "../shared/vm" }`)
	(&clone{t: t, top: filepath.Join(c.dir, "../shared"), dir: filepath.Join(c.dir, "../shared")}).write("vm/main.tf", "").init().commit()
	u := c.init().commit().declare(web).write("../shared/vm/main.tf", "# Edited\n").write("new.tf", "").uncommitted()
	equal(t, "unseen", fmt.Sprint(u.Unseen), "[../shared/vm/main.tf terraform.tfvars]")
}
