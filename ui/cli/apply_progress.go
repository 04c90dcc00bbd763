package cli

import (
	"fmt"
	"strings"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/applying"
	"pvefleet/ui/report"
)

// progressPrinter prints a line each time a step changes.
type progressPrinter struct {
	*app
	trails               map[int]string
	surprised            map[int]bool
	backups              backupPrinter
	batch                model.Batch
	unwatched            int
	cancelling, debugLog bool
}

func (p *progressPrinter) print(progress applying.Progress) {
	if progress.DebugLog != "" && !p.debugLog {
		p.debugLog = true
		p.note("%s", progress.DebugLog)
	}
	if progress.Settled {
		return
	}
	if progress.Restore == nil {
		p.backups.print(p.app, progress)
	}
	for i, step := range progress.Steps {
		// A restore's step ends with the words that it began with.
		repeats := progress.Restore != nil && step.State != applying.Running && p.trails[i] != ""
		if trail := step.Trail(); step.State != applying.Pending && trail != p.trails[i] && !repeats {
			p.trails[i] = trail
			p.note("%s: %s", step.Label(), trail)
		}
	}
	p.printBatch(progress)
	for _, reason := range progress.Unwatched[p.unwatched:] {
		p.note("%s", report.Unwatched(reason))
	}
	p.unwatched = len(progress.Unwatched)
	for _, surprise := range progress.Surprises {
		if !p.surprised[surprise.VMID] {
			p.surprised[surprise.VMID] = true
			p.note("Surprise: %s", report.Surprise(surprise))
		}
	}
	if progress.StateHeld {
		p.printHeldState(progress.Apply)
	}
	if progress.Cancelling && !p.cancelling {
		p.cancelling = true
		p.printCancelling(progress)
	}
}

func (p *progressPrinter) printCancelling(progress applying.Progress) {
	if progress.OnlyBackups() {
		p.note("Cancelling: the running backups are stopped, and nothing else starts.")
		return
	}
	p.note("Cancelling: nothing new starts, and the state is saved once the running steps end.")
	for _, step := range progress.In(applying.Running) {
		p.note("  still running: %s", step.Label())
	}
}

// printHeldState is the last resort for an unsaved state. It is not masked, because a masked state could not be pushed.
func (p *progressPrinter) printHeldState(apply journal.Apply) {
	err := apply.TakeState(func(state []byte) error {
		_, err := fmt.Fprintf(p.Err, "\n%s\n\n%s\n", report.HeldStateWarning, state)
		return err
	})
	if err != nil {
		p.note("The state could not be printed, and is still held in memory: %v", err)
	}
}

func surprisesText(progress applying.Progress) (text string) {
	for _, surprise := range progress.Surprises {
		text += "Surprise: " + report.Surprise(surprise) + "\n"
	}
	if text == "" {
		return ""
	}
	return "\n" + text + report.AfterSurprise(progress.Complete) + "\n"
}

// resultText lists the result of each step, and what the apply left behind.
func resultText(progress applying.Progress) string {
	var text strings.Builder
	took := model.ShortDuration(progress.Ended.Sub(progress.Apply.Started))
	fmt.Fprintf(&text, "\nResult: %s after %s (%s)\n", resultWord(progress.Apply, progress.Result), took, progress.Tally())
	for _, state := range []applying.StepState{applying.Done, applying.Failed, applying.Unfinished, applying.Running, applying.Pending} {
		for _, step := range progress.In(state) {
			if step.Guest || progress.Result != journal.Applied {
				fmt.Fprintf(&text, "  %-*s  %s: %s\n", stateWidth(progress), state, step.Label(), step.Trail())
			}
		}
	}
	text.WriteString(backupsText(progress) + surprisesText(progress))
	if len(progress.Findings) > 0 {
		text.WriteString("\n" + findingsText(progress.Findings))
	}
	return text.String()
}

func stateWidth(progress applying.Progress) int {
	if progress.Result == journal.Applied {
		return 0
	}
	return len(applying.Pending)
}

// resultWord returns the result in terms that fit the kind of run.
func resultWord(run journal.Apply, result journal.Result) string {
	if run.BackupOnly() && result == journal.Applied {
		return "backed up"
	}
	if run.IsAction() {
		return report.ActionResult(result)
	}
	if run.IsRestore() && result == journal.Applied {
		return string(restored)
	}
	return string(result)
}
