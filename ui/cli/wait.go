package cli

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/workflow/watching"
)

// Proxmox delays a 401 by 3 s, which must not be reported as a timeout.
const minListTimeout = 10 * time.Second

func (a *app) waitCommand() *cobra.Command {
	timeout := positiveDuration(5 * time.Minute)
	command := &cobra.Command{
		Use:   "wait [NAME...]",
		Short: "Wait until guests have an address",
		Long: `Wait until each named guest has a usable address. Without NAME, wait for all guests in the
root, or for all running guests if there is no root.

A guest is skipped if its agent is disabled or it is declared stopped. That is an error
only if you named the guest.

On timeout, list the remaining guests with the reason and exit 4.`,
		Example: "  pvefleet wait web-03 --timeout 2m",
		RunE: func(cmd *cobra.Command, names []string) error {
			ctx, stop := interruptible(cmd)
			defer stop()
			progress, err := a.wait(ctx, names, time.Duration(timeout))
			if progress == nil {
				return err
			}
			if err == nil && len(names) > 0 {
				err = watching.NeverReporting(progress)
			}
			return errors.Join(err, a.printAddresses(progress))
		},
	}
	command.Flags().Var(&timeout, "timeout", "give up after this long, such as 90s or 10m")
	return command
}

func (a *app) wait(ctx context.Context, names []string, timeout time.Duration) ([]watching.Progress, error) {
	directory, err := a.directory(ctx)
	if err != nil {
		return nil, err
	}
	finding, stop := context.WithTimeout(ctx, max(timeout, minListTimeout))
	defer stop()
	targets, err := directory.Targets(finding, names)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, watching.ErrNoAnswerInTime
	} else if err != nil {
		return nil, err
	}
	waiter, err := a.session.Waiter()
	if err != nil {
		return nil, err
	}
	if len(targets) == 0 {
		a.note("There is no guest to wait for.")
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return waiter.Wait(ctx, targets, func(p watching.Progress) {
		switch {
		case p.Differs:
			a.note("%s answers at %s, but %s is declared", p.Label(), p.Address.IP, p.Declared.IP())
		case p.Done && !p.Ready() && len(names) == 0:
			a.note("%s is not waited for: %s", p.Label(), p.Why())
		case !p.Done:
			a.note("%s: waiting, %s", p.Label(), p.Stage())
		}
	})
}

func (a *app) printAddresses(progress []watching.Progress) error {
	type guest struct {
		VMID    *int               `json:"vmid"`
		Name    *string            `json:"name"`
		IP      *string            `json:"ip"`
		IPState model.AddressState `json:"ip_state"`
	}
	guests, rows := []guest{}, [][]string{{"NAME", "ID", "ADDRESS"}}
	for _, p := range progress {
		guests = append(guests, guest{orNull(p.VMID), orNull(p.Name), orNull(p.Address.IP), p.Address.State})
		if p.Ready() {
			rows = append(rows, []string{p.Name, strconv.Itoa(p.VMID), p.Address.IP})
		}
	}
	if a.json {
		return printJSON(a, struct {
			Guests []guest `json:"guests"`
		}{guests})
	}
	if len(rows) > 1 {
		a.printTable(rows)
	}
	return nil
}

// positiveDuration is a flag that takes a duration, or a bare number of seconds.
type positiveDuration time.Duration

func (d *positiveDuration) Set(text string) error {
	text = strings.ToLower(strings.TrimSpace(text))
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		return errors.New("write a time above zero, such as 90s or 10m")
	}
	*d = positiveDuration(duration)
	return nil
}

func (d *positiveDuration) String() string { return time.Duration(*d).String() }

func (*positiveDuration) Type() string { return "DURATION" }
