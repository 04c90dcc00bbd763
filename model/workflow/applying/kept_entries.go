package applying

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/redact"
	"pvefleet/model/tfaddr"
	"pvefleet/model/tfstate"
)

// These methods are optional, because the released Terraform and Cluster interfaces cannot gain any.
type (
	statePuller interface {
		PullState(ctx context.Context) ([]byte, error)
	}
	tieReader interface {
		Ties(ctx context.Context) model.Ties
	}
)

// entriesToSave returns the guests whose state entries the apply drops, as a map from the address in the state to the
// address after the plan's moves. It also returns the other resources that the apply changes.
func (p *Planned) entriesToSave() (losing map[string]string, changed map[string]bool) {
	losing, changed = map[string]string{}, map[string]bool{}
	for _, change := range p.Review.Changes {
		switch from := cmp.Or(change.PreviousAddress, change.Address); {
		case !change.Guest:
			changed[from] = true
		case change.LosesData() && change.Deposed == "":
			losing[from] = change.Address
		}
	}
	// The apply also drops the entry of a guest that was deleted outside Terraform.
	for _, drift := range p.Review.Drift {
		if drift.Deleted && model.IsGuestType(tfaddr.Type(drift.Address)) {
			losing[drift.Address] = drift.Address
		}
	}
	return losing, changed
}

// unencryptedEntriesWarning warns that part of an encrypted state is about to be stored in plain text.
func (p *Planned) unencryptedEntriesWarning() (warning model.Finding, due bool) {
	if !p.Root.Encrypted() {
		return warning, false
	}
	losing, _ := p.entriesToSave()
	folder, err := journal.FolderFor(p.sources.Dir)
	return model.Finding{
		Code: "state-unencrypted", Severity: model.Warning,
		Message: "The state is encrypted, but the apply keeps the state entries of " + model.Count(len(losing), "guest") +
			" unencrypted, so that a restore can use them",
		Fix: "They may contain passwords. Delete them from " + folder.KeptDir() + " once you no longer need a restore.",
	}, len(losing) > 0 && err == nil
}

// keep reads the state entries that a restore would need for each guest that loses data. They
// cannot go out of date: Terraform refuses the saved plan if the state changes.
func (p *Planned) keep(ctx context.Context, force bool) error {
	losing, changed := p.entriesToSave()
	puller, pulls := p.terraform.(statePuller)
	if len(losing) == 0 || !pulls {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*surveyTimeout)
	defer cancel()
	content, err := puller.PullState(ctx)
	var file *tfstate.File
	if err == nil {
		file, err = tfstate.Open(content)
	}
	switch {
	case err != nil && force:
		return nil
	case err != nil:
		return fmt.Errorf("the state entries that a restore needs could not be saved, so nothing was applied (--force skips this): %w", err)
	}
	ties := model.Ties{Unread: model.TieKinds()}
	if cluster, err := p.sources.Cluster(); err == nil && p.Survey != nil {
		if reader, reads := cluster.(tieReader); reads {
			ties = reader.Ties(ctx)
		}
	}
	p.kept = Keeping(file, losing, changed, p.Survey, ties)
	return nil
}

// Keeping collects the state entries that a restore needs. guests maps addresses in the state to addresses in
// the files. It includes only the dependencies that are in changed. survey may be nil.
func Keeping(file *tfstate.File, guests map[string]string, changed map[string]bool, survey *model.Survey, ties model.Ties) journal.Kept {
	kept := journal.Kept{Lineage: file.Lineage(), Unread: ties.Unread}
	entries, needed, vmids, pools := file.Entries(), map[string]bool{}, map[int]bool{}, map[int]string{}
	if survey != nil {
		for _, live := range survey.Guests {
			pools[live.VMID] = live.Pool
		}
	}
	for from, to := range guests {
		entry, recorded := entries[from]
		if !recorded {
			continue
		}
		entry.Address = to
		spec, _ := model.SpecOf(entry.Resource(redact.New()))
		guest := journal.KeptGuest{Name: cmp.Or(spec.Name, to), VMID: spec.VMID, Pool: pools[spec.VMID], Entry: entry}
		kept.Guests = append(kept.Guests, guest)
		vmids[spec.VMID] = true
		for _, block := range entry.Dependencies() {
			needed[block] = true
		}
	}
	for address := range changed {
		if entry, recorded := entries[address]; recorded && needed[tfaddr.Block(address)] {
			kept.Others = append(kept.Others, entry)
		}
	}
	slices.SortFunc(kept.Guests, func(a, b journal.KeptGuest) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(kept.Others, func(a, b tfstate.Entry) int { return cmp.Compare(a.Address, b.Address) })
	for _, tie := range ties.All {
		if slices.ContainsFunc(tie.VMIDs, func(vmid int) bool { return vmids[vmid] }) {
			kept.Ties = append(kept.Ties, tie)
		}
	}
	return kept
}
