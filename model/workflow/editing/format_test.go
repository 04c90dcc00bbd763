package editing

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"pvefleet/model"
	"pvefleet/model/edit"
	"pvefleet/model/review"
)

// formattedFiles returns the files as terraform fmt would leave them.
func (w workbench) formattedFiles() map[string]string {
	files := w.files()
	for name, content := range files {
		if edit.SyntaxOf(name) == edit.HCL {
			files[name] = string(hclwrite.Format([]byte(content)))
		}
	}
	return files
}

// randomStep is any kind of edit, remedy or undo.
func randomStep(random *rand.Rand, editor Editor) (*Proposal, error) {
	guests := editor.Root.Guests()
	if len(guests) == 0 {
		return editor.Undo()
	}
	guest := guests[random.IntN(len(guests))]
	switch random.IntN(12) {
	case 0:
		return editor.Rename(RenameRequest{Guest: guest.Address, NewName: "r" + strings.Repeat("n", random.IntN(20))})
	case 1:
		return editor.Release(guest.Address)
	case 2:
		return editor.IgnoreChanges(guest.Address, "clone")
	case 3:
		path := guest.FactPath(model.FactMemory)
		return editor.Restore([]review.Restore{{Address: guest.Address, Path: path, Value: model.Attributes{path: {Text: "131072"}}}}, true)
	case 4:
		return editor.Move(map[string]string{fmt.Sprint(guest.Type, ".old_", random.IntN(99)): guest.Address})
	case 5:
		return editor.Undo()
	}
	return randomProposal(random, editor, awkwardInput)
}

func TestFormattedFilesStayFormatted(t *testing.T) {
	eachFleet(t, func(t *testing.T, w workbench) {
		for name, content := range w.formattedFiles() {
			w.write(name, content)
		}
		random, editor := rand.New(rand.NewPCG(7, uint64(len(t.Name())))), w.editor()
		for range rounds(25) {
			editor.Force = true
			proposal, err := randomStep(random, editor)
			if err != nil {
				continue
			}
			w.must(editor.Save(proposal))
			if want, got := w.formattedFiles(), w.files(); !maps.Equal(want, got) {
				t.Fatalf("after %s, terraform fmt would change\n%s", proposal.Summary, cmp.Diff(got, want))
			}
			editor = w.editor()
		}
	})
}

func TestRealignedNeighboursStayOutOfTheJournalAndOutOfTheWayOfUndo(t *testing.T) {
	w := benchOf(t, map[string]string{
		"main.tf":          "variable \"pw\" {}\nvariable \"n\" {}\nvariable \"a_long_name\" { default = 1 }\n",
		"terraform.tfvars": "pw = \"hunter2\" # ours\nn  = 1         # one\n",
	})
	editor := w.editor()
	w.must(editor.Save(w.proposed(editor.SetVariables([]Assignment{{Field: "a_long_name", Text: "2"}, {Field: "n", Text: "123456789012"}}))))
	last, err := editor.lastEdit()
	w.must(err)
	for _, hunk := range last.Files[0].Hunks {
		if bytes.Contains(hunk.Text, []byte("hunter2")) {
			t.Errorf("the journal keeps %q", hunk.Text)
		}
	}
	w.write("terraform.tfvars", strings.Replace(w.files()["terraform.tfvars"], "hunter2", "hunter3", 1))
	w.must(w.editor().Save(w.proposed(w.editor().Undo())))
	if got := w.files()["terraform.tfvars"]; got != "pw = \"hunter3\" # ours\nn  = 1         # one\n" {
		t.Errorf("the undo left\n%s", got)
	}
}

func TestUndoBringsBackTheOneUntidyLineOfAFile(t *testing.T) {
	const untidy = "vms = {\n  a = { id = 101 }\n  b={id=102}\n}\n"
	w := benchOf(t, map[string]string{"main.tf": fromVariable, "terraform.tfvars": untidy})
	w.must(w.editor().Save(w.proposed(removeEdit("b")(w.editor()))))
	w.must(w.editor().Save(w.proposed(w.editor().Undo())))
	if got := w.files()["terraform.tfvars"]; got != untidy {
		t.Errorf("the undo left\n%s", got)
	}
}
