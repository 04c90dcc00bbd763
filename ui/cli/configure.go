package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/lists"
	"pvefleet/model/workflow/configuring"
)

func (a *app) configureCommand() *cobra.Command {
	var request configuring.Request
	command := &cobra.Command{
		Use:   "configure [PLAYBOOK] [-- ANSIBLE-ARGUMENTS]",
		Short: "Run an Ansible playbook on the guests",
		Long: `Wait until each guest that the playbook selects has an address and accepts SSH. Then run
ansible-playbook with a live inventory of this root's guests.

PLAYBOOK is a path relative to the root, or the name of a playbook in ansible/, playbooks/,
../ansible/ or the root itself. The default is site.yml, or the only playbook found.`,
		Example: `  pvefleet configure
  pvefleet configure workers --limit worker-04
  pvefleet configure -- --ask-become-pass --tags packages`,
		Args: func(cmd *cobra.Command, args []string) error {
			own, _ := splitAtDash(cmd, args)
			return cobra.MaximumNArgs(1)(cmd, own)
		},
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return configuring.Playbooks(a.session.Dir), cobra.ShellCompDirectiveDefault
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if request.Timeout <= 0 {
				return model.Errorf(model.ErrUsage, "--timeout takes a time above zero, such as 5m; --no-wait skips the wait")
			}
			// An empty variable in a script must not widen a run to every host.
			if cmd.Flags().Changed("limit") && strings.TrimSpace(request.Limit) == "" {
				return model.Errorf(model.ErrUsage, "--limit is empty: name the hosts, or omit it to run on all")
			}
			args, request.Arguments = splitAtDash(cmd, args)
			request.Playbook = cmp.Or(args...)
			ctx, stop := interruptible(cmd)
			defer stop()
			return a.configure(ctx, request)
		},
	}
	flags := command.Flags()
	flags.StringVarP(&request.Limit, "limit", "l", "", "run only on the hosts that match an Ansible `PATTERN`")
	flags.BoolVar(&request.Everyone, "all", false, "include unmanaged guests in the inventory")
	flags.DurationVar(&request.Timeout, "timeout", configuring.DefaultTimeout, "wait at most `D` for addresses and SSH")
	flags.BoolVar(&request.NoWait, "no-wait", false, "run immediately, on the guests that already have an address")
	return command
}

func splitAtDash(cmd *cobra.Command, args []string) (own, passedOn []string) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		return args[:dash], args[dash:]
	}
	return args, nil
}

func (a *app) configure(ctx context.Context, request configuring.Request) error {
	configurer, err := a.session.Configurer()
	if errors.Is(err, model.ErrNoCredentials) {
		if _, err = a.directory(ctx); err == nil {
			configurer, err = a.session.Configurer()
		}
	}
	if err != nil {
		return err
	}
	run, err := configurer.Prepare(ctx, request, func(step configuring.Step) { a.note("%s: %s", step.Host, step) })
	if errors.Is(err, context.Canceled) {
		return errors.New("cancelled before the playbook ran")
	} else if err != nil {
		return err
	}
	for _, why := range run.LeftOut {
		a.note("Not in the inventory: %s", why)
	}
	hosts, err := configurer.Play(ctx, run, a.In, func(line string) { a.print(cmp.Or(line, " ")) })
	if err == nil {
		a.note("%s", configuring.Summary(run.Playbook, hosts))
	}
	result := "configured"
	if err != nil {
		result = "failed"
	}
	return finishWithJSON(a, struct {
		Playbook string                   `json:"playbook"`
		Result   string                   `json:"result"`
		Hosts    []configuring.HostResult `json:"hosts"`
	}{run.Playbook, result, lists.OrEmpty(hosts)}, err)
}
