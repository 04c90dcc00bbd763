package tfrunner

import (
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
)

// These are flags so that a binary without a call to ServeChild exits immediately.
const (
	childFlag      = "-run-terraform"
	supervisorFlag = "-supervise"
)

// interruptGrace is how long a cancelled call waits for the lock to be released.
// A slower Terraform finishes in the background, and the next command queues behind it.
const interruptGrace = 5 * time.Second

type task string

const (
	taskInit   task = "init"
	taskPlan   task = "plan"
	taskApply  task = "apply"
	taskShow   task = "show"
	taskPull   task = "state pull"
	taskPush   task = "state push"
	taskUnlock task = "force-unlock"

	taskWorkspaces task = "workspace list"
	taskSelect     task = "workspace select"

	taskSupervise task = "supervise"
)

// job is everything a child needs. It contains secrets, so it is sent through a pipe.
type job struct {
	Task                    task
	Dir, CLI                string
	Folder                  journal.Folder
	Secrets                 []string
	VarFiles, BackendConfig []string
	// TakeVarFiles lists the commands other than plan that get VarFiles with this CLI.
	TakeVarFiles []task
	Parallelism  int
	// DebugLog is the path of the debug log to keep, if any.
	DebugLog  string
	Plan      model.PlanOptions
	InitFirst bool
	PlanFile  []byte
	ApplyID   string
	Argument  string
	// Supervised is set for an apply whose parent waits for the outcome.
	Supervised bool
	// StateFile is "" unless the state is local.
	StateFile string
	// Backend and Brief are for the supervisor.
	Backend model.Backend
	Brief   []byte
}

// reply is the result that a child sends to a waiting parent.
type reply struct {
	PlanFile, Output []byte
	Failure          *model.TerraformError
}

// complete fills in the fields that all jobs share.
func (r *Runner) complete(work job) (_ job, err error) {
	if _, err := r.Workspace(); err != nil {
		return work, err
	}
	// A supervisor that only runs backups needs no CLI. A step that needs one reports the error itself.
	if work.CLI, err = r.find(); err != nil && work.Task != taskSupervise {
		return work, err
	}
	if work.Dir, err = filepath.Abs(r.options.Dir); err != nil {
		return work, err
	}
	if work.Folder, err = journal.FolderFor(work.Dir); err != nil {
		return work, err
	}
	work.Secrets = r.options.Redactor.Secrets()
	work.VarFiles, work.BackendConfig = r.options.VarFiles, r.options.BackendConfig
	if len(work.VarFiles) > 0 && work.Task != taskSupervise {
		work.TakeVarFiles = releaseOf(work.CLI, work.Dir).varFileCommands()
	}
	work.Parallelism = parallelism(cmp.Or(work.Parallelism, r.options.Parallelism), work.Task)
	level := os.Getenv("TF_LOG")
	if level != "" && !strings.EqualFold(level, "off") && (work.Task == taskPlan || work.Task == taskApply) {
		work.DebugLog = work.Folder.Path("plan-debug.log")
	}
	return work, nil
}

// spawn starts a child in its own session and passes it the files to report through. It returns the
// child's stdin. Closing that tells the child that the parent has stopped waiting.
func (r *Runner) spawn(work job, files ...*os.File) (io.Closer, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	flag := childFlag
	if work.Task == taskSupervise {
		flag = supervisorFlag
	}
	child := exec.Command(self, flag)
	child.Env = r.environment()
	child.ExtraFiles = files
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, err := child.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := child.Start(); err != nil {
		return nil, fmt.Errorf("starting the process that runs Terraform: %w", err)
	}
	err = gob.NewEncoder(stdin).Encode(work)
	go child.Wait() //nolint:errcheck // The child reports through its files; this only reaps it.
	if err != nil {
		stdin.Close()
		return nil, fmt.Errorf("sending the job to the process that runs Terraform: %w", err)
	}
	return stdin, nil
}

// call runs a job in a child and waits for its reply. report is only called before call returns.
func (r *Runner) call(ctx context.Context, work job, report func(model.Event)) (reply, error) {
	work, err := r.complete(work)
	if err != nil {
		return reply{}, err
	}
	events, eventsEnd, err := os.Pipe()
	if err != nil {
		return reply{}, err
	}
	defer events.Close()
	replies, repliesEnd, err := os.Pipe()
	if err != nil {
		eventsEnd.Close()
		return reply{}, err
	}
	defer replies.Close()
	stdin, err := r.spawn(work, eventsEnd, repliesEnd)
	eventsEnd.Close()
	repliesEnd.Close()
	if err != nil {
		return reply{}, err
	}
	defer stdin.Close()
	defer context.AfterFunc(ctx, func() {
		stdin.Close()
		_ = events.SetReadDeadline(time.Now().Add(interruptGrace))
	})()

	for decoder := json.NewDecoder(events); ; {
		var event model.Event
		if decoder.Decode(&event) != nil {
			break
		}
		if report != nil {
			report(event)
		}
	}
	if ctx.Err() != nil {
		return reply{}, ctx.Err()
	}
	var answer reply
	if err := gob.NewDecoder(replies).Decode(&answer); err != nil {
		return reply{}, fmt.Errorf("the process that ran %s %s ended without a result (%w): run the command again",
			filepath.Base(work.CLI), work.Task, err)
	}
	if answer.Failure != nil {
		return answer, answer.Failure
	}
	return answer, nil
}
