package applying

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/review"
)

// readRestore reads a restore's record. Its steps take the place of an apply's resources, and its final plan is the review.
func (t *tracker) readRestore() error {
	if !t.Apply.IsRestore() {
		return nil
	}
	record, err := t.Apply.Restore()
	if record == nil {
		return err
	}
	for _, described := range record.Steps[min(len(t.Steps), len(record.Steps)):] {
		t.Steps = append(t.Steps, Step{Change: review.Change{Name: described.Title}, State: Pending, text: described.Text})
	}
	if t.Restore = record; record.Plan == nil {
		return nil
	}
	t.Review = &review.Review{}
	return json.Unmarshal(record.Plan, t.Review)
}

// takeRestoreEvent updates the steps of a restore.
func (t *tracker) takeRestoreEvent(event model.Event) {
	if t.Restore == nil {
		return
	}
	// A restore has no watch for surprises, so it cannot lose one.
	t.Unwatched = nil
	switch at := slices.IndexFunc(t.Steps, func(step Step) bool { return step.State == Running }); {
	case at >= 0 && event.Kind == model.EventProgress:
		t.Steps[at].detail = event.Message
	case at >= 0 && event.Backup != nil:
		t.Steps[at].detail = event.Backup.Status()
	}
	number, _ := strconv.Atoi(event.ID)
	if event.Kind != model.EventStep || number < 1 || number > len(t.Steps) {
		return
	}
	step := &t.Steps[number-1]
	step.Started, step.Ended, step.detail = cmp.Or(step.Started, event.At), event.At, ""
	switch journal.Result(event.Action) {
	case journal.Running:
		step.State, step.Ended = Running, time.Time{}
	case journal.Applied:
		step.State = Done
	case journal.Cancelled:
		step.State = Unfinished
	default:
		step.State = Failed
	}
}

func (s *Step) restoreTrail() string {
	if s.detail == "" || s.State != Running {
		return s.text
	}
	return s.text + " · " + s.detail
}

// restoreErr is Err for a restore that has ended.
func (p Progress) restoreErr() error {
	switch again := "run `pvefleet restore " + p.Restore.Name + "` again to finish it"; {
	case p.Result == journal.Applied:
		return nil
	case p.Restore.Plan != nil && !p.Restore.Managed:
		return errors.New("the data is back, but the plan does not keep the guest: do not apply it")
	case p.Result == journal.Cancelled || p.Abrupt:
		return fmt.Errorf("the restore was interrupted: %s", again)
	default:
		return fmt.Errorf("the restore failed: fix what is reported above, then %s", again)
	}
}

// restoreFindings reports what is left to do after a restore.
func restoreFindings(progress Progress) (findings []model.Finding) {
	record := progress.Restore
	if record == nil || progress.Result == journal.Running {
		return nil
	}
	if progress.Result != journal.Applied && record.Plan == nil {
		findings = append(findings, restoreUnfinished(record.Name))
	}
	if record.Task != "" && !record.Restored && (progress.Result == journal.Cancelled || progress.Abrupt) {
		findings = append(findings, model.Finding{
			Code: "restore-task-running", Severity: model.Note,
			Message: "Its restore task was left running in Proxmox, because stopping it would leave the guest without its data",
		})
	}
	if record.Restored {
		findings = append(findings, record.Findings...)
	}
	return findings
}
