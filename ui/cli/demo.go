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
		Short: "Open the console on a simulated cluster",
		Long: `Starts a simulated cluster on this machine, applies a small fleet to it with real
Terraform and a stand-in for the provider, and opens the console there. It needs
no network, touches none of your files, and removes everything when you quit.`,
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
	cmd.Flags().BoolVar(&realProvider, "real-provider", false, "let Terraform install the real provider in place of the stand-in")
	return cmd
}

func (a *app) demo(cmd *cobra.Command, guests int, realProvider bool) (err error) {
	if err := a.needTerminal(); err != nil {
		return err
	}
	// The signals stay caught to the end, so that none can cut the cleaning up short.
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
		return errors.New("interrupted; nothing of the demo is left")
	}
	if err != nil {
		return err
	}
	// The flags that name a root, a cluster or a backend would lead out of the simulation.
	own := a.session.Options
	s := session.New(session.Options{Dir: d.Root, Terraform: terraform, Parallelism: own.Parallelism, Force: own.Force, ReadOnly: own.ReadOnly})
	return a.runConsole(cmd, s, ui.Options{Badge: d.Badge(), First: kit.TextPager("Welcome to the pvefleet demo", d.Welcome())})
}
