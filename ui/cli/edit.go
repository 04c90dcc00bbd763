package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/lists"
	"pvefleet/model/review"
	"pvefleet/model/workflow/editing"
	"pvefleet/ui/report"
)

// editResult is the JSON of every edit command.
type editResult struct {
	Summary  string          `json:"summary"`
	Saved    bool            `json:"saved"`
	Files    []string        `json:"files"`
	Diff     string          `json:"diff"`
	Changes  []review.Change `json:"changes"`
	Findings []model.Finding `json:"findings"`
	// Moves is set only for a drain.
	Moves []editing.Move `json:"moves,omitzero"`
}

func addDryRun(cmd *cobra.Command, options *editing.ScriptOptions) {
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "show the diff and its effects without saving")
}

// runEdit proposes and saves an edit. It prints the diff and its effects, even if the edit is refused.
func (a *app) runEdit(cmd *cobra.Command, options editing.ScriptOptions, propose func(editing.Editor) (*editing.Proposal, error)) error {
	ctx, stop := interruptible(cmd)
	defer stop()
	proposal, err := a.session.EditScript().Run(ctx, options, propose)
	if proposal == nil {
		return err
	}
	saved := err == nil && !options.DryRun && !proposal.Empty()
	changes, moves, findings := report.Changes(proposal.Changes), movesText(proposal.Moves), findingsText(proposal.Findings)
	var sections []string
	for _, section := range []string{proposal.Diff, changes, moves, findings} {
		if section != "" {
			sections = append(sections, strings.TrimSuffix(section, "\n"))
		}
	}
	if !a.json {
		a.print(strings.Join(sections, "\n\n"))
	} else if err := printJSON(a, editResult{
		proposal.Summary, saved, lists.OrEmpty(proposal.Files), proposal.Diff,
		lists.OrEmpty(proposal.Changes), lists.OrEmpty(proposal.Findings), proposal.Moves,
	}); err != nil {
		return err
	}
	switch {
	case err != nil:
	case saved:
		a.note("Saved %s (%s). Next: pvefleet plan", strings.Join(proposal.Files, ", "), proposal.Summary)
	case proposal.Empty():
		a.note("No file had to change (%s).", proposal.Summary)
	default:
		a.note("Dry run: nothing was saved.")
	}
	return err
}

// parseAssignments reads FIELD=VALUE arguments, and then the fields to unset.
func parseAssignments(arguments, unset []string, shared bool) ([]editing.Assignment, error) {
	var assignments []editing.Assignment
	for _, argument := range arguments {
		assignment, err := editing.ParseAssignment(argument)
		if err != nil {
			return nil, err
		}
		assignment.Shared = shared
		assignments = append(assignments, assignment)
	}
	for _, field := range unset {
		assignments = append(assignments, editing.Assignment{Field: strings.TrimSpace(field), Operation: editing.Unset, Shared: shared})
	}
	return assignments, nil
}
