// Package apply holds the screens from the confirmation of a plan to the end of its apply, and the ways back from a failure.
package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/redact"
	"pvefleet/model/review"
	"pvefleet/model/workflow/applying"
	"pvefleet/ui/kit"
	"pvefleet/ui/report"
	"pvefleet/ui/session"
)

// gentleParallelism is what Proxmox's storage locks bear when one template is cloned many times.
const gentleParallelism = 2

// Start asks for the confirmation that a plan calls for, applies it, and opens its progress.
func Start(s *session.Session, planned *applying.Planned) tea.Cmd {
	if err := s.Applier().Admit(planned); errors.Is(err, applying.ErrBlocked) {
		return kit.Open(blockersPage(planned.Review.Blockers()))
	} else if err != nil {
		return fail(s, err)
	}
	if planned.Idle() {
		return kit.Notify("There is nothing to apply.")
	}
	return func() tea.Msg {
		// Nobody should type a name for a plan that is then refused.
		if err := planned.Stale(); err != nil {
			return refuse(s, planned, err)()
		}
		return kit.OpenMsg{Screen: newConfirmation(planned, s.Applier(), func(applier applying.Applier, options model.ApplyOptions) tea.Cmd {
			return launch(s, planned, applier, options)
		})}
	}
}

func blockersPage(blockers []model.Finding) kit.Screen {
	return kit.NewPager("Not applied: the plan has "+model.Count(len(blockers), "blocker"), func(width int) []string {
		advice := "\nPut that right and plan again, or leave those guests out with x. To apply in spite of a blocker, start pvefleet with --force.\n"
		return append(kit.Paragraphs(advice)(width), kit.Findings(blockers, width)...)
	})
}

func launch(s *session.Session, planned *applying.Planned, applier applying.Applier, options model.ApplyOptions) tea.Cmd {
	return kit.Work("Checking the files and the cluster once more", func(ctx context.Context) tea.Cmd {
		apply, err := applier.Start(ctx, planned, options)
		if err != nil && ctx.Err() != nil {
			return kit.Notify("Nothing was applied.")
		}
		if err != nil {
			return refuse(s, planned, err)
		}
		return kit.Send(found{apply: apply, show: true})
	})
}

// confirmation adds the settings of this one apply to the kit's prompt.
type confirmation struct {
	kit.Screen
	planned *applying.Planned
	applier applying.Applier
	// offered holds the safer ways to apply this plan.
	offered []option
	options model.ApplyOptions
}

func newConfirmation(
	planned *applying.Planned, applier applying.Applier, start func(applying.Applier, model.ApplyOptions) tea.Cmd,
) *confirmation {
	c := &confirmation{
		planned: planned, applier: applier, offered: optionsFor(planned, applier), options: model.ApplyOptions{Parallelism: planned.Parallelism},
	}
	asked := applying.ConfirmationFor(planned.Review)
	question := kit.Question{Title: "Apply to workspace " + planned.Workspace + ": " + report.Title(planned.Review), Body: c.body, Ask: asked.Ask}
	question.Pinned = c.optionLines
	yes := func() tea.Cmd { return tea.Sequence(kit.Close(c), start(c.chosen(), c.options)) }
	if asked.Typed == "" {
		c.Screen = kit.Confirm(question, "apply", yes)
	} else {
		c.Screen = kit.TypedConfirm(question, asked.Typed, yes)
	}
	return c
}

// chosen returns the applier with the options as they stand.
func (c *confirmation) chosen() applying.Applier {
	applier := c.applier
	for _, option := range c.offered {
		option.configure(&applier)
	}
	return applier
}

func (c *confirmation) optionLines(width int) (lines []string) {
	for _, option := range c.offered {
		lines = append(lines, option.lines(width)...)
	}
	return lines
}

func (c *confirmation) View(width, height int) string {
	if prompt, typed := c.Screen.(*kit.Prompt); typed {
		prompt.Ask = applying.ConfirmationWith(c.planned.Review, c.chosen().Backup).Ask
	}
	return c.Screen.View(width, height)
}

func (c *confirmation) Typing() bool { return kit.IsTyping(c.Screen) }

func (c *confirmation) Keys() []kit.Binding {
	keys := closing(c, c.Screen.Keys())
	for _, option := range c.offered {
		keys = append(keys, option.keys()...)
	}
	return append(keys,
		kit.Key("ctrl+p", "parallelism", "Change how many operations run at once", kit.Do(c.lowerParallelism)),
		kit.Key("ctrl+l", "debug log", "Keep Terraform's debug log of this apply, redacted", kit.Do(func() { c.options.DebugLog = !c.options.DebugLog })),
	)
}

// lowerParallelism steps down to the suggested number, to 1, and round to the usual one.
func (c *confirmation) lowerParallelism() {
	switch {
	case c.options.Parallelism > gentleParallelism:
		c.options.Parallelism = gentleParallelism
	case c.options.Parallelism > 1:
		c.options.Parallelism = 1
	default:
		c.options.Parallelism = c.planned.Parallelism
	}
}

func (c *confirmation) body(width int) []string {
	reviewed := c.planned.Review
	settings := " " + model.Count(c.options.Parallelism, "operation") + " at once"
	if c.options.DebugLog {
		settings += " · with a debug log"
	}
	lines := append([]string{kit.Dim.Of(settings)}, groupWarnings(reviewed, c.chosen().Roll.Size > 0, width)...)
	for _, finding := range reviewed.Findings {
		if finding.Code == "parallel-clones" && c.options.Parallelism > gentleParallelism {
			finding.Fix = fmt.Sprintf("ctrl+p runs %d at once.", gentleParallelism)
			lines = append(lines, kit.Findings([]model.Finding{finding}, width)...)
		}
	}
	if blockers := reviewed.Blockers(); len(blockers) > 0 {
		lines = append(append(lines, "", " "+kit.Danger.Of("Overridden by --force")), kit.Findings(blockers, width)...)
	}
	rest := slices.DeleteFunc(slices.Clone(reviewed.Changes), func(c review.Change) bool { return c.LosesData() || c.HasDowntime() || !c.Guest && !c.Impact.Deletes() })
	down := slices.DeleteFunc(reviewed.Downtime(), review.Change.LosesData)
	restTitle := "Other changes"
	if len(reviewed.Losses())+len(down) == 0 {
		restTitle = "Changes"
	}
	lostTitle, backups := "Lost for good", c.chosen().Backup
	if len(backups.Backups) > 0 {
		lostTitle = "Data loss"
	}
	return slices.Concat(lines,
		section(kit.Danger, lostTitle, reviewed.Losses(), width),
		allBackupFindings(backups, width),
		section(kit.Caution, "Downtime", down, width),
		section(kit.Strong, restTitle, rest, width),
	)
}

func section(style kit.Style, title string, changes []review.Change, width int) []string {
	if len(changes) == 0 {
		return nil
	}
	lines := []string{"", " " + style.Of(fmt.Sprintf("%s (%d)", title, len(changes)))}
	for _, change := range changes {
		line := fmt.Sprintf(" %-*s %s  %s", report.VerbWidth, report.Verb(change), change.Name, report.Headline(change))
		lines = append(lines, kit.Wrap(strings.TrimRight(redact.Printable(line), " "), width, 2)...)
	}
	return append(lines, kit.Findings(warningsOf(changes), width)...)
}

// warningsOf returns the first warning of each kind, so that a large plan does not repeat one for each guest.
func warningsOf(changes []review.Change) (warnings []model.Finding) {
	counts := map[string]int{}
	for _, change := range changes {
		for _, finding := range change.Findings {
			if finding.Severity != model.Warning {
				continue
			}
			if counts[finding.Code]++; counts[finding.Code] == 1 {
				warnings = append(warnings, finding.Naming(change.Name))
			}
		}
	}
	for i, warning := range warnings {
		if warnings[i].Fix = ""; counts[warning.Code] > 1 {
			warnings[i].Message += fmt.Sprintf(" (and %d more like it)", counts[warning.Code]-1)
		}
	}
	return warnings
}
