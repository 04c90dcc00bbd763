package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/workflow/watching"
)

type inventoryFlags struct {
	list, managed bool
	host, format  string
}

func (a *app) inventoryCommand() *cobra.Command {
	var flags inventoryFlags
	command := &cobra.Command{
		Use:   "inventory",
		Short: "Print the guests as an Ansible inventory or an ssh config",
		Long: `Print every guest that has an address, in the groups tag_TAG, node_NODE, kind_vm, kind_lxc
and managed.

To use it as a dynamic inventory in Ansible, save this as an executable file:

  #!/bin/sh
  exec pvefleet -C /path/to/root inventory "$@"`,
		Example: "  pvefleet inventory --format yaml > hosts.yml\n  pvefleet inventory --managed --format ssh > ~/.ssh/fleet.conf",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.inventory(cmd, flags) },
	}
	command.Flags().BoolVar(&flags.list, "list", false, "for Ansible: print all hosts and groups as JSON")
	command.Flags().StringVar(&flags.host, "host", "", "for Ansible: print the variables of the host `NAME` as JSON")
	command.Flags().StringVar(&flags.format, "format", "json", "the `FORMAT`: json, yaml or ssh")
	command.Flags().BoolVar(&flags.managed, "managed", false, "include only the guests that this root manages")
	a.addAllRootsFlag(command)
	command.MarkFlagsMutuallyExclusive("list", "host", "format")
	return command
}

func (a *app) inventory(cmd *cobra.Command, flags inventoryFlags) error {
	if !slices.Contains([]string{"json", "yaml", "ssh"}, flags.format) {
		return model.Errorf(model.ErrUsage, "--format takes json, yaml or ssh, not %q", flags.format)
	}
	if a.json && flags.format != "json" {
		return model.Errorf(model.ErrUsage, "--json cannot be combined with --format %s", flags.format)
	}
	if a.session.AllRoots {
		return a.inventoryOfAll(cmd, flags)
	}
	inventory, err := a.readInventory(cmd, flags.managed)
	if err != nil {
		return err
	}
	return a.printInventory(cmd, inventory, flags)
}

func (a *app) printInventory(cmd *cobra.Command, inventory watching.Inventory, flags inventoryFlags) (err error) {
	if cmd.Flags().Changed("host") {
		return a.printHost(inventory, flags.host)
	}
	// Ansible shows anything on stderr as an error.
	if !flags.list {
		for _, reason := range inventory.Skipped {
			a.note("Left out: %s", reason)
		}
	}
	// An inventory contains only plain names and addresses, and must be exact, so it is not masked.
	text := inventory.SSHConfig()
	switch flags.format {
	case "json":
		return writeJSON(a, inventory, nil)
	case "yaml":
		if text, err = inventory.YAML(); err != nil {
			return fmt.Errorf("encoding the inventory: %w", err)
		}
	}
	_, err = fmt.Fprint(a.Out, text)
	return err
}

func (a *app) readInventory(cmd *cobra.Command, managed bool) (watching.Inventory, error) {
	overview, err := a.scanCluster(cmd)
	if err != nil {
		return watching.Inventory{}, err
	}
	if managed && !overview.Written.HasRoot {
		noRoot := model.Errorf(model.ErrUsage, "--managed needs a Terraform root, and %s is not one: name it with -C", a.session.Dir)
		return watching.Inventory{}, cmp.Or(overview.Written.RootErr, noRoot)
	}
	return overview.Inventory(managed), nil
}

// printHost prints an empty object for an unknown host, as Ansible's protocol requires.
func (a *app) printHost(inventory watching.Inventory, name string) error {
	if host, found := inventory.Host(name); found {
		return writeJSON(a, host.HostVars, nil)
	}
	return printJSON(a, struct{}{})
}

func (a *app) inventoryOfAll(cmd *cobra.Command, flags inventoryFlags) error {
	ctx, stop := interruptible(cmd)
	defer stop()
	opened, err := a.session.OpenRoots()
	if err != nil {
		return err
	}
	parts, notes, err := scanAllRoots(ctx, opened)
	if err != nil {
		return err
	}
	a.note("%s", strings.Join(notes, "\n"))
	return cmp.Or(a.printInventory(cmd, watching.InventoryOfAll(parts, flags.managed), flags), incomplete(failedRoots(parts)))
}
