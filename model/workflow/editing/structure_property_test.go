package editing

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"strconv"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/workflow/editing/internal/refactoring"
)

// paperCloud follows Terraform's rules for moved, removed and import blocks, with a state and a cluster on paper.
type paperCloud struct {
	workbench
	// recorded maps an address to a VMID, and live contains each guest's name.
	recorded map[string]int
	live     map[int]string
	steps    []string
}

func (c *paperCloud) editor() Editor {
	editor := c.workbench.editor()
	editor.State, editor.Survey = &model.State{}, &model.Survey{Configs: map[int]model.GuestConfig{}}
	for address, vmid := range c.recorded {
		resource, spec := model.Resource{Address: address, Type: model.TypeVM}, model.Spec{VMID: vmid, Node: "pve"}
		editor.State.Guests = append(editor.State.Guests, model.RecordedGuest{Resource: resource, Spec: spec})
	}
	for vmid, name := range c.live {
		editor.Survey.Guests = append(editor.Survey.Guests, model.LiveGuest{VMID: vmid, Kind: model.KindVM, Name: name, Node: "pve"})
		editor.Survey.Configs[vmid] = model.GuestConfig{"name": name}
	}
	editor.Force = true
	return editor
}

func (c *paperCloud) failf(format string, args ...any) {
	c.Helper()
	c.Fatalf("%s\nafter %s\nstate %v\n%v", fmt.Sprintf(format, args...), strings.Join(c.steps, "; "), c.recorded, c.files())
}

func (c *paperCloud) checkBlocks(root *config.Root) {
	declared, from, to := refactoring.DeclaredAddresses(root), map[string]bool{}, map[string]bool{}
	for _, move := range root.Moves() {
		if declared[move.From] || from[move.From] || to[move.To] || root.MovedTo(move.From) == move.From {
			c.failf("Terraform refuses the move from %s to %s", move.From, move.To)
		}
		from[move.From], to[move.To] = true, true
	}
	for _, imported := range root.Imports() {
		if !declared[imported.To] {
			c.failf("Terraform refuses the import to %s", imported.To)
		}
	}
}

// plan returns the state that an apply would leave. No step of the test asks for a guest to be destroyed, or made twice.
func (c *paperCloud) plan(root *config.Root) map[string]int {
	c.checkBlocks(root)
	next := map[string]int{}
	for address, vmid := range c.recorded {
		if guest, err := root.Find(root.MovedTo(address)); err == nil && guest.VMID == vmid {
			next[guest.Address] = vmid
		} else if !root.Releases(address) {
			c.failf("guest %d at %s would be destroyed", vmid, address)
		}
	}
	for _, guest := range root.Guests() {
		if next[guest.Address] == 0 && path.Base(guest.ImportID) != strconv.Itoa(guest.VMID) {
			c.failf("guest %d would be created again at %s", guest.VMID, guest.Address)
		}
		next[guest.Address] = guest.VMID
	}
	return next
}

func (c *paperCloud) step(random *rand.Rand) {
	editor := c.editor()
	pick := func() string { return string(rune('a' + random.IntN(5))) }
	var proposal *Proposal
	var err error
	switch n := random.IntN(11); {
	case n < 4:
		proposal, err = editor.Rename(RenameRequest{Guest: pick(), NewName: pick()})
	case n < 5:
		proposal, err = editor.Release(pick())
	case n < 6:
		proposal, err = editor.Adopt(AdoptRequest{VMID: 101 + random.IntN(4), Name: pick()})
	case n < 9:
		if proposal, err = editor.Undo(); err != nil && !errors.Is(err, ErrNothingToUndo) && !errors.Is(err, model.ErrRefused) {
			c.failf("undo: %v", err)
		}
	default:
		c.recorded, c.steps = c.plan(editor.Root), append(c.steps, "apply")
		return
	}
	if err == nil {
		c.must(editor.Save(proposal))
		c.steps = append(c.steps, proposal.Summary)
		c.plan(proposal.After)
	}
}

func newPaperCloud(t *testing.T) *paperCloud {
	const vm = model.TypeVM + ".vm"
	return &paperCloud{
		recorded: map[string]int{vm + `["a"]`: 101, vm + `["b"]`: 102}, live: map[int]string{101: "a", 102: "b", 103: "x", 104: "y"},
		workbench: benchOf(t, map[string]string{
			"main.tf": `variable "vms" { type = map(object({ id = number })) }
				resource "` + model.TypeVM + `" "vm" {
					for_each  = var.vms
					name      = each.key
					node_name = "pve"
					vm_id     = each.value.id
				}`,
			"terraform.tfvars": "vms = {\n  a = { id = 101 }\n  b = { id = 102 }\n}\n",
		}),
	}
}

func TestNoOrderOfRenamesReleasesAdoptionsAndUndosLosesAGuest(t *testing.T) {
	t.Parallel()
	for seed := range uint64(rounds(12)) {
		c, random := newPaperCloud(t), rand.New(rand.NewPCG(seed, 0))
		for range 10 + rounds(30) {
			c.step(random)
		}
	}
}

func TestAReleaseIsNotUndoneOntoAnotherGuest(t *testing.T) {
	c := newPaperCloud(t)
	save := func(proposal *Proposal, err error) { c.must(c.editor().Save(c.proposed(proposal, err))) }
	apply := func() { c.recorded = c.plan(c.editor().Root) }
	save(c.editor().Release("a"))
	apply()
	save(c.editor().Rename(RenameRequest{Guest: "b", NewName: "a"}))
	apply()
	save(c.editor().Undo())
	if _, err := c.editor().Undo(); !errors.Is(err, model.ErrRefused) {
		t.Fatalf("while the state has guest 102 under that name: %v", err)
	}
	apply()
	save(c.editor().Undo())
	apply()
	if len(c.recorded) != 2 {
		t.Errorf("the state holds %v", c.recorded)
	}
}
