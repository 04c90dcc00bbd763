package apply

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/lists"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/applying"
	"pvefleet/ui/kit"
	"pvefleet/ui/report"
)

const (
	barWidth = 16
	// surprisesShown leaves room for the steps on a small screen.
	surprisesShown = 4
)

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// ResultCell returns the sign, word and style of a result.
func ResultCell(result journal.Result) kit.Cell {
	switch result {
	case journal.Applied:
		return kit.Cell{Text: "✓ Applied", Style: kit.Good}
	case journal.Running:
		return kit.Cell{Text: "Applying", Style: kit.Accent}
	case journal.Cancelled:
		return kit.Cell{Text: "■ Cancelled", Style: kit.Caution}
	case journal.Refused:
		return kit.Cell{Text: "✗ Refused", Style: kit.Caution}
	}
	return kit.Cell{Text: "✗ Failed", Style: kit.Danger}
}

// outcomeCell is ResultCell, except that it distinguishes a surprise from a plain cancel.
func outcomeCell(outcome journal.Outcome) kit.Cell {
	if outcome.Surprised {
		return kit.Cell{Text: "✗ Surprise", Style: kit.Danger}
	}
	return ResultCell(outcome.Result)
}

func (p *progressScreen) View(width, height int) string {
	above := append([]string{p.heading(width)}, p.statusLines(width)...)
	room := height - len(above)
	if p.progress.OnlyBackups() {
		return strings.Join(above, "\n") + "\n" + p.scroller.View(p.backupLines(width, room), room)
	}
	if p.progress.Restore != nil {
		return strings.Join(above, "\n") + "\n" + p.scroller.View(p.restoreLines(width), room)
	}
	steps := p.orderedSteps(room)
	// The order is: failed steps, leftovers, causes, other steps.
	failedCount := 0
	for !p.running() && failedCount < len(steps) && urgency(steps[failedCount]) == 0 {
		failedCount++
	}
	rows := p.rows(steps, width)
	findings := kit.Findings(leftoversFirst(p.progress.Findings), width)
	if len(findings) > 0 {
		findings = append([]string{""}, findings...)
	}
	findings = append(findings, p.finishedBackupLines(width)...)
	lines := append(slices.Concat(rows...), findings...)
	if failedCount > 0 && len(lines) > room {
		lines = slices.Concat(slices.Concat(rows[:failedCount]...), findings, []string{""}, slices.Concat(rows[failedCount:]...))
	}
	return strings.Join(above, "\n") + "\n" + p.scroller.View(lines, room)
}

func leftoversFirst(findings []model.Finding) []model.Finding {
	left := lists.Keep(findings, applying.IsLeftover)
	return append(left, slices.DeleteFunc(slices.Clone(findings), applying.IsLeftover)...)
}

func (p *progressScreen) heading(width int) string {
	progress, result, aside := p.progress, RunCell(p.progress.Apply, p.progress.Outcome), ""
	switch {
	case progress.StateHeld:
		result = kit.Cell{Text: "✗ State not saved", Style: kit.Danger}
	case p.running() && p.cancelling() && progress.OnlyBackups():
		result, aside = kit.Cell{Text: "Cancelling", Style: kit.Caution}, "safe to quit"
	case p.running() && progress.OnlyBackups():
		result.Text, aside = "Backing up", "safe to quit: it keeps running"
	case p.running() && p.cancelling():
		result, aside = kit.Cell{Text: "Cancelling", Style: kit.Caution}, "safe to quit: it saves the state"
	case p.running():
		aside = "safe to quit: it keeps running"
	case !progress.Settled:
		aside = "waiting for addresses"
		if slices.ContainsFunc(progress.Steps, func(s applying.Step) bool { return s.CloudInit.State == model.CloudInitRunning }) {
			aside = "waiting for cloud-init"
		}
	}
	done, total := progress.Count(applying.Done), len(progress.Steps)
	fraction := float64(done) / float64(max(total, 1))
	if progress.OnlyBackups() {
		done, total, fraction = len(progress.Made()), len(progress.Backups), backupFraction(progress.Backups)
	}
	elapsed := cmp.Or(progress.Ended, p.now()).Sub(progress.Apply.Started)
	position := fmt.Sprintf("%d/%d", done, total)
	if p.running() {
		position = cmp.Or(applying.DescribeBatch(progress.Batch), position)
	}
	left := fmt.Sprintf(" %s  %s  %s   %s", result.Style.Of(result.Text), kit.Bar(fraction, barWidth), position, minutesSeconds(elapsed))
	if progress.Rolling() && kit.Width(left+aside) >= width-1 {
		aside = "safe to quit"
	}
	return kit.Spread(left, kit.Dim.Of(aside+" "), width)
}

func (p *progressScreen) statusLines(width int) []string {
	progress := p.progress
	lines := []string{kit.Fit(kit.Dim.Of(" "+redact.Printable(applying.Provenance(progress.Apply))), width)}
	warn := func(style kit.Style, text string) { lines = append(lines, style.Lines(kit.Paragraphs(text)(width))...) }
	say := func(text string) { lines = append(lines, kit.Paragraphs(text)(width)...) }
	if progress.DebugLog != "" {
		say(progress.DebugLog)
	}
	for _, surprise := range progress.Surprises[:min(len(progress.Surprises), surprisesShown)] {
		warn(kit.Danger, "Surprise: "+report.Surprise(surprise))
	}
	if more := len(progress.Surprises) - surprisesShown; more > 0 {
		warn(kit.Danger, fmt.Sprintf("And %d more. Press o for the log.", more))
	}
	if len(progress.Surprises) > 0 {
		say(report.AfterSurprise(progress.Complete))
	}
	// After the apply, a finding reports this.
	if p.running() && len(progress.Unwatched) > 0 {
		warn(kit.Caution, report.Unwatched(progress.Unwatched[0]))
	}
	switch {
	case progress.StateHeld:
		warn(kit.Danger, report.HeldStateAdvice)
	case progress.OnlyBackups():
		say(p.backupStatus())
	case p.pauseStatus() != "":
		say(p.pauseStatus())
	case p.running() && p.cancelling():
		say(fmt.Sprintf("Nothing new starts. Waiting for the %d still running, however long it takes.", progress.Count(applying.Running)))
	case p.running() && slices.ContainsFunc(progress.Steps, failedWithoutError):
		say("Terraform reports its errors when the apply ends. Press c to end it sooner.")
	case progress.Result == journal.Refused:
		say(progress.Err().Error())
	case !p.running() && progress.Result != journal.Applied:
		say(progress.Tally())
	}
	return append(lines, "")
}

func failedWithoutError(step applying.Step) bool {
	return step.State == applying.Failed && step.Failure == ""
}

// orderedSteps keeps the review's order while all steps fit and none has failed, so that rows do not move.
func (p *progressScreen) orderedSteps(room int) []*applying.Step {
	steps := make([]*applying.Step, len(p.progress.Steps))
	for i := range steps {
		steps[i] = &p.progress.Steps[i]
	}
	if len(steps) > room || !p.running() && p.progress.Result != journal.Applied {
		slices.SortStableFunc(steps, func(a, b *applying.Step) int { return cmp.Compare(urgency(a), urgency(b)) })
	}
	return steps
}

func urgency(step *applying.Step) int {
	switch {
	case step.State == applying.Failed || step.State == applying.Unfinished:
		return 0
	case step.State == applying.Running || step.Awaited:
		return 1
	case step.State == applying.Pending:
		return 2
	}
	return 3
}

// rows returns the lines of each step.
func (p *progressScreen) rows(steps []*applying.Step, width int) [][]string {
	now, guestWidth := p.now(), 0
	for _, step := range steps {
		if step.Guest {
			guestWidth = min(max(guestWidth, kit.Width(step.Label())), width/3)
		}
	}
	rows := make([][]string, len(steps))
	for i, step := range steps {
		label, trail, elapsed := redact.Printable(step.Label()), redact.Printable(step.Trail()), ""
		if !step.Started.IsZero() {
			elapsed = minutesSeconds(step.Elapsed(now))
		}
		if step.State == applying.Pending && !p.running() {
			trail = string(step.State) + " (" + trail + ")"
		} else if step.State == applying.Pending && p.progress.Rolling() && step.Health.State == "" {
			trail += ", waiting for its turn"
		}
		if step.Guest {
			label = kit.Strong.Of(kit.Fit(label, guestWidth))
		} else {
			label = kit.Dim.Of(kit.Fit(label, min(kit.Width(label), width/2)))
		}
		rows[i] = timedRow(" "+stepSign(step, now)+" "+label+"  ", trail, elapsed, width)
	}
	return rows
}

// timedRow wraps a text between a label and the elapsed time.
func timedRow(label, text, elapsed string, width int) []string {
	const clockWidth = 7
	margin := kit.Width(label)
	lines := wrapTrail(text, max(width-margin-clockWidth, 12))
	if len(lines) == 0 {
		lines = []string{""}
	}
	for i, line := range lines {
		lines[i], label = label+line, strings.Repeat(" ", margin)
	}
	lines[0] = kit.Spread(lines[0], kit.Dim.Of(elapsed+" "), width)
	return lines
}

// wrapTrail breaks a trail before an arrow where it can, so that each stage stays in one piece.
func wrapTrail(trail string, width int) (lines []string) {
	for i, stage := range strings.Split(trail, " → ") {
		if i > 0 {
			stage = "→ " + stage
		}
		if last := len(lines) - 1; last >= 0 && kit.Width(lines[last]+" "+stage) <= width {
			lines[last] += " " + stage
		} else {
			lines = append(lines, kit.WrapWords(stage, width)...)
		}
	}
	return lines
}

func stepSign(step *applying.Step, now time.Time) string {
	switch {
	case step.State == applying.Running || step.Awaited:
		return spinnerAt(now)
	case step.State == applying.Done:
		return kit.Good.Of("✓")
	case step.State == applying.Failed:
		return kit.Danger.Of("✗")
	case step.State == applying.Unfinished:
		return kit.Caution.Of("!")
	}
	return kit.Dim.Of("·")
}

func spinnerAt(now time.Time) string {
	return kit.Accent.Of(string(spinner[now.UnixMilli()/spinEvery.Milliseconds()%int64(len(spinner))]))
}

func minutesSeconds(elapsed time.Duration) string {
	seconds := max(int(elapsed.Seconds()), 0)
	return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
}
