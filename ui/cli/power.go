package cli

import (
	"github.com/spf13/cobra"

	"pvefleet/model/journal"
	"pvefleet/model/workflow/operating"
)

const powerHelp = `

NAME is a name, a key, an address or a VMID, and the guest need not be managed. A guest
that is locked, or that the running apply is changing, is refused. The action runs in a
process of its own, and "history" lists it.`

const undoneHelp = `

If the next apply would undo it, you are asked whether to edit the files to match.
A script asks for that with --edit.`

func (a *app) powerCommands() []*cobra.Command {
	return []*cobra.Command{
		a.powerCommand(journal.Start, "Start guests, and wait for their addresses",
			"Starts each guest and waits until it has an address. One that is running is left alone."),
		a.powerCommand(journal.Shutdown, "Shut guests down cleanly",
			"Asks each guest to shut down, through its agent or else ACPI. One that is still running\n"+
				"after --timeout stays on, unless it is under HA, which then cuts its power."),
		a.powerCommand(journal.Reboot, "Reboot guests, which applies their pending changes",
			"Shuts each guest down, starts it again and waits for its address. The pending changes\nthat this applies are listed first."),
		a.powerCommand(journal.Stop, "Cut the power of guests",
			"Cuts each guest's power at once, and aborts a shutdown that hangs. Whatever the guest\nhas not written to disk is lost."),
	}
}

func (a *app) powerCommand(verb journal.Verb, short, long string) *cobra.Command {
	flags := actionFlags{Request: operating.NewRequest(verb)}
	cmd := &cobra.Command{
		Use: string(verb) + " NAME...", Short: short, Long: long + powerHelp,
		Example: "  pvefleet " + string(verb) + " db-01\n  pvefleet " + string(verb) + " web-01 web-02 --yes",
		Args:    cobra.MinimumNArgs(1),
		RunE:    func(cmd *cobra.Command, names []string) error { return a.runAction(cmd, names, flags) },
	}
	flags.addYes(cmd)
	if verb != journal.Reboot {
		cmd.Long += undoneHelp
		flags.addEdit(cmd)
	}
	if verb == journal.Start || verb == journal.Reboot {
		flags.addWait(cmd)
	}
	if verb == journal.Shutdown || verb == journal.Reboot {
		cmd.Flags().DurationVar(&flags.Timeout, "timeout", flags.Timeout, "how long each guest gets to shut down")
	}
	return cmd
}
