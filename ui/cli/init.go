package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/lists"
	"pvefleet/model/paths"
	"pvefleet/model/workflow/starting"
	"pvefleet/tfrunner/starter"
	"pvefleet/ui/setup"
)

func (a *app) initCommand() *cobra.Command {
	var yes, insecure bool
	flagged := map[string]*string{}
	command := &cobra.Command{
		Use:   "init DIR",
		Short: "Create a Terraform root",
		Long: `Create a root of plain, commented Terraform that also works without pvefleet, and print
the pveum commands for a least-privilege token. Existing files are never overwritten.

You are prompted for the settings, with choices read from the cluster. Pass --yes to use
the flags and defaults instead.

To reach the cluster, set PROXMOX_VE_API_TOKEN, and PROXMOX_VE_ENDPOINT or --endpoint. A
token from the environment is not saved. A token that you type is saved to a private file
that git ignores.`,
		Example: `  pvefleet init cloud
  pvefleet init desktops --starter windows --template 105 --yes
  pvefleet init k8s --starter kubernetes --virtual-address 10.0.0.50/24 --yes`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			answers := map[string]string{}
			for key, value := range flagged {
				if *value != "" {
					answers[key] = *value
				}
			}
			if cmd.Flags().Changed(starting.InsecureKey) {
				answers[starting.InsecureKey] = map[bool]string{true: "yes", false: "no"}[insecure]
			}
			ctx, stop := interruptible(cmd)
			defer stop()
			return a.writeRoot(ctx, args[0], answers, yes)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.BoolVarP(&yes, "yes", "y", false, "use the flags and defaults without prompting")
	for _, topic := range starting.Topics() {
		switch topic.Key {
		case starting.EndpointKey, starting.TokenKey:
			// --endpoint is a global flag. A token has no flag, because it would show in the process list.
		case starting.InsecureKey:
			flags.BoolVar(&insecure, topic.Key, false, topic.Help)
		default:
			flagged[topic.Key] = flags.String(topic.Key, "", topic.Help)
		}
	}
	return command
}

func (a *app) writeRoot(ctx context.Context, named string, answers map[string]string, yes bool) error {
	switch {
	case a.session.ReadOnly:
		return model.Errorf(model.ErrRefused, "init writes files, which --read-only forbids")
	case !yes && a.needTerminal() != nil:
		return model.Errorf(model.ErrUsage, "init needs a terminal for its prompts: pass --yes to use the flags and defaults")
	}
	dir := paths.In(a.session.Dir, named)
	if err := starter.CheckRoom(dir, answers[starting.StarterKey]); err != nil {
		return err
	}
	var read starting.ReadCluster
	if !a.session.Offline {
		read = func(connection model.Connection) (*model.Survey, error) {
			return a.session.SurveyNewCluster(ctx, connection)
		}
	}
	interview := a.session.Interview(dir, answers)
	var err error
	if yes {
		interview, err = interview.Unattended(read)
	} else {
		interview, err = setup.Run(ctx, setup.Terminal{In: a.In, Out: a.Out, Redactor: a.session.Redactor}, interview, read)
		if errors.Is(err, model.ErrRefused) && !interview.Outcome().HasCredentials() {
			a.print(tokenAdvice(interview))
		}
	}
	if err != nil {
		return err
	}
	outcome := interview.Outcome()
	a.session.Redactor.Add(outcome.Blueprint.Token)
	if err := errors.Join(outcome.Problem(), ctx.Err()); err != nil {
		return err
	}
	if err := starter.Write(dir, outcome.Blueprint); err != nil {
		return err
	}
	if a.json {
		return printJSON(a, struct {
			Dir           string          `json:"dir"`
			Starter       string          `json:"starter"`
			TokenCommands string          `json:"token_commands"`
			Findings      []model.Finding `json:"findings"`
		}{dir, outcome.Blueprint.Starter, interview.TokenCommands(), lists.OrEmpty(outcome.Findings)})
	}
	a.print(welcome(dir, interview, outcome))
	return nil
}

func tokenAdvice(interview starting.Interview) string {
	commands := strings.ReplaceAll(interview.TokenCommands(), "\n", "\n  ")
	return "To create a least-privilege token, run as root on a node:\n  " + commands
}

// welcome lists what was written and the next steps.
func welcome(dir string, interview starting.Interview, outcome starting.Outcome) string {
	blueprint := outcome.Blueprint
	parts := []string{fmt.Sprintf("Wrote the %s starter to %s. Its settings and guests are in terraform.tfvars.", blueprint.Starter, dir)}
	if blueprint.Token != "" {
		parts[0] += "\nThe token is in secrets.auto.tfvars, which only you can read and git ignores."
	}
	parts = append(parts, tokenAdvice(interview))
	if len(outcome.Findings) > 0 {
		parts = append(parts, strings.TrimSuffix(findingsText(outcome.Findings), "\n"))
	}
	var steps []string
	if !outcome.HasCredentials() {
		steps = append(steps, "export PROXMOX_VE_API_TOKEN='terraform@pve!fleet=SECRET'")
	}
	if blueprint.S3 != nil {
		steps = append(steps, "export AWS_ACCESS_KEY_ID=... AWS_SECRET_ACCESS_KEY=...")
	}
	steps = append(steps, "pvefleet doctor")
	if len(blueprint.VMs) == 0 {
		steps = append(steps, "pvefleet add web-01 ip_address=dhcp")
	}
	steps = append(steps, "pvefleet apply", map[string]string{
		starting.Cloud: "pvefleet", starting.Windows: "pvefleet wait --json", starting.Kubernetes: "pvefleet configure",
	}[blueprint.Starter])
	return strings.Join(append(parts, "Then, in that directory:\n  "+strings.Join(steps, "\n  ")), "\n\n")
}
