package cli

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/tfrunner/host"
	"pvefleet/ui"
	"pvefleet/ui/session"
)

// needTerminal refuses to draw screens into a pipe or a file.
func (a *app) needTerminal() error {
	out, isFile := a.Out.(*os.File)
	if a.json || !a.canAsk() || !isFile || !term.IsTerminal(out.Fd()) {
		return model.Errorf(model.ErrUsage,
			"the console needs a terminal. In a script, use `pvefleet list` for the declared guests and `pvefleet status` for the live ones")
	}
	return nil
}

func (a *app) runConsole(cmd *cobra.Command, s *session.Session, options ui.Options) error {
	if err := a.needTerminal(); err != nil {
		return err
	}
	// Bubble Tea handles the other signals, and leaves Ctrl-C to a program that it runs, such as ssh.
	ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	if stopGuard, err := host.RestoreTerminalOnCrash(); err == nil {
		defer stopGuard()
	}
	return ui.Run(ctx, s, options)
}

func (a *app) openConsole(cmd *cobra.Command, _ []string) error {
	return a.runConsole(cmd, a.session, ui.Options{OfferChoice: true, LeftApplying: func(dir string) {
		a.note("The apply in %s is still running. To follow it, run in that directory: pvefleet attach", dir)
	}})
}
