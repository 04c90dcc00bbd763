package cli

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

// manualCommand is hidden because only packaging uses it.
func manualCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "manual DIR",
		Short:  "Write the man pages and shell completions",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			root, pages := cmd.Root(), filepath.Join(args[0], "man1")
			if err := os.MkdirAll(pages, 0o755); err != nil {
				return err
			}
			root.DisableAutoGenTag = true
			return errors.Join(
				doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "pvefleet", Manual: "pvefleet manual"}, pages),
				root.GenBashCompletionFileV2(filepath.Join(args[0], "pvefleet.bash"), true),
				root.GenZshCompletionFile(filepath.Join(args[0], "pvefleet.zsh")),
				root.GenFishCompletionFile(filepath.Join(args[0], "pvefleet.fish"), true),
			)
		},
	}
}
