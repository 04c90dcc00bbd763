package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/lists"
	"pvefleet/model/workflow/applying"
	"pvefleet/model/workflow/editing"
	"pvefleet/model/workflow/operating"
	"pvefleet/ui/report"
)

// actionFlags holds the flags of a power or snapshot command.
type actionFlags struct {
	operating.Request
	yes, edit bool
	allowLoss []string
}

func (f *actionFlags) addEdit(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.edit, "edit", false, "also edit the files, so the next apply keeps the guest's new power state")
}

func (f *actionFlags) addWait(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&f.Wait, "wait", f.Wait, "how long to wait for an address; 0 skips the wait")
}

// actionDocument is the JSON output of an action, even if it never started.
type actionDocument struct {
	Result   string           `json:"result"`
	Action   journal.Verb     `json:"action"`
	Snapshot *string          `json:"snapshot"`
	ID       *string          `json:"id"`
	Error    *string          `json:"error"`
	Guests   []targetDocument `json:"guests"`
	Findings []model.Finding  `json:"findings"`
	Drift    []driftEntry     `json:"drift"`
	// Edited lists the files that were changed to match the new power state.
	Edited []string `json:"edited"`
}

type targetDocument struct {
	Name   string              `json:"name"`
	VMID   *int                `json:"vmid"`
	Node   *string             `json:"node"`
	State  journal.TargetState `json:"state"`
	Detail *string             `json:"detail"`
	IP     *string             `json:"ip"`
	Tasks  []string            `json:"tasks"`
}

func newActionDocument(progress operating.Progress, findings []model.Finding) actionDocument {
	document := actionDocument{
		Result: report.ActionResult(progress.Result), Action: progress.Operation,
		Snapshot: orNull(progress.Snapshot), ID: orNull(progress.Run.ID),
		Guests: []targetDocument{}, Findings: lists.OrEmpty(findings), Drift: []driftEntry{}, Edited: []string{},
	}
	for _, t := range progress.Targets {
		document.Guests = append(document.Guests,
			targetDocument{t.Name, orNull(t.VMID), orNull(t.Node), t.State, orNull(t.Detail), orNull(t.IP), lists.OrEmpty(t.Tasks)})
	}
	return document
}

// runAction checks an action, confirms it, follows it to its end, and offers to update the files.
func (a *app) runAction(cmd *cobra.Command, names []string, flags actionFlags) error {
	ctx, stop := interruptible(cmd)
	defer stop()
	offer, err := a.prepareAction(ctx, names, flags)
	if err != nil {
		return err
	}
	a.note("%s", offerText(offer))
	progress, err := a.executeAction(ctx, offer, flags)
	findings := progress.Findings(a.session.Diagnose)
	if progress.Run.ID != "" {
		a.print(actionText(progress, findings))
	}
	document := newActionDocument(progress, append(offer.Findings(), findings...))
	if err == nil && progress.TookEffect() {
		document.Edited, err = a.editPowerState(ctx, offer, flags)
	}
	err = cmp.Or(err, progress.Err())
	document.Drift = driftEntries(offer.Subjects[0].Drift)
	document.Edited, document.Error = lists.OrEmpty(document.Edited), errorOrNull(err)
	return finishWithJSON(a, document, err)
}

func (a *app) prepareAction(ctx context.Context, names []string, flags actionFlags) (_ *operating.Offer, err error) {
	switch {
	case flags.Timeout < time.Second:
		return nil, model.Errorf(model.ErrUsage, "--timeout must be at least one second, such as 90s or 5m")
	case flags.Wait < 0:
		return nil, model.Errorf(model.ErrUsage, "--wait takes a time such as 90s or 5m, or 0")
	}
	if err := a.requireClusterWrite(); err != nil {
		return nil, err
	}
	if flags.Guests, err = a.members(ctx, names); err != nil {
		return nil, err
	}
	return a.session.Operator().Prepare(ctx, flags.Request)
}

func offerText(offer *operating.Offer) string {
	text := report.Capitalize(offer.Summary()) + "\n"
	for _, subject := range offer.Subjects {
		text += "  " + subject.Name + ": " + report.ActionGuest(subject) + "\n"
	}
	if effect := report.ActionEffect(offer, time.Now()); effect != "" && offer.Err() == nil && len(offer.Acted()) > 0 {
		text += effect + "\n"
	}
	return text + findingsText(offer.Findings())
}

// executeAction returns a progress without a run if the action was refused or had nothing to do.
func (a *app) executeAction(ctx context.Context, offer *operating.Offer, flags actionFlags) (operating.Progress, error) {
	progress := operating.Progress{Action: offer.Action(), Outcome: journal.Outcome{Result: journal.Refused}}
	if err := offer.Err(); err != nil {
		return progress, err
	}
	if names := uneditable(offer); flags.edit && names != "" {
		return progress, model.Errorf(model.ErrRefused,
			"the files cannot be edited for %s, so nothing was done: run it without --edit", names)
	}
	if len(offer.Acted()) == 0 {
		a.note("There is nothing to do.")
		progress.Result = journal.Applied
		return progress, nil
	}
	if err := a.confirmAction(ctx, offer, flags); err != nil {
		return progress, err
	}
	run, err := a.session.Operator().Start(ctx, offer)
	if err != nil {
		return progress, err
	}
	printed := map[int]string{}
	progress, err = operating.Follow(ctx, run, func(progress operating.Progress) {
		for i, target := range progress.Targets {
			underway := target.State == journal.TargetWorking || target.State == journal.TargetBooting
			if trail := report.ActionTrail(target); underway && trail != printed[i] {
				printed[i] = trail
				a.note("%s: %s", target.Name, trail)
			}
		}
	})
	if errors.Is(err, context.Canceled) {
		err = fmt.Errorf("detached, and the action is still running: see `pvefleet history %s`", run.ID)
	}
	return progress, err
}

func (a *app) confirmAction(ctx context.Context, offer *operating.Offer, flags actionFlags) error {
	name, loses := offer.Subjects[0].Name, offer.Operation == journal.Rollback
	switch {
	case flags.yes && loses && !allowsLoss(flags.allowLoss, offer.Guests[0]):
		return model.Errorf(model.ErrRefused, "%s would lose data, so nothing was done: allow that with --allow-loss %s", name, name)
	case flags.yes:
		return nil
	case loses:
		question := "Type " + name + " to roll it back:"
		return a.confirm(ctx, confirmation{question: question, typed: name, verb: "done", extraFlags: "--allow-loss " + name})
	}
	return a.confirm(ctx, confirmation{question: report.Capitalize(offer.Summary()) + "?", verb: "done"})
}

func allowsLoss(lists []string, member model.Member) bool {
	names := []string{member.Name(), member.Address(), strconv.Itoa(member.VMID())}
	return applying.AllowsLoss(lists, func(name string) bool { return slices.Contains(names, name) })
}

// uneditable names the guests whose new power state the next apply undoes, and no edit can keep.
func uneditable(offer *operating.Offer) string {
	var names []string
	for _, subject := range offer.Subjects {
		if subject.Undone != "" && !subject.Editable {
			names = append(names, subject.Name)
		}
	}
	return strings.Join(names, ", ")
}

// editPowerState edits the files so that the next apply does not undo the action. It returns the changed files.
func (a *app) editPowerState(ctx context.Context, offer *operating.Offer, flags actionFlags) ([]string, error) {
	_, running := offer.Undone()
	addresses := offer.Editable()
	if names := uneditable(offer); names != "" {
		a.note("The next apply undoes this for %s, unless you edit the files by hand.", names)
	}
	switch {
	case len(addresses) == 0:
		return nil, nil
	case flags.edit:
	case flags.yes || !a.canAsk():
		a.note("The next apply undoes this. To edit the files to match, run the command again with --edit.")
		return nil, nil
	case !a.agrees(ctx, "The next apply undoes this. Edit the files to match?"):
		return nil, nil
	}
	proposal, err := a.session.EditScript().Run(ctx, editing.ScriptOptions{}, func(editor editing.Editor) (*editing.Proposal, error) {
		return editor.SetPower(addresses, running)
	})
	if err != nil {
		// Not wrapped: exit status 3 would mean that nothing changed.
		return nil, errors.New("the action succeeded, but the files were not edited: " + err.Error())
	}
	a.print(proposal.Diff)
	a.note("Saved %s (%s).", strings.Join(proposal.Files, ", "), proposal.Summary)
	return proposal.Files, nil
}

func actionText(progress operating.Progress, findings []model.Finding) string {
	text := "Result: " + report.ActionResult(progress.Result)
	if progress.Result != journal.Running {
		text += " after " + model.ShortDuration(progress.Ended.Sub(progress.Run.Started))
	}
	for _, target := range progress.Targets {
		text += "\n  " + target.Name + ": " + report.ActionTrail(target)
	}
	return text + "\n" + findingsText(findings)
}

// showAction is `history ID` for an action.
func (a *app) showAction(run journal.Apply) error {
	progress, err := operating.Read(run)
	if err != nil {
		return err
	}
	log, err := applying.Log(run)
	if err != nil {
		return err
	}
	findings := progress.Findings(a.session.Diagnose)
	if a.json {
		return printJSON(a, struct {
			actionDocument
			Log string `json:"log"`
		}{newActionDocument(progress, findings), log})
	}
	a.print(fmt.Sprintf("%s\n%s\n\n%s\nLog\n%s",
		report.Capitalize(run.Summary), applying.Provenance(run), actionText(progress, findings), log))
	return nil
}
