// Package backingup decides where guests are backed up, and says what those backups will not hold.
package backingup

import (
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

// LaterWrites is said wherever a backup is offered before a loss.
const LaterWrites = "What a guest writes after its backup begins is not in it."

// Guest is one to back up.
type Guest struct {
	Name string
	VMID int
	// Storage, if set, is the only one that is considered.
	Storage string
}

// Options are the user's own choices.
type Options struct {
	// Storage is "" to let each guest's be chosen.
	Storage string
	// Force takes a storage that seems to lack the room.
	Force bool
}

// Plan is a set of backups that have been checked and not begun.
type Plan struct {
	Backups []model.GuestBackup
	// Findings hold a blocker for each guest that cannot be backed up, and then what the backups leave out.
	Findings []model.Finding

	force bool
	// fixes holds each blocker's fix once.
	fixes []string
}

// SurveyRequest names what Choose must know.
func SurveyRequest(vmids []int) model.SurveyRequest {
	return model.SurveyRequest{Configs: vmids, Backups: true, Backings: true}
}

// Choose picks a storage for each guest. survey is nil if the cluster could not be read.
func Choose(survey *model.Survey, guests []Guest, options Options) Plan {
	plan := Plan{force: options.Force}
	chooser := chooser{survey: survey, force: options.Force, promised: map[model.Datastore]model.Size{}}
	var remarks []model.Finding
	for _, guest := range guests {
		if guest.Storage == "" {
			guest.Storage = options.Storage
		}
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
		plan.Backups, remarks = append(plan.Backups, backup), append(remarks, findings...)
	}
	plan.Findings = append(plan.Findings, remarks...)
	return plan
}

// Choices returns the plan that Choose makes, and then one for each other storage that can take the same guests.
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

// Outside returns the finding about data that no backup of a guest will hold.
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

// Whole reports whether the backups hold all that they were asked to.
func (p Plan) Whole() bool {
	return !slices.ContainsFunc(p.Findings, func(f model.Finding) bool { return f.Code == codeImpossible || f.Code == codeOutside })
}

// Recheck refuses a plan whose storages can no longer take it.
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
