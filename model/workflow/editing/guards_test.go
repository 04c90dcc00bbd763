package editing

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
)

const guardLines = "lifecycle {\nprevent_destroy = true\n}"

func caseBench(t *testing.T, name string) workbench {
	t.Helper()
	return benchOf(t, filesIn(t, "../../../testdata/cases/"+name))
}

// finding returns the proposal's finding with this code, or an empty one.
func (p *Proposal) finding(code string) model.Finding {
	findings := slices.Clone(p.Findings)
	for _, change := range p.Changes {
		findings = append(findings, change.Findings...)
	}
	if at := slices.IndexFunc(findings, func(f model.Finding) bool { return f.Code == code }); at >= 0 {
		return findings[at]
	}
	return model.Finding{}
}

func TestRemovingAGuardedBlockNeedsForce(t *testing.T) {
	w := caseBench(t, "prevent-destroy-false-comfort")
	editor := w.editor()
	proposal := w.proposed(removeEdit("vault")(editor))
	if err := editor.Save(proposal); !errors.Is(err, model.ErrRefused) || !strings.Contains(err.Error(), "main.tf:13") {
		t.Errorf("got %v", err)
	}
	if comfort := proposal.finding("prevent-destroy"); comfort.Code != "" {
		t.Errorf("the deleted guard is said to hold: %s", comfort.Message)
	}
	editor.Force = true
	w.must(editor.Save(proposal))
}

func TestGuardsAtAnyDepth(t *testing.T) {
	call := func(name, source, more string) string {
		return "module \"" + name + "\" {\nsource = \"" + source + "\"\n" + more + "\n}\n"
	}
	modules := map[string]string{
		"outer/main.tf": "variable \"name\" {}\n" + call("inner", "../inner", "name = var.name"),
		"inner/main.tf": "variable \"name\" {}\n" + vmWith("name = var.name", guardLines),
		"data/main.tf":  "variable \"name\" {}\n" + vmWith("name = var.name") + blockOf("terraform_data", guardLines),
		"off/main.tf":   "variable \"name\" {}\n" + vmWith("name = var.name") + blockOf("terraform_data", "count = 0", guardLines),
	}
	inMap := "locals { vms = { db = {} } }\n"
	release := func(e Editor) (*Proposal, error) { return e.Release("db") }
	for name, test := range map[string]struct {
		root    string
		edit    operation
		blocked bool
	}{
		"in a module in a module":   {call("db", "./outer", `name = "db"`), removeEdit("db"), true},
		"beside another caller":     {call("db", "./inner", `name = "db"`) + call("web", "./inner", `name = "web"`), removeEdit("db"), true},
		"on what goes with a guest": {call("db", "./data", `name = "db"`), removeEdit("db"), true},
		"on a count of one":         {vmWith("count = 1", `name = "db"`, guardLines), removeEdit("db"), true},
		"set by an expression":      {vmWith(`name = "db"`, "lifecycle { prevent_destroy = !false }"), removeEdit("db"), true},
		"switched off":              {vmWith(`name = "db"`, "lifecycle { prevent_destroy = false }"), removeEdit("db"), false},
		"on nothing":                {call("db", "./off", `name = "db"`), removeEdit("db"), false},
		"left on the resource":      {inMap + vmWith("for_each = local.vms", "name = each.key", guardLines), removeEdit("db"), false},
		"left on a repeated module": {inMap + call("vm", "./outer", "for_each = local.vms\nname = each.key"), removeEdit("db"), false},
		"moved with its block":      {strings.Replace(vmWith(`name = "db"`, guardLines), `"vm" {`, `"db" {`, 1), renamingTo("db", "sql"), false},
		"moved with its module":     {call("db", "./outer", `name = "db"`), renamingTo("db", "sql"), false},
		"released with its guest":   {call("db", "./data", `name = "db"`), release, true},
	} {
		t.Run(name, func(t *testing.T) {
			w := benchOf(t, modules)
			w.write("main.tf", test.root)
			if proposal := w.proposed(test.edit(w.editor())); proposal.Blocked() != test.blocked {
				t.Errorf("got %v\n%s", proposal.Findings, proposal.Diff)
			}
		})
	}
}

func TestUndoDeletesTheGuardOnlyOfAGuestThatWasNeverCreated(t *testing.T) {
	w := caseBench(t, "prevent-destroy-false-comfort")
	added := w.proposed(addEdit("vault2", "vault")(w.editor()))
	w.must(w.editor().Save(added))
	applied := &model.State{Guests: []model.RecordedGuest{{Resource: w.guestIn(added.After, "vault2").Resource}}}
	for state, blocked := range map[*model.State]bool{nil: true, applied: true, {}: false} {
		editor := w.editor()
		editor.State = state
		if proposal := w.proposed(editor.Undo()); proposal.Blocked() != blocked {
			t.Errorf("with the state %v: %v", state, proposal.Findings)
		}
	}
}
