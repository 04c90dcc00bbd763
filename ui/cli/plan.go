package cli

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"pvefleet/model/workflow/applying"
	"pvefleet/tfrunner"
)

// planFlags are the flags that `plan` and `apply` share.
type planFlags struct {
	reviewFlags
	options applying.PlanOptions
}

func (f *planFlags) register(cmd *cobra.Command) {
	f.reviewFlags.register(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.options.Destroy, "destroy", false, "destroy everything that the root manages, or only the targets")
	flags.StringArrayVar(&f.options.Replace, "replace", nil, "recreate the guest `NAME`; repeatable")
	flags.StringArrayVar(&f.options.Targets, "target", nil,
		"plan only this guest `NAME` or resource address, and its dependencies; repeatable")
	flags.BoolVar(&f.options.RefreshOnly, "refresh-only", false, "only update the state to match the cluster")
	flags.BoolVar(&f.options.SkipRefresh, "skip-refresh", false, "skip the state refresh, for when a hung guest agent stalls it")
}

func (a *app) planCommand() *cobra.Command {
	var flags planFlags
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Plan, and show what would happen to each guest",
		Long: `Run terraform init if needed, plan, check the plan against the cluster, and show the review.

Exits 3 if there is a blocker, and 1 if the plan fails.`,
		Example: `  pvefleet plan
  pvefleet plan --replace web-01
  pvefleet plan --markdown --fail-on recreate`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := flags.check(a); err != nil {
				return err
			}
			ctx, stop := interruptible(cmd)
			defer stop()
			planned, err := a.plan(ctx, flags.options)
			if err != nil {
				return err
			}
			return a.printReview(planned.Review, flags.reviewFlags)
		},
	}
	flags.register(cmd)
	return cmd
}

var errPlanCancelled = errors.New("cancelled, and nothing was changed")

// plan plans with progress on stderr, and offers to fetch Terraform if there is none.
func (a *app) plan(ctx context.Context, options applying.PlanOptions) (*applying.Planned, error) {
	report, stop := a.planReporter()
	defer stop()
	planned, err := a.session.Planner().Plan(ctx, options, report)
	if download := tfrunner.DownloadFor(err); errors.Is(err, tfrunner.ErrNotFound) && a.canAsk() && a.agrees(ctx, download.Offer()) {
		if _, err = download.Fetch(ctx); err == nil {
			planned, err = a.session.Planner().Plan(ctx, options, report)
		}
	}
	if ctx.Err() != nil {
		return nil, errPlanCancelled
	}
	return planned, err
}

// stallNotice is how long a refresh can stall before the resource that it waits for is printed.
const stallNotice = 20 * time.Second

func (a *app) planReporter() (report func(applying.PlanProgress), stop func() bool) {
	var (
		mu   sync.Mutex
		last applying.PlanProgress
	)
	stalled := time.AfterFunc(stallNotice, func() {
		mu.Lock()
		defer mu.Unlock()
		if len(last.Waiting) > 0 {
			a.note("Still refreshing %s. If a guest's agent is not responding, plan with --skip-refresh.", last.Waiting[0])
		}
	})
	return func(progress applying.PlanProgress) {
		mu.Lock()
		defer mu.Unlock()
		if progress.Stage != last.Stage && progress.Stage != applying.Reviewing {
			a.note("%s…", progress.Stage)
		}
		if progress.DebugLog != last.DebugLog {
			a.note("%s", progress.DebugLog)
		}
		last = progress
		stalled.Reset(stallNotice)
	}, stalled.Stop
}
