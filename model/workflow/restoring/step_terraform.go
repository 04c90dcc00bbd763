package restoring

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
	"pvefleet/model/journal"
	"pvefleet/model/review"
	"pvefleet/model/tfstate"
)

// putEntries pushes the state with some entries put back.
type putEntries struct {
	Entries []tfstate.Entry
	Lineage string
	// Replaces is the id of the entry that may be overwritten, or "" if there must be none.
	Replaces string
}

func (p putEntries) do(ctx context.Context, r *run) error {
	content, err := r.terraform.PullState(ctx)
	if err != nil {
		return err
	}
	file, err := tfstate.Open(content)
	if err == nil {
		err = p.splice(r, file)
	}
	if err != nil {
		return err
	}
	next, err := file.Successor()
	if err != nil {
		return err
	}
	if len(content) > 0 {
		copied, err := r.Claim.Folder.KeepState("before-restore", content)
		if err != nil {
			return fmt.Errorf("the state could not be copied, so it was not changed: %w", err)
		}
		r.record.Findings = append(r.record.Findings, model.Finding{
			Code: "state-copy", Severity: model.Note, Message: "The state from before the restore is saved in " + copied,
			Fix: "Check the guest, then delete this copy. It is not encrypted.",
		})
	}
	path, err := r.Claim.Folder.KeepState("restored", next)
	if err = cmp.Or(err, r.save()); err != nil {
		return err
	}
	defer os.Remove(path)
	// Terraform takes the lock, and refuses the push if anyone has written since the pull.
	return r.terraform.PushState(context.WithoutCancel(ctx), path)
}

func (p putEntries) splice(r *run, file *tfstate.File) error {
	if p.Lineage != "" && file.Lineage() != p.Lineage {
		return fmt.Errorf("the root now has a different state (lineage %s), which was not changed", file.Lineage())
	}
	present := file.Entries()
	for _, entry := range p.Entries {
		there, exists := present[entry.Address]
		id := there.Resource(r.Redactor).Attributes.Text("id")
		if exists && id != p.Replaces && id != entry.Resource(r.Redactor).Attributes.Text("id") {
			return fmt.Errorf("another apply has put %s into the state meanwhile, so the state was not changed", entry.Address)
		}
		if err := file.Put(entry); err != nil {
			return err
		}
	}
	return nil
}

// plan makes a saved plan and reviews it.
func (r *run) plan(ctx context.Context, options model.PlanOptions) ([]byte, *review.Review, error) {
	saved, err := r.terraform.Plan(ctx, options, nil)
	if err != nil {
		return nil, nil, err
	}
	plan, err := review.Parse(bytes.NewReader(saved.JSON))
	if err != nil {
		return nil, nil, fmt.Errorf("reading the plan: %w", err)
	}
	r.Redactor.Add(plan.Secrets()...)
	// The review still works without the files or the cluster, and reports that it lacked them.
	var known review.Context
	known.Root, _ = r.Root()
	plan = plan.In(known)
	known.Survey, _ = r.cluster.Survey(ctx, plan.SurveyRequest())
	return saved.File, review.Of(plan, known), ctx.Err()
}

// applyOnly applies only the targets. -target includes their dependencies, so the plan is checked first.
type applyOnly struct {
	Targets []string
	// Import is set when the target is the restored guest.
	Import bool
}

func (a applyOnly) do(ctx context.Context, r *run) error {
	file, reviewed, err := r.plan(ctx, model.PlanOptions{Targets: a.Targets})
	if err != nil || len(reviewed.Changes) == 0 {
		return err
	}
	if unwanted := slices.DeleteFunc(slices.Clone(reviewed.Changes), a.allows); len(unwanted) > 0 {
		return fmt.Errorf("to apply %s, Terraform would also %s %s, so nothing was applied. "+
			"Run `pvefleet plan`, and apply or undo that first",
			strings.Join(a.Targets, ", "), unwanted[0].Impact, unwanted[0].Name)
	}
	for _, change := range reviewed.Changes {
		r.Log(fmt.Sprintf("To %s: %s", change.Impact, change.Address))
	}
	r.progress("applying")
	outcome, err := r.Terraform.ApplyAndWait(ctx, r.Claim, file, model.ApplyOptions{})
	if err == nil && outcome.Result != journal.Applied {
		r.outcome = &outcome
	}
	return err
}

// allows reports whether a change was approved by the user or is harmless.
func (a applyOnly) allows(change review.Change) bool {
	targeted := slices.Contains(a.Targets, change.Address)
	switch {
	case change.LosesData():
		return false
	case change.Guest && targeted && a.Import:
		// The guest is still off, so a restart costs nothing.
		return change.Impact != impact.Create
	case change.Guest:
		return change.Impact == impact.Move || change.Impact == impact.Create && change.After.Template
	case change.Harm != "" || change.Impact == impact.Destroy:
		return false
	}
	return targeted || change.Impact != impact.Recreate || !provider.IsProxmoxType(change.Type)
}

// lastPlan plans the whole root, stores the review, and fails if the plan does not keep the guest.
type lastPlan struct{ Address string }

func (p lastPlan) do(ctx context.Context, r *run) error {
	_, reviewed, err := r.plan(ctx, model.PlanOptions{})
	if err != nil {
		return err
	}
	document, err := json.Marshal(reviewed)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(reviewed.Changes, func(change review.Change) bool {
		notKept := change.LosesData() || change.Impact == impact.Create || change.Imported
		return change.Address == p.Address && change.Deposed == "" && notKept
	})
	r.record.Plan, r.record.Managed = r.Redactor.OwnJSON(document), at < 0
	if err := r.save(); err != nil || at < 0 {
		return err
	}
	return fmt.Errorf("the data of %s is back, but the plan does not keep it (%s). "+
		"Do not apply until that is fixed: `pvefleet plan` shows why",
		r.record.Name, reviewed.Changes[at].Impact)
}
