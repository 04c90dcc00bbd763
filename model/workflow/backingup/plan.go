// Package backingup decides where guests are backed up, and reports what those backups will not contain.
package backingup

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
)

// The codes of a plan's findings.
const (
	codeImpossible = "backup-impossible"
	codeOutside    = "not-in-backup"
	codeLittleRoom = "backup-room"
	codePauses     = "backup-pauses"
)

// LaterWrites is shown wherever a backup is offered before data loss.
const LaterWrites = "Data written after the backup starts is not included."

// Guest is a guest to back up.
type Guest struct {
	Name string
	VMID int
	// Storage, if set, is the only storage to consider.
	Storage string
}

// Options are the user's own choices.
type Options struct {
	// Storage is "" to choose one for each guest automatically.
	Storage string
	// Force accepts a storage that seems to have too little space.
	Force bool
}

// Plan is a set of backups that have been checked but not started.
type Plan struct {
	Backups []model.GuestBackup
	// Findings has a blocker for each guest that cannot be backed up, and then what the backups leave out.
	Findings []model.Finding

	force bool
	// fixes lists the blockers' fixes, without duplicates.
	fixes []string
}

// SurveyRequest returns the cluster data that Choose needs.
func SurveyRequest(vmids []int) model.SurveyRequest {
	return model.SurveyRequest{Configs: vmids, Backups: true, Backings: true}
}

// Choose picks a storage for each guest. survey is nil if the cluster could not be read.
func Choose(survey *model.Survey, guests []Guest, options Options) Plan {
	plan := Plan{force: options.Force}
	chooser := chooser{survey: survey, force: options.Force, reserved: map[model.Datastore]model.Size{}}
	var warnings []model.Finding
	for _, guest := range guests {
		guest.Storage = cmp.Or(guest.Storage, options.Storage)
		backup, findings, refusal := chooser.place(guest)
		if refusal != nil {
			plan.Findings = append(plan.Findings, model.Finding{
				Code: codeImpossible, Severity: model.Blocker, Message: guest.Name + " cannot be backed up: " + refusal.reason, Fix: refusal.fix,
			})
			if refusal.fix != "" && !slices.Contains(plan.fixes, refusal.fix) {
				plan.fixes = append(plan.fixes, refusal.fix)
			}
			continue
		}
		plan.Backups, warnings = append(plan.Backups, backup), append(warnings, findings...)
	}
	plan.Findings = append(plan.Findings, warnings...)
	return plan
}

// Choices returns Choose's plan, followed by one for each other storage that can back up the same guests.
func Choices(survey *model.Survey, guests []Guest, force bool) []Plan {
	plans := []Plan{Choose(survey, guests, Options{Force: force})}
	if len(plans[0].Backups) == 0 {
		return plans
	}
	for _, name := range backupStorages(survey.Storages) {
		other := Choose(survey, guests, Options{Storage: name, Force: force})
		if len(other.Backups) == len(plans[0].Backups) && !slices.Equal(other.Backups, plans[0].Backups) {
			plans = append(plans, other)
		}
	}
	return plans
}

// Outside returns the finding about data that no guest backup will contain.
func Outside(what string) model.Finding {
	return model.Finding{Code: codeOutside, Severity: model.Warning, Message: "Not in the backup: " + what}
}

// Err refuses a plan that leaves a guest out.
func (p Plan) Err() error {
	var reasons []string
	for _, finding := range p.Findings {
		if finding.Severity == model.Blocker {
			reasons = append(reasons, finding.Message)
		}
	}
	if reasons == nil {
		return nil
	}
	return model.Errorf(model.ErrRefused, "nothing was done\n  %s", strings.Join(append(reasons, p.fixes...), "\n  "))
}

// Whole reports whether the backups cover every guest and all of its data.
func (p Plan) Whole() bool {
	return !slices.ContainsFunc(p.Findings, func(f model.Finding) bool { return f.Code == codeImpossible || f.Code == codeOutside })
}

// Recheck returns an error if the storages can no longer accept the backups.
func (p Plan) Recheck(survey *model.Survey) error {
	guests := make([]Guest, len(p.Backups))
	for i, backup := range p.Backups {
		guests[i] = Guest{Name: backup.Name, VMID: backup.VMID, Storage: backup.Storage}
	}
	return Choose(survey, guests, Options{Force: p.force}).Err()
}

// Summary says where the backups go, and their size: "3 guests to pbs, at most 60G".
func (p Plan) Summary() string {
	var (
		storages []string
		size     model.Size
	)
	for _, backup := range p.Backups {
		storages, size = append(storages, backup.Storage), size+backup.AtMost
	}
	slices.Sort(storages)
	summary := p.Guests() + " to " + strings.Join(slices.Compact(storages), " and ")
	if size == 0 {
		return summary
	}
	return fmt.Sprintf("%s, at most %s", summary, size)
}

// Guests names the one guest that is backed up, or counts several.
func (p Plan) Guests() string {
	if len(p.Backups) == 1 {
		return p.Backups[0].Name
	}
	return model.Count(len(p.Backups), "guest")
}
