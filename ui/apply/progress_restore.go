package apply

import (
	"slices"

	"pvefleet/model/journal"
	"pvefleet/model/redact"
	"pvefleet/ui/kit"
	"pvefleet/ui/report"
)

// restoreTitleWidth fits the longest step title.
const restoreTitleWidth = len("Shut down")

// restoreLines shows the steps of a restore in their order, then how it ended, what is left to do, and its last plan.
func (p *progressScreen) restoreLines(width int) (lines []string) {
	progress, now := p.progress, p.now()
	for i := range progress.Steps {
		step, elapsed := &progress.Steps[i], ""
		if !step.Started.IsZero() {
			elapsed = minutesSeconds(step.Elapsed(now))
		}
		text := " " + stepSign(step, now) + " " + kit.Strong.Of(kit.Fit(step.Name, restoreTitleWidth)) + "  " + redact.Printable(step.Trail())
		wrapped := kit.Wrap(text, width-len(" 00:00 "), restoreTitleWidth+len(" x  "))
		lines = append(append(lines, kit.Spread(wrapped[0], kit.Dim.Of(elapsed+" "), width)), wrapped[1:]...)
	}
	if progress.Result == journal.Applied {
		lines = append(lines, kit.Paragraphs("\n"+report.Restored(*progress.Restore))(width)...)
	}
	if findings := kit.Findings(progress.Findings, width); len(findings) > 0 {
		lines = slices.Concat(lines, []string{""}, findings)
	}
	if lines = append(lines, p.finishedBackupLines(width)...); progress.Restore.Plan != nil {
		lines = append(lines, kit.Paragraphs("\n"+report.Text(progress.Review))(width)...)
	}
	return lines
}
