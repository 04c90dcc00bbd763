package tfrunner

import (
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/hashicorp/terraform-exec/tfexec"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/redact"
)

const (
	pollInterval = 50 * time.Millisecond
	// turnFile is locked by the child whose turn it is to run Terraform.
	turnFile = "terraform.lock"
)

// ServeChild does a child's job and exits, if this process is one. Call it first in main.
func ServeChild() {
	if len(os.Args) != 2 || os.Args[1] != childFlag && os.Args[1] != supervisorFlag {
		return
	}
	// No signal is passed on: at shutdown Terraform gets its own, and a second would make it
	// drop the state. They are caught rather than ignored, which Terraform would inherit.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT)
	var work job
	if err := gob.NewDecoder(os.Stdin).Decode(&work); err != nil {
		fmt.Fprintln(os.Stderr, os.Args[1], "is for pvefleet's own use")
		os.Exit(2)
	}
	events, second := inherit(3), inherit(4)
	claim := &journal.Claim{Apply: journal.Apply{ID: work.ApplyID, Folder: work.Folder}, Log: events, RootLock: second}
	c := &child{job: work, stream: &stream{out: events, redactor: redact.New(work.Secrets...)}}
	switch work.Task {
	case taskSupervise:
		supervisor(work.runner(), claim, work.Brief)
	case taskApply:
		newApplyChild(c, claim).serve()
	default:
		answer := c.answer()
		events.Close()
		// Nobody may be listening any more, and then nobody needs the reply.
		_ = gob.NewEncoder(second).Encode(answer)
	}
	// The claim's locks are held up to here. The root is free before the apply is seen to end.
	claim.Close()
	os.Exit(0)
}

// inherit takes a file from the parent and keeps it from Terraform and the providers.
func inherit(descriptor int) *os.File {
	syscall.CloseOnExec(descriptor)
	return os.NewFile(uintptr(descriptor), "inherited")
}

// child is the detached process's side of a job.
type child struct {
	job
	stream *stream
	// debugPipe is where Terraform writes its debug log, if one is kept.
	debugPipe string
}

// whenParentLetsGo waits until the parent closes this process's input, or dies.
func whenParentLetsGo(then func()) {
	_, _ = io.Copy(io.Discard, os.Stdin)
	then()
}

// answer runs a job that is only worth finishing while the parent waits.
func (c *child) answer() (answer reply) {
	ctx, interrupt := context.WithCancel(context.Background())
	defer interrupt()
	go whenParentLetsGo(interrupt)
	var err error
	switch c.Task {
	case taskPull:
		answer.Output, err = c.pull(ctx)
	case taskWorkspaces:
		answer.Output, err = c.listWorkspaces(ctx)
	default:
		err = c.inTurn(ctx, func() error { return c.perform(ctx, &answer) })
	}
	answer.Failure = c.failure(string(c.Task), err)
	return answer
}

func (c *child) perform(ctx context.Context, answer *reply) (err error) {
	switch c.Task {
	case taskPlan:
		return c.plan(ctx, answer)
	case taskShow:
		if err := os.WriteFile(c.planPath(), c.PlanFile, 0o600); err != nil {
			return err
		}
		answer.Output, err = c.show(ctx)
		return err
	case taskPush:
		// Half a push is worse than one that nobody waits for.
		return c.push(context.WithoutCancel(ctx))
	case taskSelect:
		return c.run(taskSelect, func(tf *tfexec.Terraform) error { return tf.WorkspaceSelect(ctx, c.Argument) })
	case taskUnlock:
		return c.run(taskUnlock, func(tf *tfexec.Terraform) error { return tf.ForceUnlock(ctx, c.Argument) })
	}
	return fmt.Errorf("unknown task %q: restart pvefleet, which has been replaced while it ran", c.Task)
}

// inTurn runs work once this root's earlier commands have ended, so that they never
// meet at the state lock, and lends it a private directory for the plan file.
func (c *child) inTurn(ctx context.Context, work func() error) error {
	turn := flock.New(c.Folder.Path(turnFile))
	defer turn.Close()
	if free, _ := turn.TryLock(); !free {
		c.stream.emit(model.Event{Kind: model.EventWaiting, Message: "Waiting for an earlier Terraform command in this root to end"})
		if _, err := turn.TryLockContext(ctx, pollInterval); err != nil {
			return err
		}
	}
	c.removeScratch()
	defer c.removeScratch()
	if _, err := c.Folder.Sub("scratch"); err != nil {
		return err
	}
	if c.DebugLog != "" {
		c.debugPipe = c.Folder.Path("scratch", "debug")
		finish, err := keepDebugLog(c.debugPipe, c.DebugLog, c.stream.redactor)
		if err != nil {
			return fmt.Errorf("keeping the debug log: %w", err)
		}
		defer finish()
		c.stream.emit(model.Event{Kind: model.EventDebugLog, Message: "Debug log: " + c.DebugLog})
	}
	return work()
}

func (c *child) removeScratch() { _ = os.RemoveAll(c.Folder.Path("scratch")) }

func (c *child) planPath() string { return c.Folder.Path("scratch", "tfplan") }

// terraform returns a new instance each time, as an instance keeps the writer of its last command.
func (c *child) terraform() (*tfexec.Terraform, error) {
	tf, err := tfexec.NewTerraform(c.Dir, c.CLI)
	if err != nil {
		return nil, err
	}
	// By default Terraform is killed a minute after an interrupt, which a clone can outlast.
	return tf, tf.SetWaitDelay(0)
}

// run runs one command, and turns its failure into a *model.TerraformError.
func (c *child) run(name task, command func(*tfexec.Terraform) error) error {
	defer addArguments(name, c.extraArguments(name))()
	c.stream.takeErrors()
	tf, err := c.terraform()
	if err == nil && c.debugPipe != "" {
		err = logTo(tf, c.debugPipe)
	}
	if err == nil {
		err = command(tf)
	}
	if failure := c.failure(string(name), err); failure != nil {
		return failure
	}
	return nil
}

// failure explains err by the stream's diagnostics, or else by what Terraform wrote to stderr.
func (c *child) failure(name string, err error) *model.TerraformError {
	if failure, explained := errors.AsType[*model.TerraformError](err); explained || err == nil {
		return failure
	}
	diagnostics := c.stream.takeErrors()
	if len(diagnostics) == 0 {
		diagnostics = c.stream.proseErrors(err.Error())
	}
	return &model.TerraformError{Command: filepath.Base(c.CLI) + " " + name, Diagnostics: diagnostics}
}

var initAdvice = regexp.MustCompile(`(terraform|tofu)\s+init|Required plugins are not installed`)

// asksForInit reads Terraform's own words.
func asksForInit(err error) bool {
	failure, failed := errors.AsType[*model.TerraformError](err)
	return failed && slices.ContainsFunc(failure.Diagnostics, func(d model.Diagnostic) bool {
		return initAdvice.MatchString(d.Summary) || initAdvice.MatchString(d.Detail)
	})
}

// plan lets Terraform say when init is needed, which costs nothing when it is not.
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
	if c.InitFirst || asksForInit(err) {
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
			Summary: "The plan was made remotely", Detail: "The saved file holds only the id of the remote run. Nothing was applied.",
		}}}
	}
	document, showErr := c.show(ctx)
	if showErr == nil {
		answer.PlanFile, answer.Output = planFile, document
	}
	return cmp.Or(err, showErr)
}

// isRemoteRun recognises what the cloud backend saves in place of a plan under remote execution.
// Such a run goes on when this process ends, and so could not be stopped at a surprise.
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

func (c *child) pull(ctx context.Context) ([]byte, error) {
	defer addArguments(taskPull, c.extraArguments(taskPull))()
	tf, err := c.terraform()
	if err != nil {
		return nil, err
	}
	state, err := tf.StatePull(ctx)
	return []byte(state), err
}
