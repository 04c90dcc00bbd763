package cli

import (
	"github.com/spf13/cobra"

	"pvefleet/model/journal"
	"pvefleet/model/workflow/operating"
)

const powerHelp = `

NAME is a guest's name, key, resource address or VMID. Unmanaged guests work too. A guest
is refused if it is locked, or if the running apply is changing it. The action keeps running
if you close the terminal, and is listed in "pvefleet history".`

const undoneHelp = `

If the next apply would undo the action, you are asked whether to edit the files to match.
In a script, pass --edit.`

func (a *app) powerCommands() []*cobra.Command {
	return []*cobra.Command{
		a.powerCommand(journal.Start, "Start guests, and wait for their addresses",
			"Start each guest and wait until it has an address. Running guests are skipped."),
		a.powerCommand(journal.Shutdown, "Shut guests down cleanly",
			"Shut down each guest through its agent, or through ACPI. A guest that is still running after\n"+
				"--timeout stays on, unless HA manages it: HA then powers it off."),
		a.powerCommand(journal.Reboot, "Reboot guests, and apply their pending changes",
			"Shut down each guest, start it again, and wait for its address. Pending changes take effect,\nand are listed first."),
		a.powerCommand(journal.Stop, "Power off guests immediately",
			"Power off each guest immediately, and abort any hanging shutdown. Data that the guest has not\nwritten to disk is lost."),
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
	addYesFlag(cmd, &flags.yes)
	if verb != journal.Reboot {
		cmd.Long += undoneHelp
		flags.addEdit(cmd)
	}
	if verb == journal.Start || verb == journal.Reboot {
		flags.addWait(cmd)
	}
	if verb == journal.Shutdown || verb == journal.Reboot {
		cmd.Flags().DurationVar(&flags.Timeout, "timeout", flags.Timeout, "how long to wait for each guest to shut down")
	}
	return cmd
}
