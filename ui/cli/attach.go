package cli

import (
	"time"

	"github.com/spf13/cobra"

	"pvefleet/model/journal"
	"pvefleet/model/workflow/applying"
)

func addressWaitFlag(cmd *cobra.Command, wait *time.Duration) {
	const usage = "how long after the apply to wait for addresses and cloud-init; 0 skips the wait"
	cmd.Flags().DurationVar(wait, "wait", applying.DefaultAddressWait, usage)
}

func (a *app) attachCommand() *cobra.Command {
	var (
		cancel, forceStop bool
		pause, resume     bool
		confirm           string
		addressWait       time.Duration
	)
	cmd := &cobra.Command{
		Use:   "attach",
		Short: "Follow the running apply, or show how the last one ended",
		Long: `Follow the apply that is running in this root, whoever started it, and exit with its
result. If none is running, show the result of the last one.

Ctrl-C detaches and leaves the apply running.`,
		Example: `  pvefleet attach
  pvefleet attach --cancel`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			apply, err := a.session.History().Find("")
			if err != nil {
				return err
			}
			switch {
			case !cancel && !forceStop && !pause && !resume:
			case apply.Outcome().Result != journal.Running && resume:
				a.note("No apply is running, so there is nothing to continue.")
			case apply.Outcome().Result != journal.Running:
				a.note("No apply is running, so there is nothing to stop.")
			case pause || resume:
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
	cmd.Flags().BoolVar(&cancel, "cancel", false, "cancel the apply, and wait until Terraform has saved the state")
	cmd.Flags().BoolVar(&forceStop, "force-stop", false, "kill Terraform after a typed confirmation; guests may be missing from the state")
	cmd.Flags().StringVar(&confirm, "confirm", "", "the confirmation `WORD` for --force-stop, for use in scripts")
	cmd.Flags().BoolVar(&pause, "pause", false, "pause a rolling apply before its next batch, and wait until it pauses")
	cmd.Flags().BoolVar(&resume, "continue", false, "resume a paused rolling apply")
	cmd.MarkFlagsMutuallyExclusive("cancel", "force-stop", "pause", "continue")
	addressWaitFlag(cmd, &addressWait)
	return cmd
}
