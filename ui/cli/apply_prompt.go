package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/workflow/applying"
	"pvefleet/model/workflow/backingup"
)

// promptOption is an apply option that one letter toggles at the prompt.
type promptOption struct {
	key, label, detail string
	on                 bool
	// notes are printed while it is on.
	notes string
	// configure is called only while it is on.
	configure func(*applying.Applier)
}

func (o promptOption) String() string {
	if !o.on {
		return fmt.Sprintf("[ ] %s: off. Type %s to turn it on.", o.label, o.key)
	}
	return fmt.Sprintf("[x] %s: %s. Type %s to turn it off.\n%s", o.label, o.detail, o.key, o.notes)
}

// obtainConsent confirms the apply, and sets the applier's options from the flags or the prompt.
func (a *app) obtainConsent(ctx context.Context, planned *applying.Planned, flags applyFlags, applier *applying.Applier) error {
	if flags.yes {
		if err := flags.consent.Check(planned.Review); err != nil {
			return err
		}
	} else if !a.canAsk() {
		return confirmation{verb: "applied"}.noTerminal()
	}
	options, err := a.backupOption(planned, flags)
	if err != nil {
		return err
	}
	roll, err := a.rollOption(planned, flags)
	if err != nil {
		return err
	}
	if options = append(options, roll...); !flags.yes {
		return a.prompt(ctx, planned, options, applier)
	}
	for _, option := range options {
		a.note("\n%s: %s.\n%s", option.label, option.detail, option.notes)
		option.configure(applier)
	}
	return nil
}

// backupOption returns zero or one option. With --yes it requires --backup, which fails if any guest cannot be backed up.
func (a *app) backupOption(planned *applying.Planned, flags applyFlags) ([]promptOption, error) {
	if len(planned.Review.Losses()) == 0 || flags.yes && !flags.backup.given {
		if flags.backup.given {
			a.note("No guest loses data, so none is backed up.")
		}
		return nil, nil
	}
	plan := planned.BackupPlan(backingup.Options{Storage: flags.backup.storage, Force: a.session.Force})
	if err := plan.Err(); err != nil && flags.backup.given {
		return nil, err
	}
	if len(plan.Backups) == 0 {
		a.note("\nNo backup is taken first.\n%s", findingsText(asWarnings(plan.Findings)))
		return nil, nil
	}
	return []promptOption{{
		key: "b", label: "Back up first", detail: plan.Summary(), on: true,
		notes:     findingsText(asWarnings(plan.Findings)) + backingup.LaterWrites,
		configure: func(applier *applying.Applier) { applier.Backup = plan },
	}}, nil
}

// asWarnings downgrades findings that do not block the apply.
func asWarnings(findings []model.Finding) []model.Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].Severity = model.Warning
	}
	return findings
}

// prompt repeats the question while the answer toggles an option.
func (a *app) prompt(ctx context.Context, planned *applying.Planned, options []promptOption, applier *applying.Applier) error {
	a.note("\nWorkspace: %s", planned.Workspace)
	for plain := *applier; ; *applier = plain {
		for _, option := range options {
			if a.note("%s", option); option.on {
				option.configure(applier)
			}
		}
		required := applying.ConfirmationWith(planned.Review, applier.Backup)
		question := confirmation{question: required.Ask, typed: required.Typed, verb: "applied"}
		answer, err := a.ask(ctx, question.prompt())
		if err != nil {
			return err
		}
		at := slices.IndexFunc(options, func(option promptOption) bool { return strings.EqualFold(answer, option.key) })
		if refusal := question.check(answer); refusal == nil || at < 0 {
			return refusal
		}
		options[at].on = !options[at].on
	}
}
