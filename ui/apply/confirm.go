// Package apply contains the screens that confirm an apply, show its progress, and recover from a failure.
package apply

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/lists"
	"pvefleet/model/review"
	"pvefleet/model/workflow/applying"
	"pvefleet/ui/kit"
	"pvefleet/ui/report"
	"pvefleet/ui/session"
)

// safeParallelism avoids Proxmox storage lock timeouts when one template is cloned many times.
const safeParallelism = 2

// Start asks the user to confirm a plan, applies it, and opens its progress.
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
		// Check before the prompt, so that the user does not confirm a stale plan.
		if err := planned.Stale(); err != nil {
			return failOrReplan(s, planned, err)()
		}
		start := func(applier applying.Applier, options model.ApplyOptions) tea.Cmd {
			return launch(s, planned, applier, options)
		}
		return kit.OpenMsg{Screen: newConfirmation(planned, s.Applier(), start)}
	}
}

func blockersPage(blockers []model.Finding) kit.Screen {
	return kit.NewPager("Not applied: the plan has "+model.Count(len(blockers), "blocker"), func(width int) []string {
		advice := "\nFix it and plan again, or leave those guests out with x. To override blockers, start pvefleet with --force.\n"
		return append(kit.Paragraphs(advice)(width), kit.Findings(blockers, width)...)
	})
}

func launch(s *session.Session, planned *applying.Planned, applier applying.Applier, options model.ApplyOptions) tea.Cmd {
	return kit.Work("Checking the files and the cluster again", func(ctx context.Context) tea.Cmd {
		apply, err := applier.Start(ctx, planned, options)
		if err != nil && ctx.Err() != nil {
			return kit.Notify("Nothing was applied.")
		}
		if err != nil {
			return failOrReplan(s, planned, err)
		}
		return kit.Send(applyFound{apply: apply, show: true})
	})
}

// confirmation adds the settings of this one apply to the kit's prompt.
type confirmation struct {
	kit.Screen
	planned *applying.Planned
	applier applying.Applier
	// offered lists the safety options for this plan.
	offered []option
	options model.ApplyOptions
	// crowded is set when the full text does not fit on the screen.
	crowded bool
}

func newConfirmation(
	planned *applying.Planned, applier applying.Applier, start func(applying.Applier, model.ApplyOptions) tea.Cmd,
) *confirmation {
	c := &confirmation{
		planned: planned, applier: applier, offered: optionsFor(planned, applier),
		options: model.ApplyOptions{Parallelism: planned.Parallelism},
	}
	asked := applying.ConfirmationFor(planned.Review)
	title := "Apply to " + placeOf(planned) + ": " + report.Title(planned.Review)
	question := kit.Question{Title: title, Body: c.body, Pinned: c.optionLines, Ask: asked.Ask, Owner: c}
	yes := func() tea.Cmd { return start(c.configuredApplier(), c.options) }
	if asked.Typed == "" {
		c.Screen = kit.Confirm(question, "apply", yes)
	} else {
		c.Screen = kit.TypedConfirm(question, asked.Typed, yes)
	}
	return c
}

// placeOf names the root and the workspace.
func placeOf(planned *applying.Planned) string {
	if planned.Root == nil {
		return "workspace " + planned.Workspace
	}
	return filepath.Base(planned.Root.Dir()) + "/" + planned.Workspace
}

// configuredApplier returns the applier with the current options.
func (c *confirmation) configuredApplier() applying.Applier {
	applier := c.applier
	for _, option := range c.offered {
		option.configure(&applier)
	}
	return applier
}

// optionLines are pinned. On a crowded screen each option shows only its first warning, and the body shows them all.
func (c *confirmation) optionLines(width int) (lines []string) {
	for _, option := range c.offered {
		lines = append(lines, option.lines(width)...)
		switch findings := option.findings(); {
		case !c.crowded:
			lines = append(lines, kit.Shift(noteIndent, kit.Findings(findings, width-noteIndent))...)
		case len(findings) > 0 && findings[0].Severity != model.Note:
			first := findings[0].Message
			if len(findings) > 1 {
				first += fmt.Sprintf(" (%d more above)", len(findings)-1)
			}
			lines = append(lines, kit.Shift(noteIndent, kit.Message(findings[0].Severity, first, width-noteIndent))...)
		}
	}
	if !c.crowded || c.options != (model.ApplyOptions{Parallelism: c.planned.Parallelism}) {
		lines = append(lines, c.settings())
	}
	return lines
}

func (c *confirmation) View(width, height int) string {
	// The title, two blank lines, and the question with its answer.
	const ownLines = 5
	if prompt, typed := c.Screen.(*kit.Prompt); typed {
		prompt.Ask = applying.ConfirmationWith(c.planned.Review, c.configuredApplier().Backup).Ask
	}
	c.crowded = false
	c.crowded = len(c.body(width))+len(c.optionLines(width))+ownLines > height
	return c.Screen.View(width, height)
}

func (c *confirmation) Typing() bool { return kit.IsTyping(c.Screen) }

func (c *confirmation) Keys() []kit.Binding {
	keys := c.Screen.Keys()
	for _, option := range c.offered {
		keys = append(keys, option.keys()...)
	}
	return append(keys,
		kit.Key("ctrl+p", "parallelism", "Change how many operations run at once", kit.Do(c.lowerParallelism)),
		kit.Key("ctrl+l", "debug log", "Keep Terraform's debug log of this apply, redacted",
			kit.Do(func() { c.options.DebugLog = !c.options.DebugLog })),
	)
}

// lowerParallelism cycles from the default to safeParallelism, to 1, and back.
func (c *confirmation) lowerParallelism() {
	switch {
	case c.options.Parallelism > safeParallelism:
		c.options.Parallelism = safeParallelism
	case c.options.Parallelism > 1:
		c.options.Parallelism = 1
	default:
		c.options.Parallelism = c.planned.Parallelism
	}
}

func (c *confirmation) body(width int) []string {
	reviewed := c.planned.Review
	leading := lists.Keep(reviewed.Findings, review.Leads)
	lines := kit.Findings(leading, width)
	if blockers := slices.DeleteFunc(reviewed.Blockers(), review.Leads); len(blockers) > 0 {
		lines = slices.Concat(lines, []string{" " + kit.Danger.Of("Overridden by --force")}, kit.Findings(blockers, width))
	}
	if len(lines) > 0 {
		lines = append(lines, "")
	}
	lines = append(lines, changeLines(reviewed, c.configuredApplier().Roll.Size > 0, width)...)
	if c.crowded {
		for _, option := range c.offered {
			lines = append(lines, kit.Findings(option.findings(), width)...)
		}
	}
	for _, finding := range reviewed.Findings {
		if finding.Code == "parallel-clones" && c.options.Parallelism > safeParallelism {
			finding.Fix = fmt.Sprintf("ctrl+p runs %d at once.", safeParallelism)
			lines = append(lines, kit.Findings([]model.Finding{finding}, width)...)
		}
	}
	return lines
}

// settings draws the parallelism, and whether there is a debug log.
func (c *confirmation) settings() string {
	text := " Terraform runs " + model.Count(c.options.Parallelism, "operation") + " at once"
	if c.options.DebugLog {
		text += " · with a debug log"
	}
	return kit.Dim.Of(text)
}
