package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/lists"
	"pvefleet/model/workflow/applying"
	"pvefleet/ui/report"
)

const namesInARow = 5

type historyEntry struct {
	ID        string           `json:"id"`
	Started   time.Time        `json:"started"`
	Ended     *time.Time       `json:"ended"`
	User      string           `json:"user"`
	Commit    *string          `json:"commit"`
	Workspace string           `json:"workspace"`
	Summary   string           `json:"summary"`
	Forced    bool             `json:"forced"`
	Result    journal.Result   `json:"result"`
	Surprises []model.Surprise `json:"surprises"`
	Guests    []string         `json:"guests"`
}

func (a *app) historyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "history [ID]",
		Short: "List past applies, or show one with its review and log",
		Long: `List the applies, power actions and snapshot actions that pvefleet ran in this root on this
machine, newest first.

With ID, show that entry's review, result and log. ID can be a prefix, or "last" for the
most recent apply.`,
		Example: `  pvefleet history
  pvefleet history last`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			switch {
			case len(args) == 0:
				return a.listApplies()
			case args[0] == "last":
				return a.showApply("")
			}
			return a.showApply(args[0])
		},
	}
}

func (a *app) listApplies() error {
	applies, unreadable := a.session.History().WithActions()
	entries := map[string][]historyEntry{"applies": {}, "actions": {}}
	rows := [][]string{{"ID", "WHEN", "TOOK", "WHO", "COMMIT", "WORKSPACE", "RESULT", "CHANGES", "GUESTS"}}
	for _, apply := range applies {
		outcome, took := apply.Outcome(), ""
		if outcome.Result != journal.Running {
			took = model.ShortDuration(outcome.Ended.Sub(apply.Started))
		}
		result, surprises := resultWord(apply, outcome.Result), []model.Surprise{}
		if outcome.Surprised {
			// If the log is unreadable, only the guests' names are missing.
			progress, _ := a.session.Follower().Recorded(apply)
			result, surprises = result+": "+report.SurpriseSummary(progress.Surprises), lists.OrEmpty(progress.Surprises)
		}
		guests := applying.RecapOf(apply).Guests
		list := "applies"
		if apply.IsAction() {
			list = "actions"
		}
		entries[list] = append(entries[list], historyEntry{
			apply.ID, apply.Started, orNull(outcome.Ended), apply.User, orNull(apply.Commit), apply.Workspace,
			apply.Summary, apply.Forced, outcome.Result, surprises, lists.OrEmpty(guests),
		})
		rows = append(rows, []string{
			apply.ID, model.Ago(time.Since(apply.Started)), took, apply.User, apply.Commit, apply.Workspace,
			result, apply.Summary, model.FirstNames(guests, namesInARow),
		})
	}
	switch {
	case a.json:
		if err := printJSON(a, entries); err != nil {
			return err
		}
	case len(applies) > 0:
		a.printTable(rows)
	case unreadable == nil:
		a.print("pvefleet has run no apply in this root.")
	}
	return unreadable
}

func (a *app) showApply(id string) error {
	apply, err := a.session.History().FindAny(id)
	if err != nil {
		return err
	}
	if apply.IsAction() {
		return a.showAction(apply)
	}
	progress, err := a.session.Follower().Recorded(apply)
	if err != nil {
		return err
	}
	log, err := applying.Log(apply)
	if err != nil {
		return err
	}
	if a.json {
		return printJSON(a, struct {
			applyDocument
			Log string `json:"log"`
		}{newApplyDocument(progress, nil), log})
	}
	outcome := "\nResult: still running\n" + surprisesText(progress)
	if progress.Result != journal.Running {
		outcome = resultText(progress)
	}
	a.print(fmt.Sprintf("Apply %s\n%s\n\n%s%s\nLog\n%s", apply.ID, applying.Provenance(apply), reviewText(progress), outcome, log))
	return nil
}

func reviewText(progress applying.Progress) string {
	if progress.Apply.BackupOnly() {
		return progress.Apply.Summary + "\n"
	}
	if record := progress.Restore; record != nil {
		text := "Restore " + record.Name + " from " + record.VolID + "\n" + strings.Join(report.RestoreSteps(record.Steps), "\n") + "\n"
		if record.Plan == nil {
			return text
		}
		return text + "\n" + report.Text(progress.Review)
	}
	return report.Text(progress.Review)
}
