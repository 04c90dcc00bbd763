package refactoring

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
	"pvefleet/model/lists"
	"pvefleet/model/tfaddr"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/wording"
	"pvefleet/model/workflow/editing/internal/writing"
)

// Forget makes Terraform drop, without destroying them, guests that the draft no longer declares and the resources that belong to them.
// It returns their addresses.
func Forget(d *draft.Draft, guests []model.Guest, state *model.State) (_ *draft.Draft, kept []string, err error) {
	lost, owners := OnlyIn(d.Base.Root, d.Root), map[string]int{}
	isLost, shifted := lists.Set(lost), len(d.ShiftWarnings()) > 0
	for i, guest := range guests {
		if owners[guest.Address] = i; !isLost[guest.Address] || shifted {
			return nil, nil, model.Errorf(model.ErrRefused, "%s is addressed by its index, so the next guest would take its address, and "+
				"Terraform cannot forget an address that is still declared: key these guests by name with for_each first", guest.Label())
		}
	}
	var others, destroyed []string
	var blocks []newBlock
	spares := map[string]bool{}
	for _, address := range ThoseInState(state, d.Base.Root, lost) {
		owner, isGuest := owners[address]
		if !isGuest {
			if owner = slices.IndexFunc(guests, func(guest model.Guest) bool { return belongsTo(d, guest, address) }); owner < 0 {
				destroyed = append(destroyed, address)
				continue
			}
			others = append(others, address)
		}
		kept, blocks = append(kept, address), append(blocks, releaseBlocks(d, address, guests[owner], spares)...)
	}
	if d, err = withBlocks(d, movedFile, blocks...); err != nil {
		return nil, nil, err
	}
	names := wording.Guests(guests)
	if len(others) > 0 {
		d.AddNotes(model.Finding{
			Code: "released-with", Severity: model.Note, Address: draft.OnlyAddress(guests),
			Message: fmt.Sprintf("%s may need %s, which is kept and released with it", names, wording.List(others)),
		})
	}
	if len(destroyed) > 0 {
		d.AddNotes(model.Finding{
			Code: "destroyed-with", Severity: model.Warning, Address: draft.OnlyAddress(guests),
			Message: fmt.Sprintf("no other guest uses %s, so the next apply destroys it", wording.List(destroyed)),
			Fix:     fmt.Sprintf("If %s needs it (a linked clone needs its template), release it too.", names),
		})
	}
	d, err = DeleteLeftovers(d)
	return d, kept, err
}

// ThoseInState returns the addresses for which MayBeInStateAfterMoves is true.
func ThoseInState(state *model.State, root *config.Root, addresses []string) []string {
	if state == nil {
		return addresses
	}
	recorded := map[string]bool{}
	for _, address := range RecordedAddresses(state) {
		recorded[address], recorded[root.MovedTo(address)] = true, true
	}
	return slices.DeleteFunc(slices.Clone(addresses), func(address string) bool {
		return !recorded[address] && !MayBeInStateAfterMoves(state, root, address)
	})
}

// belongsTo reports whether a resource that disappears with a guest is its own, or is a snippet that it needs to start.
func belongsTo(d *draft.Draft, guest model.Guest, address string) bool {
	steps := tfaddr.Steps(guest.Address)
	module := strings.Join(steps[:max(len(steps)-1, 0)], ".")
	inSameModule := len(steps) > 1 && Within(address, module) && !declaresUnder(d, module)
	if _, key, _ := strings.Cut(address, "["); address == guest.Address || inSameModule || strings.Contains(key, guest.Key) {
		return true
	}
	return slices.ContainsFunc(d.Base.Root.Resources(), func(resource model.Resource) bool {
		return resource.Address == address && impact.IsFile(resource.Type) &&
			provider.For(resource.Type).Paths.ContentType.Text(resource.Attributes) == "snippets"
	})
}

// releaseBlocks returns the blocks that forget one instance.
// A removed block cannot name a key, so a keyed instance is first moved to an unused address, which is added to spares.
func releaseBlocks(d *draft.Draft, address string, guest model.Guest, spares map[string]bool) []newBlock {
	if address == tfaddr.Block(address) {
		return []newBlock{removedBlock(address)}
	}
	steps := tfaddr.Steps(address)
	resourceType, _, _ := strings.Cut(steps[len(steps)-1], ".")
	stem := resourceType + "." + writing.BlockLabel("released_"+cmp.Or(guest.Name, guest.Key))
	spare := stem
	for n := 2; spares[spare] || isInUse(d, spare); n++ {
		spare = stem + "_" + strconv.Itoa(n)
	}
	spares[spare] = true
	return []newBlock{movedBlock(address, spare), removedBlock(spare)}
}

func isInUse(d *draft.Draft, address string) bool {
	_, moved := moveTo(d, address)
	isRemoved := func(removal config.Removal) bool { return removal.From == address }
	return moved || declaresUnder(d, address) || slices.ContainsFunc(d.Root.Removals(), isRemoved)
}

// WithoutRelease deletes the blocks that forget an address.
func WithoutRelease(d *draft.Draft, address string) (_ *draft.Draft, err error) {
	if move, found := moveFrom(d, address); found && d.Root.Releases(address) {
		if d, err = withoutBlock(d, move.Node); err != nil {
			return nil, err
		}
		address = move.To
	}
	for _, removal := range d.Root.Removals() {
		if removal.From == address {
			return withoutBlock(d, removal.Node)
		}
	}
	return d, nil
}
