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

// promptOption is a safer way to apply, which one letter at the prompt turns on and off.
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

// obtainConsent also sets the applier's options, from the flags or at the prompt.
func (a *app) obtainConsent(ctx context.Context, planned *applying.Planned, flags applyFlags, applier *applying.Applier) error {
	if flags.yes {
		if err := flags.consent.Check(planned.Review); err != nil {
			return err
		}
	} else if !a.canAsk() {
		return model.Errorf(model.ErrRefused, "there is no terminal to confirm on, so nothing was applied: give --yes")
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

// backupOption returns at most one. A script gets it only by the flag, which refuses to leave a guest out.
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
		a.note("\nNo backup is made first.\n%s", findingsText(asWarnings(plan.Findings)))
		return nil, nil
	}
	return []promptOption{{
		key: "b", label: "Back up first", detail: plan.Summary(), on: true,
		notes:     findingsText(asWarnings(plan.Findings)) + backingup.LaterWrites,
		configure: func(applier *applying.Applier) { applier.Backup = plan },
	}}, nil
}

// asWarnings is for findings that do not block what is asked.
func asWarnings(findings []model.Finding) []model.Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].Severity = model.Warning
	}
	return findings
}

// prompt asks until the answer is no option's letter.
func (a *app) prompt(ctx context.Context, planned *applying.Planned, options []promptOption, applier *applying.Applier) error {
	a.note("\nWorkspace: %s", planned.Workspace)
	for plain := *applier; ; *applier = plain {
		for _, option := range options {
			if a.note("%s", option); option.on {
				option.configure(applier)
			}
		}
		confirmation := applying.ConfirmationWith(planned.Review, applier.Backup)
		if confirmation.Typed == "" {
			confirmation.Ask += " [y/N]"
		}
		answer, err := a.ask(ctx, confirmation.Ask)
		at := slices.IndexFunc(options, func(option promptOption) bool { return strings.EqualFold(answer, option.key) })
		switch {
		case err != nil:
			return err
		case confirmation.Typed == "" && isYes(answer), confirmation.Typed != "" && answer == confirmation.Typed:
			return nil
		case at >= 0:
			options[at].on = !options[at].on
		case confirmation.Typed != "":
			return model.Errorf(model.ErrRefused, "that is not %s, so nothing was done", confirmation.Typed)
		default:
			return model.Errorf(model.ErrRefused, "not confirmed, so nothing was applied")
		}
	}
}

func isYes(answer string) bool {
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}
