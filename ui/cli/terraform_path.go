package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"pvefleet/tfrunner"
)

func (a *app) terraformPathCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "terraform-path",
		Short:  "Print the path of Terraform or OpenTofu, downloading Terraform if neither is installed",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			path, err := tfrunner.Find(a.session.Terraform, false)
			if errors.Is(err, tfrunner.ErrNotFound) {
				a.note("Fetching Terraform %s…", tfrunner.CurrentVersion)
				path, err = tfrunner.Fetch(cmd.Context())
			}
			a.print(path)
			return err
		},
	}
}
