package cli

import (
	"cmp"
	"slices"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/lists"
	"pvefleet/model/review"
	"pvefleet/model/workflow/applying"
)

// applyDocument is the JSON output of an apply: its review and its result.
type applyDocument struct {
	review.Review
	Result    journal.Result   `json:"result"`
	ID        *string          `json:"id"`
	Error     *string          `json:"error"`
	Steps     []stepDocument   `json:"steps"`
	Backups   []madeBackup     `json:"backups"`
	Surprises []model.Surprise `json:"surprises"`
	// Watched is false when a surprise could have gone unnoticed. The finding not-watched says why.
	Watched bool          `json:"watched"`
	Roll    *rollDocument `json:"roll"`
}

type stepDocument struct {
	Address string             `json:"address"`
	Name    string             `json:"name"`
	State   applying.StepState `json:"state"`
	IP      *string            `json:"ip"`
	// CloudInit is null if cloud-init was not checked.
	CloudInit *model.CloudInitState `json:"cloud_init"`
}

func newApplyDocument(progress applying.Progress, err error) applyDocument {
	document := applyDocument{Review: *progress.Review, Result: progress.Result, ID: orNull(progress.Apply.ID), Steps: []stepDocument{}}
	document.Findings = lists.OrEmpty(slices.Concat(document.Findings, progress.Findings))
	document.Surprises, document.Watched = lists.OrEmpty(progress.Surprises), progress.Apply.Steps != "" && len(progress.Unwatched) == 0
	document.Backups = madeBackups(progress)
	document.Roll = newRollDocument(progress)
	document.Error = errorOrNull(err)
	for _, step := range progress.Steps {
		ip := orNull(cmp.Or(step.Health.IP, step.Seen.Address.IP))
		document.Steps = append(document.Steps, stepDocument{step.Address, step.Name, step.State, ip, orNull(step.CloudInit.State)})
	}
	return document
}

// rollDocument is the progress of a rolling apply in JSON.
type rollDocument struct {
	Size int `json:"size"`
	model.Batch
}

func newRollDocument(progress applying.Progress) *rollDocument {
	if !progress.Rolling() {
		return nil
	}
	return &rollDocument{progress.Roll.Size, progress.Batch}
}
