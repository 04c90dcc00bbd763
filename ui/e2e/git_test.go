package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pvefleet/model/review"
)

func (l *lab) git(args ...string) string {
	l.t.Helper()
	return strings.TrimSpace(l.finish(l.program("git", args...)).ok().stdout)
}

// behindOrigin makes the root a checkout of a folder, to which a teammate has pushed web-02 and applied it. It has not fetched that.
func behindOrigin(t *testing.T) *lab {
	l := newLab(t)
	l.env = append(l.env, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+filepath.Join(l.home, "gitconfig"))
	l.git("config", "--global", "user.name", "me")
	l.git("config", "--global", "user.email", "me@example.invalid")
	origin, whole := filepath.Join(l.home, "origin"), l.read("terraform.tfvars")
	l.run("remove", "web-02").ok()
	must(t, os.RemoveAll(filepath.Join(l.home, "state", "pvefleet")))
	l.git("init", "--initial-branch=main")
	l.git("add", ".")
	l.git("commit", "--message", "Start")
	l.git("clone", ".", origin)
	l.git("remote", "add", "origin", origin)
	l.git("fetch")
	l.git("branch", "--set-upstream-to", "origin/main")
	must(t, os.WriteFile(filepath.Join(origin, "terraform.tfvars"), []byte(whole), 0o600))
	l.git("-C", origin, "commit", "--all", "--message", "Add web-02", "--author", "teammate <teammate@example.invalid>")
	return l
}

const behindWeb02 = "you are 1 commit behind origin/main, which declares web-02"

func TestPlanOfACloneThatIsBehindSaysSoFirst(t *testing.T) {
	t.Parallel()
	l := behindOrigin(t)
	l.run("plan", "--markdown").ok().says("- **warning:** the state has web-02, which no recent commit on main declares")
	if behind := l.git("rev-list", "--count", "HEAD..origin/main"); behind != "0" {
		t.Fatal("the plan fetched unasked")
	}
	l.git("fetch")
	if found := decode[review.Review](l.run("plan", "--json").ok()).Findings; len(found) == 0 || found[0].Message != behindWeb02 {
		t.Errorf("the findings are %+v", found)
	}
	refused := l.run("apply", "--yes").exits(3).says(behindWeb02, "DESTROY")
	if strings.Index(refused.stdout, behindWeb02) > strings.Index(refused.stdout, "DESTROY") {
		t.Errorf("it is not said first:\n%s", refused.stdout)
	}
	l.git("pull", "--ff-only")
	l.run("remove", "web-02").ok()
	if output := l.run("plan").ok().says("DESTROY").output(); strings.Contains(output, "git ") {
		t.Errorf("a removal on purpose is blamed on git:\n%s", output)
	}
}

func TestConsoleFetchesEditsAndCommits(t *testing.T) {
	t.Parallel()
	l := behindOrigin(t)
	editor, opened := filepath.Join(l.home, "editor"), filepath.Join(l.home, "opened")
	const script = `#!/bin/sh
echo "$@" > "$HOME/opened"
sed 's/= 8192/= 16384/' "$3" > "$HOME/edited" && cat "$HOME/edited" > "$3"
`
	must(t, os.WriteFile(editor, []byte(script), 0o700))
	l.env = append(l.env, "EDITOR="+editor+" --wait")
	l.write("README", "staged by hand\n")
	l.git("add", "README")

	term := startTerminal(t, l.command(), 100, 30).expect("web-01", "· main ")
	term.act("Fetch").expect("main ↓1", "You are 1 commit behind origin/main")
	term.send("p").expect(behindWeb02, "DESTROY").send(keyDown).expect("leave it out")
	if strings.Contains(term.screen(), "revert my edit") {
		t.Errorf("there is no edit to revert:\n%s", term.screen())
	}

	term.send("1").choose("db-01").send("E").expect("main ↓1 ✎1")
	above, _, _ := strings.Cut(l.read("terraform.tfvars"), "db-01")
	line := 1 + strings.Count(above, "\n")
	if got, _ := os.ReadFile(opened); string(got) != fmt.Sprintf("--wait +%d %s\n", line, l.path("terraform.tfvars")) {
		t.Errorf("the editor got %q, and db-01 is on line %d", got, line)
	}
	term.send("V").expect("Change db-01: memory 8G → 16G", "16384").send("c").expect("Commit to main").send(" today", keyCtrlS)
	term.expect("Committed").await("lose ✎", func(screen string) bool { return !strings.Contains(screen, "✎") })
	if got := l.git("show", "--name-only", "--format=%s"); !strings.HasSuffix(got, " today\n\nterraform.tfvars") {
		t.Errorf("the commit is %q", got)
	}
	if staged := l.git("status", "--short"); staged != "A  README" {
		t.Errorf("the status is %q", staged)
	}
	l.git("checkout", "-b", "elsewhere")
	term.expect("· elsewhere")
}

func TestStateOfAnotherVariableFileIsNamed(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	production := l.read("terraform.tfvars")
	must(t, os.Remove(l.path("terraform.tfvars")))
	l.write("prod.tfvars", production)
	l.write("staging.tfvars", strings.NewReplacer("-0", "-9", "10.0.0.", "10.0.9.").Replace(production))

	const mistake = "the state belongs to prod.tfvars, not to staging.tfvars"
	if found := decode[review.Review](l.run("plan", "--json", "--var-file", "staging.tfvars")).Findings; len(found) == 0 ||
		!strings.HasPrefix(found[0].Message, mistake) {
		t.Errorf("the findings are %+v", found)
	}
	startTerminal(t, l.command("--var-file", "staging.tfvars"), 100, 30).expect("Variables: " + mistake)
	l.run("remove", "web-01", "web-02", "db-01", "--var-file", "prod.tfvars").ok()
	if output := l.run("plan", "--var-file", "prod.tfvars").ok().says("3 destroy").output(); strings.Contains(output, "staging") {
		t.Errorf("a false alarm:\n%s", output)
	}
}
