package tfrunner

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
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
	// commandLockFile is locked by the child that is running Terraform.
	commandLockFile = "terraform.lock"
)

// ServeChild runs the job and exits if this process is a child. Call it first in main.
func ServeChild() {
	if len(os.Args) != 2 || os.Args[1] != childFlag && os.Args[1] != supervisorFlag {
		return
	}
	// Signals are not forwarded: at shutdown Terraform gets its own, and a second one would make it drop the state.
	// They are caught rather than ignored, because Terraform would inherit an ignored signal.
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
		// The parent may have gone, and then the reply is not needed.
		_ = gob.NewEncoder(second).Encode(answer)
	}
	// The claim's locks are held until here. The root is unlocked before followers see the apply end.
	claim.Close()
	os.Exit(0)
}

// inherit opens a descriptor passed by the parent and hides it from Terraform and the providers.
func inherit(descriptor int) *os.File {
	syscall.CloseOnExec(descriptor)
	return os.NewFile(uintptr(descriptor), "inherited")
}

// child is the detached process's side of a job.
type child struct {
	job
	stream *stream
	// logPipe is where Terraform writes its log, while that is followed.
	logPipe string
}

// onParentDisconnect waits until the parent closes this process's input, or dies.
func onParentDisconnect(then func()) {
	_, _ = io.Copy(io.Discard, os.Stdin)
	then()
}

// answer runs a job whose result the parent waits for. It is interrupted if the parent disconnects.
func (c *child) answer() (answer reply) {
	ctx, interrupt := context.WithCancel(context.Background())
	defer interrupt()
	go onParentDisconnect(interrupt)
	var err error
	switch c.Task {
	case taskPull:
		answer.Output, err = c.pull(ctx)
	case taskWorkspaces:
		answer.Output, err = c.listWorkspaces(ctx)
	default:
		err = c.withRootLock(ctx, func() error { return c.perform(ctx, &answer) })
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
		// Never interrupt a push, even if the parent has gone.
		return c.push(context.WithoutCancel(ctx))
	case taskSelect:
		return c.run(taskSelect, func(tf *tfexec.Terraform) error { return tf.WorkspaceSelect(ctx, c.Argument) })
	case taskUnlock:
		return c.run(taskUnlock, func(tf *tfexec.Terraform) error { return tf.ForceUnlock(ctx, c.Argument) })
	}
	return fmt.Errorf("unknown task %q: the pvefleet binary was replaced while it was running, so restart it", c.Task)
}

// withRootLock runs work after this root's earlier commands have ended, so that they never compete
// for the state lock. It also creates a private directory for the plan file.
func (c *child) withRootLock(ctx context.Context, work func() error) error {
	lock := flock.New(c.Folder.Path(commandLockFile))
	defer lock.Close()
	if free, _ := lock.TryLock(); !free {
		c.stream.emit(model.Event{Kind: model.EventWaiting, Message: "Waiting for an earlier Terraform command in this root to end"})
		if _, err := lock.TryLockContext(ctx, pollInterval); err != nil {
			return err
		}
	}
	c.removeScratch()
	defer c.removeScratch()
	if _, err := c.Folder.Sub("scratch"); err != nil {
		return err
	}
	if c.DebugLog != "" || c.Task == taskApply {
		// An apply can do without its log: the errors then show at the end.
		if finish, err := c.followLog(); err == nil {
			defer finish()
		} else if c.DebugLog != "" {
			return fmt.Errorf("keeping the debug log: %w", err)
		}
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
	if err == nil && c.logPipe != "" {
		err = c.logTo(tf)
	}
	if err == nil {
		err = command(tf)
	}
	if failure := c.failure(string(name), err); failure != nil {
		return failure
	}
	return nil
}

// failure builds the error from the stream's diagnostics, or else from Terraform's stderr.
func (c *child) failure(name string, err error) *model.TerraformError {
	if failure, explained := errors.AsType[*model.TerraformError](err); explained || err == nil {
		return failure
	}
	diagnostics := c.stream.takeErrors()
	if len(diagnostics) == 0 {
		diagnostics = c.stream.plainTextErrors(err.Error())
	}
	return &model.TerraformError{Command: filepath.Base(c.CLI) + " " + name, Diagnostics: diagnostics}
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
