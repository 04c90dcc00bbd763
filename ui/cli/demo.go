package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/tfrunner"
	"pvefleet/ui"
	"pvefleet/ui/demo"
	"pvefleet/ui/kit"
	"pvefleet/ui/session"
)

func (a *app) demoCommand() *cobra.Command {
	var guests int
	var realProvider bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Try the console on a simulated cluster",
		Long: `Start a simulated cluster on this machine, apply a small fleet to it, and open the console.
Terraform is real; the provider is a stand-in.

The demo needs no network, does not touch your files, and is deleted when you quit.`,
		Example: `  pvefleet demo
  pvefleet demo --guests 5000`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if guests < 0 || guests > demo.MaxGuests {
				return model.Errorf(model.ErrUsage, "--guests takes a number from 0 to %d, not %d", demo.MaxGuests, guests)
			}
			return a.demo(cmd, guests, realProvider)
		},
	}
	cmd.Flags().IntVar(&guests, "guests", 0, "add `N` unmanaged guests")
	cmd.Flags().BoolVar(&realProvider, "real-provider", false, "install and use the real provider instead of the stand-in")
	return cmd
}

func (a *app) demo(cmd *cobra.Command, guests int, realProvider bool) (err error) {
	if err := a.needTerminal(); err != nil {
		return err
	}
	// Signals stay caught until the end, so that none interrupts the cleanup.
	ctx, stop := interruptible(cmd)
	defer stop()
	terraform, err := tfrunner.Find(a.session.Terraform, false)
	if errors.Is(err, tfrunner.ErrNotFound) && a.agrees(ctx, tfrunner.FetchOffer()) {
		terraform, err = tfrunner.Fetch(ctx)
	}
	if err != nil {
		return err
	}
	a.note("Starting a simulated cluster, and applying a small fleet to it…")
	d, err := demo.Open(ctx, terraform, guests, realProvider)
	if err == nil {
		defer func() { err = errors.Join(err, d.Close()) }()
	}
	if ctx.Err() != nil {
		return errors.New("interrupted, and the demo was deleted")
	}
	if err != nil {
		return err
	}
	// Drop the flags that name a root, a cluster or a backend: they would point outside the simulation.
	s := session.New(session.Options{
		Dir: d.Root, Terraform: terraform, Parallelism: a.session.Parallelism, Force: a.session.Force, ReadOnly: a.session.ReadOnly,
	})
	return a.runConsole(cmd, s, ui.Options{Badge: d.Badge(), First: kit.TextPager("Welcome to the pvefleet demo", d.Welcome())})
}
