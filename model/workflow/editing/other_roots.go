package editing

import (
	"path"
	"slices"
	"strconv"

	"pvefleet/model"
	"pvefleet/model/check"
	"pvefleet/model/workflow/editing/internal/draft"
)

// clashesWithOtherRoots reads the other roots only for an edit that gives a guest a VMID, an address or an import.
func clashesWithOtherRoots(d *draft.Draft) []model.Finding {
	e := d.Base
	if e.Roots == nil {
		return nil
	}
	original, imported := e.NewDraft(), map[string]bool{}
	for _, guest := range draft.GuestsOf(e.Root) {
		imported[guest.ImportID] = true
	}
	var changed []model.Guest
	var adopted []model.LiveGuest
	for _, guest := range draft.GuestsOf(d.Root) {
		if old, existed := original.Guest(guest.Address); !existed || old.VMID != guest.VMID || !slices.Equal(old.NICs, guest.NICs) {
			changed = append(changed, guest)
		}
		if vmid, err := strconv.Atoi(path.Base(guest.ImportID)); err == nil && !imported[guest.ImportID] && e.Survey != nil {
			if live, found := e.Survey.Guest(vmid); found {
				adopted = append(adopted, live)
			}
		}
	}
	if len(changed)+len(adopted) == 0 {
		return nil
	}
	siblings := e.OtherRoots()
	findings := check.Adoption(adopted, siblings)
	if model.HasBlocker(findings) {
		return findings
	}
	findings = append(findings, check.DoubtfulAdoption(adopted, e.Roots.Doubtful(e.Root))...)
	return append(findings, check.Caused(check.Clashes(e.Root.Guests(), siblings), check.Clashes(d.Root.Guests(), siblings))...)
}
