package playbook

import (
	"fmt"
	"maps"
	"slices"

	"pvefleet/model"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/configuring"
	"pvefleet/ui/kit"
)

func (s *screen) View(width, height int) string {
	lines := []string{""}
	if s.result == nil {
		lines = append(lines, s.waitLines()...)
	} else {
		lines = append(lines, s.resultLines(width)...)
	}
	return kit.Title("Configure with "+s.playbook) + "\n" + s.scroller.View(lines, height-1)
}

func (s *screen) waitLines() []string {
	if len(s.steps) == 0 {
		return []string{" Finding the playbook's hosts…"}
	}
	var waiting, ready []hostLine
	for _, host := range slices.Sorted(maps.Keys(s.steps)) {
		if step := s.steps[host]; step.Waiting != "" {
			waiting = append(waiting, hostLine{kit.Caution.Of("…"), host, step.String()})
		} else {
			ready = append(ready, hostLine{kit.Good.Of("✓"), host, step.String()})
		}
	}
	summary := fmt.Sprintf(" %d of %s ready", len(ready), model.Count(len(s.steps), "host"))
	return append([]string{summary, ""}, aligned(append(waiting, ready...))...)
}

func (s *screen) resultLines(width int) []string {
	lines := []string{" " + kit.Good.Of("✓") + " " + redact.Printable(configuring.Summary(s.playbook, s.result.hosts))}
	if s.result.err != nil {
		lines = kit.Message(model.Blocker, s.result.err.Error(), width)
	}
	for _, why := range s.leftOut {
		lines = append(lines, kit.Message(model.Note, "Not in the inventory: "+why, width)...)
	}
	hosts := make([]hostLine, len(s.result.hosts))
	for i, host := range s.result.hosts {
		switch {
		case host.Unreachable:
			hosts[i] = hostLine{kit.Danger.Of("✗"), host.Name, "unreachable"}
		case host.Failed:
			hosts[i] = hostLine{kit.Danger.Of("✗"), host.Name, "failed"}
		default:
			hosts[i] = hostLine{kit.Good.Of("✓"), host.Name, model.Count(host.Changed, "change")}
		}
	}
	return slices.Concat(lines, []string{""}, aligned(hosts))
}

type hostLine struct{ sign, host, text string }

func aligned(hosts []hostLine) []string {
	widest := kit.Widest(hosts, func(line hostLine) string { return line.host })
	lines := make([]string, len(hosts))
	for i, line := range hosts {
		lines[i] = " " + line.sign + " " + kit.Fit(redact.Printable(line.host), widest) + "  " + redact.Printable(line.text)
	}
	return lines
}
