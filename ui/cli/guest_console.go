package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/workflow/console"
	"pvefleet/tfrunner/host"
	"pvefleet/ui/internal/terminal"
)

func (a *app) consoleCommand() *cobra.Command {
	var web bool
	command := &cobra.Command{
		Use:   "console NAME",
		Short: "Open a guest's console in this terminal",
		Long: `Connect this terminal to a VM's serial port or a container's console, through Proxmox.
This works even if the guest has no network. Press ` + terminal.EscapeKey + ` to leave.

It requires the VM.Console privilege, and is not allowed with --read-only. If the console
cannot be opened, you get the reason and a link to the guest in the web interface.`,
		Example: "  pvefleet console web-01\n  pvefleet console web-01 --web",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !web && a.session.ReadOnly {
				return console.ErrReadOnly
			}
			ctx, stop := interruptible(cmd)
			defer stop()
			member, err := a.findGuest(ctx, args[0])
			if err != nil {
				return err
			}
			opener, err := a.session.Consoles()
			if err != nil {
				return err
			}
			if web {
				return a.printWebLink(opener, member)
			}
			return a.attachConsole(ctx, opener, member)
		},
	}
	command.Flags().BoolVar(&web, "web", false, "only print the link to the guest in the web interface")
	return command
}

func (a *app) printWebLink(opener console.Opener, member model.Member) error {
	link, err := opener.Link(member)
	if err != nil {
		return err
	}
	if !a.json {
		a.print(link)
		return nil
	}
	return printJSON(a, struct {
		Name string `json:"name"`
		VMID int    `json:"vmid"`
		URL  string `json:"url"`
	}{member.Name(), member.VMID(), link})
}

func (a *app) attachConsole(ctx context.Context, opener console.Opener, member model.Member) error {
	if a.json || !a.canAsk() {
		if err := opener.Check(ctx, member); err != nil {
			return err
		}
		link, _ := opener.Link(member)
		usage := model.Errorf(model.ErrUsage, "a guest's console needs a terminal, and has no JSON output. In a script, use `pvefleet ssh`")
		return &console.Unavailable{Cause: usage, Link: link}
	}
	stream, err := opener.Open(ctx, member)
	if err != nil {
		return err
	}
	if stopGuard, err := host.RestoreTerminalOnCrash(); err == nil {
		defer stopGuard()
	}
	switch err := terminal.Attach(member.Name(), stream, a.In.(*os.File), a.Out); {
	case err == nil:
		a.note("Left the console of %s. This does not log you out.", member.Name())
	case errors.Is(err, terminal.ErrClosed):
		a.note("The console of %s was closed: the guest has stopped or moved, or its shell has ended.", member.Name())
	default:
		return fmt.Errorf("the console of %s has ended: %w", member.Name(), err)
	}
	return nil
}
