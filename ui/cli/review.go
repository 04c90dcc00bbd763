package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/review"
	"pvefleet/ui/report"
)

// reviewFlags are the flags that `plan`, `apply` and `review` share.
type reviewFlags struct {
	markdown bool
	failOn   review.Threshold
}

func (f *reviewFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.markdown, "markdown", false, "print the review as Markdown, for a pull request")
	cmd.Flags().Var(&f.failOn, "fail-on", "exit 3 if any guest has this impact or worse: restart, stop, unknown, recreate, destroy")
}

// check runs before the plan, so that wrong usage fails early.
func (f *reviewFlags) check(a *app) error {
	if f.markdown && a.json {
		return model.Errorf(model.ErrUsage, "--markdown cannot be combined with --json")
	}
	return nil
}

func (f *reviewFlags) text(r *review.Review) string {
	if f.markdown {
		return report.Markdown(r)
	}
	return report.Text(r)
}

// printReview prints a review in the chosen format, and returns its verdict.
func (a *app) printReview(r *review.Review, flags reviewFlags) error {
	if !a.json {
		a.print(flags.text(r))
	} else if err := printJSON(a, r); err != nil {
		return err
	}
	return r.Verdict(flags.failOn, a.session.Force)
}

func (a *app) reviewCommand() *cobra.Command {
	var flags reviewFlags
	var providerVersion string
	cmd := &cobra.Command{
		Use:   "review FILE",
		Short: "Show what a saved plan would do to each guest",
		Long: `Review a saved plan, as printed by "terraform show -json" or "tofu show -json". Use "-" as
FILE to read stdin. No root, Terraform or cluster is required; checks that need one are
listed as skipped. Exits 3 if there is a blocker.

Which changes restart a guest depends on the provider version. The version comes from the
lock file beside FILE or in this directory, or else from --provider-version. Otherwise the
newest version that the plan's constraint allows is assumed.`,
		Example: `  terraform show -json tfplan | pvefleet review -
  pvefleet review plan.json --markdown --fail-on recreate`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := flags.check(a); err != nil {
				return err
			}
			context := review.Context{Locked: a.lockedProviders(args[0])}
			if cmd.Flags().Changed("provider-version") {
				if context.ProviderVersion, err = review.CheckProviderVersion(providerVersion); err != nil {
					return err
				}
			}
			plan, err := a.readPlan(args[0])
			if err != nil {
				return err
			}
			return a.printReview(review.Of(plan, context), flags)
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVar(&providerVersion, "provider-version", "", "the Proxmox provider `VERSION` of the plan, if there is no lock file")
	return cmd
}

// lockedProviders reads the lock file beside a plan, and then that of the root.
func (a *app) lockedProviders(planFile string) []model.Provider {
	return append(config.LockedProviders(filepath.Dir(a.argumentPath(planFile))), config.LockedProviders(a.session.Dir)...)
}

func (a *app) readPlan(name string) (plan *review.Plan, err error) {
	switch {
	case name != "-":
		plan, err = a.readPlanFile(name)
	case a.canAsk():
		return nil, model.Errorf(model.ErrUsage, "stdin is a terminal: pipe `terraform show -json tfplan` into it, or name a file")
	default:
		name = "stdin"
		plan, err = review.Parse(a.In)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot review %s: %w", name, err)
	}
	return plan, nil
}

// argumentPath resolves a relative name against the -C directory first, then the working directory. Stdin counts as in the -C directory.
func (a *app) argumentPath(name string) string {
	if inRoot := filepath.Join(a.session.Dir, name); !filepath.IsAbs(name) {
		if _, err := os.Stat(inRoot); err == nil || name == "-" {
			return inRoot
		}
	}
	return name
}

// openArgument opens a file that the user named. Its error does not repeat the name.
func (a *app) openArgument(name string) (*os.File, error) {
	file, err := os.Open(a.argumentPath(name))
	return file, errors.Unwrap(err)
}

func (a *app) readPlanFile(name string) (*review.Plan, error) {
	file, err := a.openArgument(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	switch info, err := file.Stat(); {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("it is a directory. Name the file that `terraform show -json` wrote, or run `pvefleet plan` there")
	case info.Size() > int64(review.MaxPlanSize):
		return nil, review.ErrTooLarge
	}
	return review.Parse(file)
}
