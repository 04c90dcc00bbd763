package editing

import (
	"fmt"
	"strings"

	"pvefleet/model"
	"pvefleet/model/review"
	"pvefleet/model/workflow/editing/internal/adopting"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/wording"
)

// Adopt proposes an entry for a live guest, and an import block. The survey must contain the guest's configuration.
func (e Editor) Adopt(request AdoptRequest) (*Proposal, error) {
	return e.AdoptMany([]int{request.VMID}, request)
}

// AdoptMany proposes one edit that adopts all the guests, or fails and names each guest that cannot be adopted.
// The request applies to every guest, and its VMID is ignored.
func (e Editor) AdoptMany(vmids []int, request AdoptRequest) (*Proposal, error) {
	d, all, err := adopting.Declare(e.base(), vmids, request.internal())
	if err != nil {
		return nil, publicError(err)
	}
	if err := adopting.CheckEntries(d, all); err != nil {
		return nil, err
	}
	d, intent, err := imported(d, all, request.Keep)
	if err != nil {
		return nil, err
	}
	names := wording.Names(d.GuestsAt(intent.Guests))
	intent.Kind, intent.Summary = kindAdopt, fmt.Sprintf("adopt %d as %s", all[0].Live.VMID, names[0])
	intent.Details = map[string]string{"address": all[0].Address, "workspace": e.Root.Workspace()}
	if len(all) > 1 {
		// With no "address", an earlier release refuses the undo. It would keep only one of the guests.
		intent.Summary = "adopt " + wording.List(names)
		intent.Details = map[string]string{"addresses": strings.Join(intent.Guests, "\n"), "workspace": e.Root.Workspace()}
	}
	return propose(d, intent), nil
}

// AdoptForm returns the fields of the entry that a request would write.
func (e Editor) AdoptForm(request AdoptRequest) (Form, error) {
	d, all, err := adopting.Declare(e.base(), []int{request.VMID}, request.internal())
	if err != nil {
		return Form{}, publicError(err)
	}
	guest, _ := d.Guest(all[0].Address)
	return guestForm(d, guest)
}

// imported adds the import blocks for declared guests, and returns the intent of that edit.
func imported(d *draft.Draft, all []adopting.Adoptee, keep bool) (*draft.Draft, editIntent, error) {
	d, known, findings, err := adopting.Import(d, all, keep)
	targets := adopting.AddressesOf(all)
	return d, editIntent{Guests: targets, Imports: targets, Known: known, Findings: findings, adopted: all}, err
}

// AfterRefresh returns what an apply would do to a guest with this configuration, judged by the settings that the provider reads back.
func AfterRefresh(guest model.Guest, live model.LiveGuest, config model.GuestConfig) review.Change {
	return adopting.AfterRefresh(guest, live, config)
}
