package cli

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/workflow/editing"
)

func (a *app) adoptCommand() *cobra.Command {
	var options editing.ScriptOptions
	var request editing.AdoptRequest
	cmd := &cobra.Command{
		Use:   "adopt VMID... [FIELD=VALUE...]",
		Short: "Import existing guests into Terraform",
		Long: `Add an entry for each guest from its live configuration, add an import block to imports.tf,
and show what the first apply will do. FIELD=VALUE applies to every guest.

Several guests are adopted in one edit, all or none. A guest is refused if its entry cannot
describe all of its disks and network devices.

Terraform cannot import which template a guest was cloned from, so a clone block would
recreate the guest. Such attributes are added to ignore_changes, unless you pass --keep=false.`,
		Example: `  pvefleet adopt 500 --dry-run
  pvefleet adopt 503 --name mail-01
  pvefleet adopt 500 501 502 tags+=legacy`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			vmids, rest, err := leadingVMIDs(args)
			if err == nil {
				request.Fields, err = parseAssignments(rest, nil, false)
			}
			if err != nil {
				return err
			}
			if options.NeedsConfigs = len(vmids) > 1; len(vmids) == 1 {
				options.Inspect = vmids[0]
			}
			return a.runEdit(cmd, options, func(editor editing.Editor) (*editing.Proposal, error) {
				proposal, err := editor.AdoptMany(vmids, request)
				// Released scripts adopt one guest without --keep. If it cannot be kept, they still get a warning, not a refusal.
				if err == nil && proposal.Blocked() && len(vmids) == 1 && !cmd.Flags().Changed("keep") {
					request.Keep = false
					if warned, err := editor.AdoptMany(vmids, request); err == nil && !warned.Blocked() {
						return warned, nil
					}
				}
				return proposal, err
			})
		},
	}
	cmd.Flags().StringVar(&request.Name, "name", "", "rename the guest to `NAME`; for a single guest only")
	cmd.Flags().StringVar(&request.Collection, "into", "", "`NAME` of the map or list to add to")
	cmd.Flags().BoolVar(&request.Keep, "keep", true, "add attributes that would recreate the guest to ignore_changes")
	addDryRun(cmd, &options)
	return cmd
}

// leadingVMIDs reads the arguments before the first FIELD=VALUE. One argument may list several, as a script's output does.
func leadingVMIDs(args []string) (vmids []int, rest []string, err error) {
	for rest = args; len(rest) > 0 && (len(vmids) == 0 || !strings.Contains(rest[0], "=")); rest = rest[1:] {
		for _, word := range strings.Fields(strings.ReplaceAll(rest[0], ",", " ")) {
			vmid, err := strconv.Atoi(word)
			if err != nil || vmid <= 0 {
				return nil, nil, model.Errorf(model.ErrUsage, "%q is not a VMID: pvefleet status shows each guest's number", word)
			}
			vmids = append(vmids, vmid)
		}
	}
	return vmids, rest, nil
}
