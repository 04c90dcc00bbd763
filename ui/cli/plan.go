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
	flags.BoolVar(&f.options.Destroy, "destroy", false, "plan to destroy everything that the root manages, or the targets")
	flags.StringArrayVar(&f.options.Replace, "replace", nil, "recreate the guest `NAME`; repeatable")
	flags.StringArrayVar(&f.options.Targets, "target", nil, "plan only the guest `NAME` or a resource address, and what it needs; repeatable")
	flags.BoolVar(&f.options.RefreshOnly, "refresh-only", false, "only bring the state up to date with the cluster")
	flags.BoolVar(&f.options.SkipRefresh, "skip-refresh", false, "trust the state, when a dead guest agent would stall the refresh")
}

func (a *app) planCommand() *cobra.Command {
	var flags planFlags
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Plan, and say what would happen to each guest",
		Long: `Runs init when it is needed, plans, checks the plan against the cluster and prints
the review. A blocker gives exit status 3, and a plan that fails gives 1.`,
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

func (a *app) agrees(ctx context.Context, question string) bool {
	answer, _ := a.ask(ctx, question+" [y/N]")
	return isYes(answer)
}

// stallNotice is how long a refresh may be silent before the resource that holds it up is named.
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
			a.note("Still refreshing %s. If a guest's agent is dead, --skip-refresh plans without it.", last.Waiting[0])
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

func (a *app) terraformPathCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "terraform-path",
		Short:  "Print the path of Terraform or OpenTofu, and fetch Terraform unasked if there is none",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			path, err := tfrunner.Find(a.session.Terraform, false)
			if errors.Is(err, tfrunner.ErrNotFound) {
				a.note("Fetching Terraform %s…", tfrunner.CurrentVersion)
				path, err = tfrunner.Fetch(cmd.Context())
			}
			a.print(path)
			return err
		},
	}
}
