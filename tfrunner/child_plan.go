package tfrunner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"

	"pvefleet/model"
)

var initAdvice = regexp.MustCompile(`(terraform|tofu)\s+init|Required plugins are not installed`)

// needsInit reports whether Terraform's error tells the user to run init.
func needsInit(err error) bool {
	failure, failed := errors.AsType[*model.TerraformError](err)
	return failed && slices.ContainsFunc(failure.Diagnostics, func(d model.Diagnostic) bool {
		return initAdvice.MatchString(d.Summary) || initAdvice.MatchString(d.Detail)
	})
}

// plan runs init only when it is known to be needed, or Terraform reports that it is.
func (c *child) plan(ctx context.Context, answer *reply) error {
	// PlanJSON and ShowPlanFile would each run "terraform version" first, and the latter would decode the plan.
	for _, name := range []string{"TF_CLI_ARGS_plan", "TF_CLI_ARGS_show"} {
		if err := os.Setenv(name, strings.TrimSpace(os.Getenv(name)+" -json")); err != nil {
			return err
		}
	}
	var err error
	if !c.InitFirst {
		err = c.savePlan(ctx)
	}
	if c.InitFirst || needsInit(err) {
		if err := c.initialize(ctx); err != nil {
			return err
		}
		err = c.savePlan(ctx)
	}
	planFile, readErr := os.ReadFile(c.planPath())
	if readErr != nil {
		return cmp.Or(err, readErr)
	}
	if isRemoteRun(planFile) {
		return &model.TerraformError{Command: filepath.Base(c.CLI) + " plan", Diagnostics: []model.Diagnostic{{
			Summary: "The plan was made remotely", Detail: "The saved file contains only the id of the remote run. Nothing was applied.",
		}}}
	}
	document, showErr := c.show(ctx)
	if showErr == nil {
		answer.PlanFile, answer.Output = planFile, document
	}
	return cmp.Or(err, showErr)
}

// isRemoteRun recognises what the cloud backend saves in place of a plan under remote execution.
// Such a run continues after this process exits, so an unexpected restart or data loss could not stop it.
func isRemoteRun(planFile []byte) bool {
	var bookmark struct {
		Format int `json:"remote_plan_format"`
	}
	return json.Unmarshal(planFile, &bookmark) == nil && bookmark.Format > 0
}

// initialize never migrates, reconfigures or upgrades: those are the user's decisions.
func (c *child) initialize(ctx context.Context) error {
	c.stream.emit(model.Event{Kind: model.EventInitializing, Message: "Initializing"})
	return c.run(taskInit, func(tf *tfexec.Terraform) error {
		tf.SetStdout(c.stream)
		return tf.Init(ctx)
	})
}

func (c *child) savePlan(ctx context.Context) error {
	c.stream.emit(model.Event{Kind: model.EventPlanning, Message: "Planning"})
	options := []tfexec.PlanOption{
		tfexec.Out(c.planPath()), tfexec.Parallelism(c.Parallelism), tfexec.Destroy(c.Plan.Destroy),
		tfexec.Refresh(!c.Plan.SkipRefresh), tfexec.RefreshOnly(c.Plan.RefreshOnly),
	}
	for _, file := range c.VarFiles {
		options = append(options, tfexec.VarFile(file))
	}
	for _, address := range c.Plan.Replace {
		options = append(options, tfexec.Replace(address))
	}
	for _, address := range c.Plan.Targets {
		options = append(options, tfexec.Target(address))
	}
	return c.run(taskPlan, func(tf *tfexec.Terraform) error {
		tf.SetStdout(c.stream)
		_, err := tf.Plan(ctx, options...)
		return err
	})
}

func (c *child) show(ctx context.Context) (output []byte, err error) {
	err = c.run(taskShow, func(tf *tfexec.Terraform) error {
		text, err := tf.ShowPlanFileRaw(ctx, c.planPath())
		output = []byte(text)
		return err
	})
	return output, err
}
