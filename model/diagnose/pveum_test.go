package diagnose

import (
	"slices"
	"strings"
	"testing"
)

// commands returns the lines of a recipe that a shell would run.
func commands(recipe string) []string {
	return slices.DeleteFunc(strings.Split(recipe, "\n"), func(line string) bool { return strings.HasPrefix(line, "#") })
}

func TestOnlyTheLoginItselfGetsAnEntry(t *testing.T) {
	const role, acl = "pveum role add Fleet-VM.Clone --privs VM.Clone", "pveum acl modify / --roles Fleet-VM.Clone "
	for principal, want := range map[string]struct {
		target string
		warns  bool
	}{
		"admin@pve!tf": {"--tokens 'admin@pve!tf'", true},
		"root@pam!tf":  {"--tokens 'root@pam!tf'", false},
		"admin@pve":    {"--users admin@pve", true},
		"":             {"--tokens 'USER@REALM!TOKEN'", true},
	} {
		recipe := Grant(Context{Principal: principal}, "/", "VM.Clone")
		if !slices.Equal(commands(recipe), []string{role, acl + want.target}) || strings.Contains(recipe, groupWarning) != want.warns {
			t.Errorf("for %q:\n%s", principal, recipe)
		}
	}
}

func TestWarningsComeBeforeTheCommandThatHarms(t *testing.T) {
	before, _, _ := strings.Cut(Grant(Context{Principal: "admin@pve"}, "/vms", "VM.Clone"), "pveum acl modify")
	if !strings.Contains(before, groupWarning) || !strings.Contains(before, "overrides inherited roles") {
		t.Errorf("got:\n%s", before)
	}
}

func TestAnExistingUserGetsNoEntryFromTheTokenRecipe(t *testing.T) {
	const onlyIfNew = "pveum user add terraform@pve && pveum acl modify / --roles Fleet --users terraform@pve"
	if recipe := NewToken(Context{}); !slices.Contains(commands(recipe), onlyIfNew) || strings.Count(recipe, "--users") != 1 {
		t.Errorf("got:\n%s", recipe)
	}
}
