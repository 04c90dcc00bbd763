package editing

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pvefleet/model/workflow/editing/internal/input"
)

var awkwardInput = []string{
	"${var.x}", "%{ if }", "$${", `a"b\`, "é冬⛷", "two\nlines\n", "# no comment", "EOT", "no", "007", "8 GiB", "a, b", "", "[1]", "\x1b[31m",
}

// resave rewrites the files as another editor would have saved them.
func (w workbench) resave(style int) {
	for name, content := range w.files() {
		isHCL := strings.HasSuffix(name, ".tf") || strings.HasSuffix(name, ".tfvars")
		switch {
		case style == 1:
			content = strings.ReplaceAll(strings.ReplaceAll(content, "\r\n", "\n"), "\n", "\r\n")
		case style == 2 && isHCL:
			content = "\ufeff" + strings.TrimPrefix(strings.TrimRight(strings.ReplaceAll(content, "\n  ", "\n\t"), "\r\n"), "\ufeff")
		}
		w.write(name, content)
	}
}

// randomProposal asks for something that a user might, sensible or not.
func randomProposal(random *rand.Rand, editor Editor, texts []string) (*Proposal, error) {
	guests := editor.Root.Guests()
	if len(guests) == 0 {
		return editor.Add(AddRequest{Name: "first"})
	}
	guest := guests[random.IntN(len(guests))]
	form, err := editor.Form(guest.Address)
	if err != nil {
		return nil, err
	}
	field := form.Fields[random.IntN(len(form.Fields))]
	assignment := Assignment{Field: field.Path, Text: texts[random.IntN(len(texts))], Shared: random.IntN(4) == 0}
	switch random.IntN(8) {
	case 0:
		name := fmt.Sprint("new-", random.IntN(99))
		return editor.Add(AddRequest{Name: name, Like: guest.Address, Count: 1 + random.IntN(2), Spread: random.IntN(2) == 0})
	case 1:
		return editor.Remove(RemoveRequest{Guests: []string{guest.Address}})
	case 2:
		assignment.Operation = Operation(1 + random.IntN(3))
	case 3, 4:
		assignment.Field = string(input.SettableFacts[random.IntN(len(input.SettableFacts))])
		assignment.Text = []string{"4", "2048", "192.0.2.77/24", "dhcp", assignment.Text}[random.IntN(5)]
	default:
		if field.Kind == NumberField {
			assignment.Text = fmt.Sprint(1 + random.IntN(9))
		}
	}
	return editor.Set(SetRequest{Guests: []string{guest.Address}, Assignments: []Assignment{assignment}})
}

// checkEditsUndo saves a run of edits, and then undoes them through each earlier version of the files.
func checkEditsUndo(w workbench, seed uint64, steps int, texts []string) {
	w.Helper()
	random := rand.New(rand.NewPCG(seed, 3))
	versions, editor := []map[string]string{w.files()}, w.editor()
	for range steps {
		editor.Force = true
		proposal, err := randomProposal(random, editor, texts)
		if err != nil && (strings.Contains(err.Error(), "does not parse") || strings.Contains(err.Error(), "unreadable")) {
			w.Fatalf("seed %d: %v", seed, err)
		}
		if err != nil || proposal.Empty() {
			continue
		}
		w.must(editor.Save(proposal))
		before, after := versions[len(versions)-1], w.files()
		for name, content := range after {
			changesBOM := strings.HasPrefix(before[name], "\ufeff") != strings.HasPrefix(content, "\ufeff")
			if content != before[name] && !slices.Contains(proposal.Files, name) || changesBOM {
				w.Fatalf("seed %d: %s harmed %s", seed, proposal.Summary, name)
			}
		}
		if proposal.intent.Kind == kindSet && len(proposal.Files) != 1 {
			w.Fatalf("seed %d: one value took\n%s", seed, proposal.Diff)
		}
		if versions, editor = append(versions, after), w.editor(); editor.Root.Fingerprint() != proposal.After.Fingerprint() {
			w.Fatalf("seed %d: %s saved other files than it proved", seed, proposal.Summary)
		}
	}
	for _, want := range slices.Backward(versions[:len(versions)-1]) {
		editor.Force = true
		w.must(editor.Save(w.proposed(editor.Undo())))
		if got := w.files(); !maps.Equal(want, got) {
			w.Fatalf("seed %d: undo leaves\n%s", seed, cmp.Diff(want, got))
		}
		editor = w.editor()
	}
	if _, err := editor.Undo(); !errors.Is(err, ErrNothingToUndo) {
		w.Fatalf("seed %d: one more undo gives %v", seed, err)
	}
}

func TestAnySequenceOfEditsUndoesToTheSameBytes(t *testing.T) {
	eachFleet(t, func(_ *testing.T, w workbench) {
		for style := range 3 {
			w.resave(style)
			checkEditsUndo(w, uint64(style), rounds(10), awkwardInput)
		}
	})
}

func TestTextReachesTheResourceAsText(t *testing.T) {
	for fleet, target := range map[string][2]string{
		"tfvars-list-nested": {"customs", "notes"}, "yaml-file": {"climate", "description"}, "resource-per-vm": {"lift-control", "description"},
	} {
		w := exampleBench(t, fleet)
		editor := w.editor()
		for _, text := range sample(t, awkwardInput) {
			proposal := w.proposed(editor.Set(setRequest(target[0], target[1]+"="+text)))
			if got := w.guestIn(proposal.After, target[0]).Attributes.Text("description"); got != text {
				t.Errorf("%s: %q became %q", fleet, text, got)
			}
		}
	}
}

// FuzzEditor runs edits with any text on the example fleets.
func FuzzEditor(f *testing.F) {
	fleets := []string{
		"tfvars-map", "tfvars-list-nested", "yaml-file", "tfvars-json", "locals-map", "resource-per-vm", "telmate-map", "count-scalars",
		"locals-groups", "locals-merge-module", "module-argument", "module-per-vm", "tfvars-precedence", "var-file-per-env", "variable-default",
	}
	for i := range 3 {
		f.Add(uint8(i), uint64(i), awkwardInput[i])
	}
	// This run removes the last caller of a module, whose files are then no longer read.
	f.Add(uint8(11), uint64(155), "%{ \xe9f g")
	f.Fuzz(func(t *testing.T, fleet uint8, seed uint64, text string) {
		w := exampleBench(t, fleets[int(fleet)%len(fleets)])
		w.resave(int(seed % 3))
		checkEditsUndo(w, seed, 6, []string{text, text, awkwardInput[seed%uint64(len(awkwardInput))]})
	})
}
