package editing

import (
	"cmp"
	"fmt"
	"slices"

	"pvefleet/model"
	"pvefleet/model/tfaddr"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/refactoring"
)

const codeGuardDeleted = "prevent-destroy-deleted"

// lostGuards returns a blocker for each resource that loses its prevent_destroy. Terraform reads that setting only from
// the files, so it destroys a resource whose block is deleted, even if the block had prevent_destroy.
func lostGuards(d *draft.Draft, intent editIntent) (findings []model.Finding) {
	before := d.Base.Root.Guards()
	if len(before) == 0 {
		return nil
	}
	after, original := d.Root.Guards(), d.Base.NewDraft()
	for _, address := range protectable(d.Base, intent) {
		at, guarded := before[tfaddr.Block(address)]
		_, stays := after[tfaddr.Block(cmp.Or(intent.Moves[address], d.Root.MovedTo(address)))]
		if !guarded || stays {
			continue
		}
		guest, _ := original.Guest(address)
		fix := "To destroy it, remove prevent_destroy from its lifecycle block first."
		if slices.Contains(intent.Releases, address) {
			fix = "A released guest is kept, so --force loses nothing here."
		}
		findings = append(findings, model.Finding{
			Code: codeGuardDeleted, Severity: model.Blocker, Address: address, Fix: fix,
			Message: fmt.Sprintf("this edit deletes the prevent_destroy of %s (%s), so Terraform would no longer refuse to destroy it",
				cmp.Or(guest.Label(), address), at),
		})
	}
	return findings
}

// protectable returns the instances that a prevent_destroy may protect. For an undo, it skips those that were never created.
func protectable(base draft.Base, intent editIntent) (addresses []string) {
	if base.State == nil || intent.Kind != kindUndo {
		for _, resource := range base.Root.Resources() {
			addresses = append(addresses, resource.Address)
		}
	}
	if base.State != nil {
		for _, recorded := range refactoring.RecordedAddresses(base.State) {
			addresses = append(addresses, base.Root.MovedTo(recorded))
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

// blockOn adds the blockers for lost guards, and drops the findings that claim those guards will stop the plan.
func (p *Proposal) blockOn(lost []model.Finding) {
	p.Findings = append(p.Findings, lost...)
	for i, change := range p.Changes {
		if slices.ContainsFunc(lost, func(f model.Finding) bool { return f.Address == change.Address }) {
			p.Changes[i].Findings = slices.DeleteFunc(change.Findings, func(f model.Finding) bool { return f.Code == "prevent-destroy" })
		}
	}
}
