package apply

import (
	"strconv"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/review"
	"pvefleet/model/workflow/applying"
	"pvefleet/ui/kit"
)

// rollOption applies the plan in batches. It is on when a whole group would otherwise go down.
type rollOption struct {
	planned *applying.Planned
	rollout applying.Rollout
	// refusal is why the plan cannot be rolled out.
	refusal error
	on      bool
}

// rollOptionFor returns nil if a roll would not make the plan safer.
func rollOptionFor(planned *applying.Planned) *rollOption {
	size, _ := planned.ResumedSize()
	rollout, err := planned.Rollout(applying.RollOptions{Size: max(size, 1)})
	if err != nil && !planned.TakesAGroupDown() || err == nil && !rollout.Helps() {
		return nil
	}
	return &rollOption{planned: planned, rollout: rollout, refusal: err, on: rollout.Advised}
}

func (r *rollOption) configure(applier *applying.Applier) {
	if r.on {
		applier.Roll = r.rollout.RollOptions
	}
}

func (r *rollOption) lines(width int) []string {
	const label = "Roll out"
	switch {
	case r.refusal != nil:
		return checkbox(false, label, r.refusal.Error(), width)
	case !r.on:
		return checkbox(false, label, "off: the guests go down together", width)
	}
	return checkbox(true, label, r.rollout.Summary()+" · ctrl+o to change", width)
}

func (r *rollOption) findings() []model.Finding {
	if r.refusal != nil || !r.on {
		return nil
	}
	if _, checked := r.planned.ResumedSize(); checked && r.rollout.Check == "" {
		return append([]model.Finding{applying.CheckNotStored("ctrl+o sets it again")}, r.rollout.Notes...)
	}
	return r.rollout.Notes
}

func (r *rollOption) keys() []kit.Binding {
	return []kit.Binding{
		kit.Key("ctrl+r", "roll", "Turn the roll on or off", kit.Do(func() { r.on = !r.on })).
			Unless(r.refusal != nil, "This plan cannot be rolled out."),
		kit.Key("ctrl+o", "roll settings", "Set the roll's batch size, check and wait", r.settings).Unless(!r.on, "The roll is off."),
	}
}

func (r *rollOption) settings() tea.Cmd {
	now := r.rollout.RollOptions
	return kit.Open(kit.Menu(kit.Question{Title: "Roll out", Ask: "Change which setting?"}, []kit.Choice{
		r.setting("Guests at a time", strconv.Itoa(now.Size), "At most this many guests are down at once.",
			func(options *applying.RollOptions, answer string) (problem string) {
				if options.Size, _ = strconv.Atoi(answer); options.Size < 1 {
					return "Type a whole number, 1 or more."
				}
				return ""
			}),
		r.setting("Check", now.Check, "A shell command that must succeed for each guest before the next goes down. "+
			"It gets $PVEFLEET_NAME and $PVEFLEET_IP, and is retried until the wait ends. Leave it empty for none.",
			func(options *applying.RollOptions, answer string) string {
				options.Check = answer
				return ""
			}),
		r.setting("Wait", now.Wait.String(), "How long the guests of one batch have to come back.",
			func(options *applying.RollOptions, answer string) (problem string) {
				if options.Wait, _ = time.ParseDuration(answer); options.Wait <= 0 {
					return "Type a duration such as 90s or 10m."
				}
				return ""
			}),
	}))
}

// setting asks for one value. set returns what is wrong with the answer.
func (r *rollOption) setting(label, value, help string, set func(*applying.RollOptions, string) string) kit.Choice {
	return kit.Choice{Label: label, Detail: value, Run: func() tea.Cmd {
		var changed applying.Rollout
		question := kit.Question{Title: "Roll out", Body: kit.Paragraphs("\n" + help), Ask: label + ":"}
		prompt := kit.NewPrompt(question, value, func(string) tea.Cmd {
			r.rollout = changed
			return nil
		})
		prompt.Check = func(answer string) string {
			options := r.rollout.RollOptions
			if problem := set(&options, answer); problem != "" {
				return problem
			}
			var err error
			if changed, err = r.planned.Rollout(options); err != nil {
				return err.Error()
			}
			return ""
		}
		return kit.Open(prompt)
	}}
}

// groupWarnings names the groups whose guests would all be down at the same time.
func groupWarnings(reviewed *review.Review, rolling bool, width int) (lines []string) {
	for _, finding := range reviewed.Findings {
		if !review.IsGroupDown(finding) {
			continue
		}
		if rolling && finding.Code == review.CodeGroupDown {
			finding.Severity, finding.Message, finding.Fix = model.Note, "without the roll, "+finding.Message, ""
		}
		lines = append(lines, kit.Findings([]model.Finding{finding}, width)...)
	}
	return lines
}
