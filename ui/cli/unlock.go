package cli

import (
	"github.com/spf13/cobra"

	"pvefleet/model/workflow/applying"
)

func (a *app) unlockCommand() *cobra.Command {
	var confirm string
	cmd := &cobra.Command{
		Use:   "unlock LOCK_ID",
		Short: "Remove a stale state lock",
		Long: `Run "terraform force-unlock" after you type a confirmation. To find the lock's ID, holder
and age, run "pvefleet plan".

The lock on a local state cannot be removed. It is released when its process exits.`,
		Example: `  pvefleet unlock 3f2a9c1e-7b64-4d0a-9e15-c8d2f6a1b074`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.confirmRisk(cmd, applying.UnlockRisk, applying.UnlockWord, confirm); err != nil {
				return err
			}
			if err := a.session.Recovery().Unlock(cmd.Context(), args[0]); err != nil {
				return err
			}
			return a.printDone("unlocked", "The state is unlocked. Plan again, and check for guests that the interrupted run did not record.")
		},
	}
	cmd.Flags().StringVar(&confirm, "confirm", "", "the confirmation `WORD`, for use in scripts")
	return cmd
}
