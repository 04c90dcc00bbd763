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

// What Terraform and the Cluster do beside their released interfaces.
type (
	statePuller interface {
		PullState(ctx context.Context) ([]byte, error)
	}
	tieReader interface {
		Ties(ctx context.Context) model.Ties
	}
)

// toKeep returns the guests whose entries the apply drops, from their addresses in the state
// to those after the plan's moves, and the other resources that it changes.
func (p *Planned) toKeep() (harmed map[string]string, changed map[string]bool) {
	harmed, changed = map[string]string{}, map[string]bool{}
	for _, change := range p.Review.Changes {
		switch from := cmp.Or(change.PreviousAddress, change.Address); {
		case !change.Guest:
			changed[from] = true
		case change.LosesData() && change.Deposed == "":
			harmed[from] = change.Address
		}
	}
	// The apply also drops the entry of a guest that was deleted outside Terraform.
	for _, drift := range p.Review.Drift {
		if drift.Deleted && model.IsGuestType(tfaddr.Type(drift.Address)) {
			harmed[drift.Address] = drift.Address
		}
	}
	return harmed, changed
}

// plainEntriesWarning tells the owner of an encrypted state that part of it is about to be stored in plain text.
func (p *Planned) plainEntriesWarning() (warning model.Finding, due bool) {
	if !p.Root.Encrypted() {
		return warning, false
	}
	harmed, _ := p.toKeep()
	folder, err := journal.FolderFor(p.sources.Dir)
	return model.Finding{
		Code: "state-unencrypted", Severity: model.Warning,
		Message: "The state is encrypted, but the apply keeps the state entries of " + model.Count(len(harmed), "guest") +
			" unencrypted, so that a restore can use them",
		Fix: "They may hold passwords. Delete them from " + folder.KeptDir() + " once you need no restore.",
	}, len(harmed) > 0 && err == nil
}

// keep reads what a restore would need of each guest that loses data. The state cannot
// change before the apply does, as Terraform would then refuse the saved plan.
func (p *Planned) keep(ctx context.Context, force bool) error {
	harmed, changed := p.toKeep()
	puller, pulls := p.terraform.(statePuller)
	if len(harmed) == 0 || !pulls {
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
		return fmt.Errorf("the state entries that a restore needs could not be kept, so nothing was applied (--force goes on without): %w", err)
	}
	ties := model.Ties{Unread: []model.TieKind{model.TieBackupJob, model.TieHA, model.TieReplication}}
	if cluster, err := p.sources.Cluster(); err == nil && p.Survey != nil {
		if reader, reads := cluster.(tieReader); reads {
			ties = reader.Ties(ctx)
		}
	}
	p.kept = Keeping(file, harmed, changed, p.Survey, ties)
	return nil
}

// Keeping gathers what a restore needs. guests maps addresses in the state to those in the files.
// Of their dependencies, it takes the changed ones. The survey may be nil.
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
		kept.Guests = append(kept.Guests, journal.KeptGuest{Name: cmp.Or(spec.Name, to), VMID: spec.VMID, Pool: pools[spec.VMID], Entry: entry})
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

// Ready says why no plan could start now, without making one.
func (p Planner) Ready(ctx context.Context) error {
	_, err := p.prepare(ctx, PlanOptions{})
	return err
}
