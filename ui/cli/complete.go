package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pvefleet/model/redact"
)

// guestFlags are the flags that take a guest's name.
var guestFlags = []string{"like", "replace", "target", "allow-loss", "limit"}

// addCompletions completes guest names in arguments and flags.
func (a *app) addCompletions(root *cobra.Command) {
	for _, command := range root.Commands() {
		for _, flag := range guestFlags {
			if command.Flags().Lookup(flag) != nil {
				_ = command.RegisterFlagCompletionFunc(flag, a.completeGuest)
			}
		}
		usage := strings.Fields(command.Use)
		if len(usage) < 2 || command.Name() == "add" || !strings.Contains(usage[1], "NAME") && usage[1] != "OLD" {
			continue
		}
		repeats := strings.ContainsAny(usage[1], ".…")
		command.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 && !repeats {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return a.completeGuest(cmd, args, typed)
		}
	}
	_ = root.MarkPersistentFlagDirname("chdir")
}

// completeGuest reads the files only, so that the tab key never waits for the cluster.
func (a *app) completeGuest(_ *cobra.Command, args []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	if root, err := a.session.LoadRoot(); err == nil {
		for _, guest := range root.Guests() {
			if name := redact.Printable(guest.Name); name != "" && strings.HasPrefix(name, typed) && !slices.Contains(args, name) {
				names = append(names, name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
