package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/applying"
)

// batchesListed is the most batches that are listed before a rolling apply.
const batchesListed = 8

// rollFlags holds the flags for a rolling apply.
type rollFlags struct {
	applying.RollOptions
	given, startOver bool
}

func (f *rollFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVar(&f.Size, "rolling", 0, "take at most `N` guests down at a time, and wait for them to come back")
	flags.Lookup("rolling").NoOptDefVal = "1"
	flags.StringVar(&f.Check, "check", "", "with --rolling, a shell `COMMAND` that must succeed for $PVEFLEET_NAME at $PVEFLEET_IP")
	flags.BoolVar(&f.startOver, "start-over", false, "with --rolling, start over instead of resuming a stopped rolling apply")
}

// strayNumber catches "--rolling 2", where the number is parsed as an argument.
func strayNumber(cmd *cobra.Command, args []string) error {
	for _, arg := range args {
		if _, err := strconv.Atoi(arg); err == nil && cmd.Flags().Changed("rolling") {
			return model.Errorf(model.ErrUsage, "write the number with an equals sign: --rolling=%s", arg)
		}
	}
	return nil
}

// checkRollFlags validates the rolling flags and fills in their defaults, before the plan starts.
func (f *applyFlags) checkRollFlags(cmd *cobra.Command) error {
	roll, changed := &f.roll, cmd.Flags().Changed
	roll.given, roll.Wait = changed("rolling"), applying.DefaultRollWait
	if changed("wait") {
		roll.Wait = f.addressWait
	}
	problem := ""
	switch {
	case !roll.given && (changed("check") || roll.startOver):
		problem = "--check and --start-over need --rolling"
	case !roll.given:
		roll.Size, roll.Wait = 1, cmp.Or(max(roll.Wait, 0), applying.DefaultRollWait)
	case roll.Size < 1:
		problem = fmt.Sprintf("--rolling takes a number of 1 or more, not %d", roll.Size)
	case roll.Wait <= 0:
		problem = "a rolling apply must wait for its guests: set --wait to a time such as 5m"
	case changed("check") && strings.TrimSpace(roll.Check) == "":
		problem = "--check needs a command"
	case f.options.Destroy || f.options.RefreshOnly:
		problem = "--rolling cannot be combined with --destroy or --refresh-only"
	}
	if problem != "" {
		return model.Errorf(model.ErrUsage, "%s", problem)
	}
	f.options.Resume = roll.given && !roll.startOver
	return nil
}

// rollOption returns zero or one option. With --yes it requires --rolling.
func (a *app) rollOption(planned *applying.Planned, flags applyFlags) ([]promptOption, error) {
	if flags.yes && !flags.roll.given {
		return nil, nil
	}
	rollout, err := planned.Rollout(flags.roll.RollOptions)
	switch {
	case err != nil && flags.roll.given:
		return nil, err
	case err != nil && planned.TakesAGroupDown():
		a.note("\n%s.", err)
		return nil, nil
	case err != nil || !flags.roll.given && !rollout.Helps():
		return nil, nil
	}
	if _, checked := planned.ResumedSize(); checked && rollout.Check == "" {
		rollout.Notes = append(rollout.Notes, applying.CheckNotStored("pass --check again"))
	}
	return []promptOption{{
		key: "r", label: "Roll out", detail: rollout.Summary(), on: flags.roll.given || rollout.Advised,
		notes:     batchOrder(rollout.Batches) + findingsText(rollout.Notes),
		configure: func(applier *applying.Applier) { applier.Roll = rollout.RollOptions },
	}}, nil
}

func batchOrder(batches [][]string) string {
	var parts []string
	for _, names := range batches[:min(len(batches), batchesListed)] {
		parts = append(parts, strings.Join(names, " + "))
	}
	if more := len(batches) - batchesListed; more > 0 {
		parts = append(parts, fmt.Sprintf("%d more", more))
	}
	if parts == nil {
		return ""
	}
	return "Order: " + strings.Join(parts, ", then ") + "\n"
}

// printBatch prints a line when the current batch changes.
func (p *progressPrinter) printBatch(progress applying.Progress) {
	if progress.Batch == p.batch {
		return
	}
	p.batch = progress.Batch
	if p.note("Roll: %s", applying.DescribeBatch(p.batch)); p.batch.Paused {
		p.note("To continue, run `pvefleet attach --continue`.")
	}
}

// untilPaused waits until the rolling apply pauses. If it ends first, its result is printed.
func (a *app) untilPaused(ctx context.Context, apply journal.Apply, addressWait time.Duration) error {
	a.note("The rolling apply pauses before its next batch.")
	following, stop := context.WithCancel(ctx)
	defer stop()
	progress, _ := a.session.Follower().Follow(following, apply, func(progress applying.Progress) {
		if progress.Batch.Paused || progress.Result != journal.Running {
			stop()
		}
	})
	switch {
	case progress.Result != journal.Running || !progress.Batch.Paused:
		return a.follow(ctx, apply, addressWait, nil)
	case a.json:
		return printJSON(a, newApplyDocument(progress, nil))
	}
	(&progressPrinter{app: a}).printBatch(progress)
	return nil
}
