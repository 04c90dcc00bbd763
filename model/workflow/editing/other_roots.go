package editing

import (
	"path"
	"slices"
	"strconv"

	"pvefleet/model"
	"pvefleet/model/check"
	"pvefleet/model/roots"
)

func (e Editor) otherRoots() roots.Siblings { return e.Roots.SiblingsOf(e.Root, nil) }

// clashesWithOtherRoots reads the other roots only for an edit that gives a guest a VMID, an address or an import.
func (d *draft) clashesWithOtherRoots() []model.Finding {
	e := d.editor
	if e.Roots == nil {
		return nil
	}
	before := map[string]model.Guest{}
	imported := map[string]bool{}
	for _, guest := range e.Root.Guests() {
		before[guest.Address], imported[guest.ImportID] = guest, true
	}
	var changed []model.Guest
	var adopted []model.LiveGuest
	for _, guest := range d.root.Guests() {
		if old, existed := before[guest.Address]; !existed || old.VMID != guest.VMID || !slices.Equal(old.NICs, guest.NICs) {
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
	siblings := e.otherRoots()
	findings := check.Adoption(adopted, siblings)
	if model.HasBlocker(findings) {
		return findings
	}
	return append(findings, check.Caused(check.Clashes(e.Root.Guests(), siblings), check.Clashes(d.root.Guests(), siblings))...)
}
