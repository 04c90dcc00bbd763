package editing

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pvefleet/model"
	"pvefleet/model/workflow/editing/internal/adding"
	"pvefleet/model/workflow/editing/internal/wording"
)

// setMemory overrides a guest's memory, or changes it for all where it has no place of its own.
func (w workbench) setMemory(editor Editor, guest model.Guest, megabytes int) (proposal *Proposal, sharers []string) {
	w.Helper()
	request := setRequest(guest.Address, "memory_mb="+strconv.Itoa(megabytes))
	proposal, err := editor.Set(request)
	if shared, ok := errors.AsType[*SharedError](err); ok {
		if entry, _ := editor.Root.Entry(guest.Address); len(entry.Guests) < 2 {
			w.Errorf("%s has an entry of its own, yet: %v", guest.Name, err)
		}
		request.Assignments[0].Shared, sharers = true, shared.Others
		proposal, err = editor.Set(request)
	}
	return w.proposed(proposal, err), sharers
}

func TestMemoryOfEveryGuestIsOneLine(t *testing.T) {
	eachFleet(t, func(t *testing.T, w workbench) {
		editor := w.editor()
		for _, guest := range editor.Root.Guests() {
			proposal, sharers := w.setMemory(editor, guest, 3584)
			added, deleted := countDiffLines(proposal.Diff, "+"), countDiffLines(proposal.Diff, "-")
			if deleted > 1 || added != 1 && !guest.Template || proposal.Blocked() {
				t.Errorf("%s: %v\n%s", guest.Name, proposal.Findings, proposal.Diff)
			}
			for _, before := range editor.Root.Guests() {
				want := maps.Clone(before.Attributes)
				if before.Address == guest.Address || slices.Contains(sharers, before.Name) {
					want[before.FactPath(model.FactMemory)] = model.Value{Text: "3584"}
				}
				if diff := cmp.Diff(want, w.guestIn(proposal.After, before.Address).Attributes); diff != "" {
					t.Errorf("setting %s, %s differs:\n%s", guest.Name, before.Name, diff)
				}
			}
		}
	})
}

func TestAddAndRemoveOnEveryShape(t *testing.T) {
	eachFleet(t, func(t *testing.T, w workbench) {
		original, editor := w.files(), w.editor()
		for _, like := range editor.Root.Guests() {
			request := AddRequest{Name: adding.Allocator(editor.newDraft()).NextName(like.Name), Like: like.Address, Count: 2}
			proposal := w.proposed(editor.Add(request))
			if len(proposal.Guests) != 2 || proposal.Blocked() {
				t.Fatalf("like %s: %v, %v\n%s", like.Name, proposal.Guests, proposal.Findings, proposal.Diff)
			}
			first := w.guestIn(proposal.After, request.Name)
			if first.Name != request.Name || first.MemoryMB != like.MemoryMB || first.Kind != like.Kind || (first.VMID > 0) != (like.VMID > 0) {
				t.Errorf("like %s: got %+v", like.Name, first.Spec)
			}
			w.must(editor.Save(proposal))
			grown := w.editor()
			grown.Force = like.PreventDestroy
			w.must(grown.Save(w.proposed(grown.Remove(RemoveRequest{Guests: proposal.Guests}))))
			if diff := cmp.Diff(original, w.files()); diff != "" {
				t.Fatalf("adding and removing two like %s leaves:\n%s", like.Name, diff)
			}
		}
	})
}

func TestEveryGuestCanBeRemovedFromTheLastBackwards(t *testing.T) {
	eachFleet(t, func(t *testing.T, w workbench) {
		for guests := w.editor().Root.Guests(); len(guests) > 0; guests = guests[:len(guests)-1] {
			editor := w.editor()
			editor.Force = true
			proposal := w.proposed(editor.Remove(RemoveRequest{Guests: []string{guests[len(guests)-1].Address}}))
			if diff := cmp.Diff(wording.Names(guests[:len(guests)-1]), wording.Names(proposal.After.Guests())); diff != "" {
				t.Fatalf("%s\n%s", diff, proposal.Diff)
			}
			w.must(editor.Save(proposal))
		}
	})
}

func TestEveryFormFieldReadsBackAsItIsShown(t *testing.T) {
	eachFleet(t, func(t *testing.T, w workbench) {
		editor := w.editor()
		for _, guest := range editor.Root.Guests() {
			form, err := editor.Form(guest.Address)
			w.must(err)
			for _, field := range form.Fields {
				if field.Text == "" {
					continue
				}
				unchanged := []Assignment{{Field: field.Path, Text: field.Text}}
				proposal, err := editor.Set(SetRequest{Guests: []string{guest.Address}, Assignments: unchanged})
				w.must(err)
				// A fallback that is shown can be written out, and the guest stays as it is.
				if !proposal.Empty() && (field.Written || len(proposal.touched) > 0) {
					t.Errorf("%s: %s=%q gives\n%s", guest.Name, field.Path, field.Text, proposal.Diff)
				}
			}
		}
	})
}
