package cli

import (
	"github.com/spf13/cobra"
)

func (a *app) recoverCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "recover",
		Short: "Push the errored.tfstate left by a failed apply",
		Long: `Push errored.tfstate to the backend, then move the file out of the root. Terraform writes
this file when it cannot save the state, and no apply can run until it is pushed. If the
disk was full, the copy that pvefleet saved elsewhere is pushed instead.

If the backend's state is newer or unrelated, Terraform rejects the push and the file stays.`,
		Example: `  pvefleet recover`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			recovery := a.session.Recovery()
			if !recovery.HasUnsavedState() {
				return a.printDone("none", "There is no errored.tfstate, so there is nothing to recover.")
			}
			kept, err := recovery.PushUnsavedState(cmd.Context())
			if err != nil {
				return err
			}
			return a.printDone("pushed", "The state is pushed. Its file has moved to "+kept)
		},
	}
}
