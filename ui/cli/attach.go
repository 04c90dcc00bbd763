package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/review"
	"pvefleet/model/workflow/applying"
	"pvefleet/ui/report"
)

func addressWaitFlag(cmd *cobra.Command, wait *time.Duration) {
	const usage = "how long after the apply to wait for addresses and cloud-init; 0 does not wait"
	cmd.Flags().DurationVar(wait, "wait", applying.DefaultAddressWait, usage)
}

func (a *app) attachCommand() *cobra.Command {
	var (
		cancel, forceStop bool
		pause, goOn       bool
		confirm           string
		addressWait       time.Duration
	)
	cmd := &cobra.Command{
		Use:   "attach",
		Short: "Follow the running or last apply, and exit with its result",
		Long: `Follows the apply that is running in this root, whoever started it, or tells how the
last one ended. Ctrl-C ends only the following.`,
		Example: `  pvefleet attach
  pvefleet attach --cancel`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			apply, err := a.session.History().Find("")
			if err != nil {
				return err
			}
			switch {
			case !cancel && !forceStop && !pause && !goOn:
			case apply.Outcome().Result != journal.Running && goOn:
				a.note("No apply is running, so there is nothing to continue.")
			case apply.Outcome().Result != journal.Running:
				a.note("No apply is running, so there is nothing to stop.")
			case pause || goOn:
				err = a.session.Recovery().PauseRoll(apply, pause)
			case cancel:
				err = a.session.Recovery().Cancel(apply)
			default:
				if err = a.confirmRisk(cmd, applying.ForceStopRisk, applying.ForceStopWord, confirm); err == nil {
					err = a.session.Recovery().ForceStop(apply)
				}
			}
			if err != nil {
				return err
			}
			if pause && apply.Outcome().Result == journal.Running {
				return a.untilPaused(cmd.Context(), apply, addressWait)
			}
			a.note("Apply %s, started by %s: %s", apply.ID, apply.User, apply.Summary)
			return a.follow(cmd.Context(), apply, addressWait, nil)
		},
	}
	cmd.Flags().BoolVar(&cancel, "cancel", false, "interrupt Terraform once, and wait until it has saved the state")
	cmd.Flags().BoolVar(&forceStop, "force-stop", false, "kill Terraform, after a typed confirmation; guests may be left outside the state")
	cmd.Flags().StringVar(&confirm, "confirm", "", "the `WORD` that --force-stop asks for, where there is no terminal")
	cmd.Flags().BoolVar(&pause, "pause", false, "hold a roll before its next batch, and wait until it is held")
	cmd.Flags().BoolVar(&goOn, "continue", false, "let a paused roll go on")
	cmd.MarkFlagsMutuallyExclusive("cancel", "force-stop", "pause", "continue")
	addressWaitFlag(cmd, &addressWait)
	return cmd
}

// follow prints an apply's progress and result. With interrupts, Ctrl-C cancels the apply.
// Any other signal ends this process as usual, which the apply does not notice.
func (a *app) follow(ctx context.Context, apply journal.Apply, addressWait time.Duration, interrupts chan os.Signal) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var ended, backingUp atomic.Bool
	owned := interrupts != nil
	if !owned {
		interrupts = make(chan os.Signal, 1)
		signal.Notify(interrupts, os.Interrupt)
	}
	go func() {
		for range interrupts {
			switch {
			case !owned || ended.Load() && apply.Outcome().Result == journal.Applied:
				stop()
			case apply.Asked(journal.Cancel) && backingUp.Load():
				a.note("Already cancelled. The backups are being stopped.")
			case apply.Asked(journal.Cancel):
				a.note("Already cancelled. Terraform is finishing what is running, so that the state is saved.\nTo kill it instead, run `pvefleet attach --force-stop` in another terminal.")
			default:
				if err := a.session.Recovery().Cancel(apply); err != nil {
					a.note("The apply could not be cancelled: %v", err)
				}
			}
		}
	}()
	follower, printer := a.session.Follower(), progressPrinter{app: a, trails: map[int]string{}, surprised: map[int]bool{}}
	follower.AddressWait = addressWait
	progress, err := follower.Follow(ctx, apply, func(progress applying.Progress) {
		ended.Store(progress.Result != journal.Running)
		backingUp.Store(progress.OnlyBackups())
		printer.print(progress)
	})
	if err != nil && !errors.Is(err, context.Canceled) {
		return err
	}
	if progress.Restore != nil {
		return a.endRestore(progress)
	}
	if progress.Result != journal.Running {
		a.print(accountText(progress))
	}
	if a.json {
		return errors.Join(progress.Err(), printJSON(a, newApplyDocument(progress, progress.Err())))
	}
	return progress.Err()
}

// progressPrinter writes a line whenever a step moves on.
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
		if trail := step.Trail(); step.State != applying.Pending && trail != p.trails[i] {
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

// printHeldState is the last resort, and the one output that is not masked: a masked state could not be pushed.
func (p *progressPrinter) printHeldState(apply journal.Apply) {
	err := apply.TakeState(func(state []byte) error {
		_, err := fmt.Fprintf(p.Err, "\n%s\n\n%s\n", report.HeldStateWarning, state)
		return err
	})
	if err != nil {
		p.note("The state could not be printed, and is still held in memory: %v", err)
	}
}

// surprisesText has a line for each surprise.
func surprisesText(progress applying.Progress) (text string) {
	for _, surprise := range progress.Surprises {
		text += "Surprise: " + report.Surprise(surprise) + "\n"
	}
	if text == "" {
		return ""
	}
	return "\n" + text + report.AfterSurprise(progress.Complete) + "\n"
}

// accountText tells what became of each step, and what is left behind.
func accountText(progress applying.Progress) string {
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

// applyDocument is the review that was applied, with the result.
type applyDocument struct {
	review.Review
	Result    journal.Result   `json:"result"`
	ID        *string          `json:"id"`
	Error     *string          `json:"error"`
	Steps     []stepDocument   `json:"steps"`
	Backups   []madeBackup     `json:"backups"`
	Surprises []model.Surprise `json:"surprises"`
	// Watched is false when a surprise could have gone unnoticed. The finding not-watched says why.
	Watched bool          `json:"watched"`
	Roll    *rollDocument `json:"roll"`
}

type stepDocument struct {
	Address string             `json:"address"`
	Name    string             `json:"name"`
	State   applying.StepState `json:"state"`
	IP      *string            `json:"ip"`
	// CloudInit is null for a guest that was not followed that far.
	CloudInit *model.CloudInitState `json:"cloud_init"`
}

func newApplyDocument(progress applying.Progress, err error) applyDocument {
	document := applyDocument{Review: *progress.Review, Result: progress.Result, ID: orNull(progress.Apply.ID), Steps: []stepDocument{}}
	document.Findings = orEmpty(slices.Concat(document.Findings, progress.Findings))
	document.Surprises, document.Watched = orEmpty(progress.Surprises), progress.Apply.Steps != "" && len(progress.Unwatched) == 0
	document.Backups = madeBackups(progress)
	document.Roll = newRollDocument(progress)
	if err != nil {
		document.Error = new(err.Error())
	}
	for _, step := range progress.Steps {
		ip := orNull(cmp.Or(step.Health.IP, step.Seen.Address.IP))
		document.Steps = append(document.Steps, stepDocument{step.Address, step.Name, step.State, ip, orNull(step.CloudInit.State)})
	}
	return document
}
