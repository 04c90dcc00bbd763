package cli

import (
	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/workflow/applying"
)

// confirmRisk has a word typed. A script gives it with --confirm; --yes and --force never stand in for it.
func (a *app) confirmRisk(cmd *cobra.Command, risk, word, given string) error {
	switch {
	case a.session.ReadOnly:
		return applying.ErrReadOnly
	case given == word:
		return nil
	case given != "" || !a.canAsk():
		return model.Errorf(model.ErrRefused, "%s\nTo go on, run this on a terminal, or give --confirm %s", risk, word)
	}
	ctx, stop := interruptible(cmd)
	defer stop()
	a.note("%s", risk)
	return a.askTyped(ctx, "Type "+word+" to go on:", word)
}

// printDone reports the one thing that a command did.
func (a *app) printDone(result, message string) error {
	a.print(message)
	if !a.json {
		return nil
	}
	return printJSON(a, map[string]string{"result": result})
}

func (a *app) unlockCommand() *cobra.Command {
	var confirm string
	cmd := &cobra.Command{
		Use:   "unlock LOCK_ID",
		Short: "Remove a state lock that a dead run left",
		Long: `Runs "terraform force-unlock" after a typed confirmation. A plan that meets a lock
prints its id, who holds it and since when. A local state's lock ends with the
process that holds it, and cannot be removed.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.confirmRisk(cmd, applying.UnlockRisk, applying.UnlockWord, confirm); err != nil {
				return err
			}
			if err := a.session.Recovery().Unlock(cmd.Context(), args[0]); err != nil {
				return err
			}
			return a.printDone("unlocked", "The state is unlocked. Plan again, and look for guests that the dead run left outside the state.")
		},
	}
	cmd.Flags().StringVar(&confirm, "confirm", "", "the `WORD` that is asked for, where there is no terminal")
	return cmd
}

func (a *app) recoverCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "recover",
		Short: "Push the errored.tfstate that a failed apply left",
		Long: `When Terraform cannot save the state, it writes errored.tfstate, and no apply may run
until that is pushed. This pushes it, and then moves it out of the root. Terraform
refuses the push if the backend's state is newer or unrelated, and the file stays.
After a full disk, it pushes the copy that pvefleet saved elsewhere.`,
		Args: cobra.NoArgs,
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
