package cli

import (
	"errors"
	"os/exec"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/tfrunner/host"
)

func (a *app) sshCommand() *cobra.Command {
	var user string
	command := &cobra.Command{
		Use:   "ssh NAME [-- COMMAND...]",
		Short: "Open a shell on a guest",
		Long: `Connect to a guest's live address with your ssh client and its configuration. The user is
the cloud-init user, or root in a container.

Exits with the status of ssh.`,
		Example: "  pvefleet ssh web-01\n  pvefleet ssh web-01 -- uptime",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if a.json {
				return model.Errorf(model.ErrUsage, "ssh has no JSON output: `pvefleet wait %s --json` prints the address", args[0])
			}
			ctx, stop := interruptible(cmd)
			defer stop()
			directory, err := a.directory(ctx)
			if err != nil {
				return err
			}
			login, err := directory.Login(ctx, args[0], user)
			if err != nil {
				return err
			}
			if login.Assumed {
				a.note("%s does not report an address. Using %s from its settings.", args[0], login.IP)
			}
			ssh, err := host.SSH(login.User, login.IP, args[1:]...)
			if err != nil {
				return err
			}
			stop()
			ssh.Stdin, ssh.Stdout, ssh.Stderr = a.In, a.Out, a.Err
			err = ssh.Run()
			if exit, ended := errors.AsType[*exec.ExitError](err); ended && exit.Exited() {
				return silentExit(exit.ExitCode())
			}
			return err
		},
	}
	command.Flags().StringVarP(&user, "user", "l", "", "log in as `USER`")
	return command
}
