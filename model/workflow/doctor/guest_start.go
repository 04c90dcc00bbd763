package doctor

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/model/diagnose"
)

const logLinesShown = 6

var (
	plainName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`)
	// The types of the tasks that can leave a guest down when they fail, and of those that stop it.
	startingTask = regexp.MustCompile(`(start|reboot|resume|create|restore|rollback|migrate)$`)
	stoppingTask = regexp.MustCompile(`(stop|shutdown|suspend)$`)
)

func (g *guestExamination) exists(_ context.Context, c *Check) {
	vmid := g.member.VMID()
	switch {
	case g.listed && g.guest.Template:
		c.Summary = "a template"
		c.add(model.Blocker, "guest-template", "Clone it to get a guest that runs.", "%s is a template, and a template never runs", g.name)
	case g.listed && g.isVM():
		c.Summary = fmt.Sprintf("VM %d", vmid)
	case g.listed:
		c.Summary = fmt.Sprintf("container %d", vmid)
	case !g.permissions.Allows(guestPath(vmid), "VM.Audit"):
		c.Summary = "not visible"
		fix := model.Advice{Before: "Grant VM.Audit on the guest. For the commands, ", Command: model.CommandDoctor, After: "."}
		c.advise(model.Blocker, "guest-not-visible", fix,
			"cannot tell whether %s exists: the login may not see it", g.name)
	case g.member.Recorded != nil:
		c.Summary = "not on the cluster"
		fix := g.advice("If it was deleted, ", model.CommandRestore, " to restore it from a backup. An apply creates a new, empty one. "+
			"If it is still in the web interface, grant VM.Audit on it and do not apply until then.")
		c.advise(model.Blocker, "guest-missing", fix, "%s is in the state, but the cluster does not list VMID %d", g.name, vmid)
	case g.member.Declared != nil:
		c.Summary = "not created yet"
		c.add(model.Blocker, "guest-not-created", "Plan and apply to create it.", "%s is in the files, but not on the cluster", g.name)
	default:
		c.Summary = "not on the cluster"
		c.advise(model.Blocker, "guest-missing", g.advice("To see its backups, ", model.CommandBackups, "."),
			"the cluster no longer lists VMID %d", vmid)
	}
}

func (g *guestExamination) node(ctx context.Context, c *Check) {
	node, _ := g.snapshot.Node(g.guest.Node)
	c.Summary = g.guest.Node + " is " + cmp.Or(node.Status, "not listed")
	if g.guest.NodeDown {
		c.add(model.Blocker, "node-down", "Bring the node back. If it runs, check pve-cluster, corosync and pvestatd on it.",
			"its node %s", c.Summary)
		return
	}
	if status, err := g.Cluster.ClusterStatus(ctx); err == nil && !status.Quorate {
		c.Summary += ", with no quorum"
		c.add(model.BlockerIf(g.stopped()), "no-quorum", quorumFix,
			"the cluster has no quorum, so no guest can start")
	}
}

func (g *guestExamination) seesAllTasks() bool {
	return g.permissions.Allows("/nodes/"+g.guest.Node, "Sys.Audit")
}

// lastPowerTask skips backups and other tasks that do not explain why a guest is down.
func (g *guestExamination) lastPowerTask() (model.Task, bool) {
	at := slices.IndexFunc(g.tasks, func(t model.Task) bool { return startingTask.MatchString(t.Type) || stoppingTask.MatchString(t.Type) })
	if at < 0 {
		return model.Task{}, false
	}
	return g.tasks[at], true
}

func describeTask(task model.Task) string {
	return fmt.Sprintf("%s by %s, %s", task.Action(), task.Login(), model.Ago(time.Since(task.Started)))
}

func (g *guestExamination) lastTask(ctx context.Context, c *Check) {
	tasks, err := g.Cluster.GuestTasks(ctx, g.guest)
	if err != nil {
		g.cannotTell(c, err)
		return
	}
	g.tasks = slices.DeleteFunc(tasks, func(t model.Task) bool { return t.Type == "vncproxy" })
	task, found := g.lastPowerTask()
	starting := found && startingTask.MatchString(task.Type)
	switch {
	case starting && task.Running():
		c.Summary = describeTask(task) + ": still running"
		c.add(model.BlockerIf(g.stopped()), "task-running", "Wait for it to end. The Activity tab shows its log.",
			"the task %q is still running%s", task.Action(), g.logTail(ctx, task))
	case starting && task.Failed():
		c.Summary = describeTask(task) + ": failed"
		g.explainTask(ctx, c, task)
	case !g.seesAllTasks():
		// Somebody else's start may have failed since.
		g.lacks(c, "Sys.Audit", "/nodes/"+g.guest.Node)
	case found:
		c.Summary = describeTask(task) + ": " + g.Redactor.Text(cmp.Or(task.Status, "still running"))
	default:
		c.Summary = "no recent start or stop"
	}
}

// taskFixes override diagnoses whose advice is about an apply, or points to the log that is already shown here.
var taskFixes = map[string]string{
	"start-failed": "If the log does not show QEMU's error, run `qm start <vmid>` on the node. " +
		"Common causes are too little free memory, an unsupported CPU type or a missing device.",
	"guest-locked": "Wait for the task that holds the lock. Only if none is running, remove the lock on the node with `qm unlock <vmid>` " +
		"(`pct unlock` for a container).",
}

func (g *guestExamination) explainTask(ctx context.Context, c *Check, task model.Task) {
	status := g.Redactor.Text(task.Status)
	tail, fix := g.logTail(ctx, task), "Fix the error in the log."
	if known := diagnose.Text(status+tail, g.diagnosis()); len(known) > 0 {
		fix = cmp.Or(taskFixes[known[0].Code], known[0].Message+" "+known[0].Fix)
	}
	message := fmt.Sprintf("the task %q failed: %s%s", task.Action(), status, tail)
	if fix = strings.ReplaceAll(fix, "<vmid>", fmt.Sprint(g.guest.VMID)); g.stopped() {
		c.advise(model.Blocker, "task-failed", g.advice(fix+"\nThen ", model.CommandStart, "."), "%s", message)
	} else {
		c.add(model.Warning, "task-failed", fix, "%s", message)
	}
}

// logTail returns the last lines of a task's log, to append to a message. It omits the line that repeats the task's status.
func (g *guestExamination) logTail(ctx context.Context, task model.Task) string {
	lines, _ := g.Cluster.TaskLog(ctx, task)
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" || strings.HasPrefix(line, "TASK ") })
	if len(lines) == 0 {
		return ""
	}
	return "\nIts log ends:\n  " + g.Redactor.Text(strings.Join(lines[max(len(lines)-logLinesShown, 0):], "\n  "))
}

func (g *guestExamination) lock(_ context.Context, c *Check) {
	lock := g.guest.Lock
	if g.configErr == nil {
		lock = g.config["lock"]
	}
	c.Summary = cmp.Or(lock, "none")
	severity := model.BlockerIf(!g.guest.Running())
	switch holder := slices.IndexFunc(g.tasks, model.Task.Running); {
	case lock == "":
	case lock == "suspended":
		c.advise(severity, "guest-paused", g.advice("To resume it, ", model.CommandStart, "."), "it is hibernated")
	case holder >= 0 && g.guest.Running():
		c.Summary += ", held by a running task"
	case holder >= 0:
		c.add(severity, "guest-locked", "Wait for that task to end.",
			"it is locked (%s) by a running task: %s", lock, describeTask(g.tasks[holder]))
	default:
		// A clone's task is listed under its source, and a backup job's under no guest.
		fix := "Look in the Activity tab for a running " + lock + " task. Only if there is none, run `" + g.onNode("unlock") + "` on " +
			g.guest.Node + "."
		c.add(severity, "guest-locked", fix, "it is locked (%s), so it cannot be started, stopped or changed", lock)
	}
}

// runStates explains the states of a VM that is powered on but not running.
var runStates = map[string]struct{ code, cause, fix string }{
	"io-error": {
		"guest-io-error", "QEMU paused it after a failed disk write",
		"Its datastore is most likely full or unreachable: see `pvesm status`. Once that is fixed, run `%s` on the node.",
	},
	"internal-error": {"guest-crashed", "QEMU stopped it after an internal error", crashFix},
	"guest-panicked": {"guest-crashed", "its kernel panicked", crashFix},
}

const crashFix = "Read the node's journal for the reason. `%s` cannot resume it: stop it and start it again."

func (g *guestExamination) power(_ context.Context, c *Check) {
	c.Summary = g.guest.Status
	state, explained := runStates[g.guest.Status]
	switch {
	case g.guest.Running():
		c.Summary += " for " + model.ShortDuration(g.guest.Uptime)
	case g.guest.Status == "unknown":
		c.Status, c.Summary = Unknown, "cannot tell: its node reports no status; check pvestatd there"
	case g.guest.HAState == "error":
		fix := fmt.Sprintf("Read `journalctl -u pve-ha-lrm` on %s. Then set its HA state to disabled, and back to started.", g.guest.Node)
		c.add(model.Blocker, "ha-error", fix, "HA could not start it, and has given up")
	case explained:
		c.add(model.Blocker, state.code, fmt.Sprintf(state.fix, g.onNode("resume")), "%s", state.cause)
	case !g.stopped():
		c.add(model.Blocker, "guest-paused", "Run `"+g.onNode("resume")+"` on "+g.guest.Node+".", "its state is %s", g.guest.Status)
	case g.member.Declared != nil && !g.member.Declared.Started:
		c.add(model.Blocker, "declared-stopped", "Declare it as started in the files, and apply.", "it is stopped, as the files declare")
	default:
		c.advise(model.Blocker, "guest-stopped", g.advice("To start it, ", model.CommandStart, "."), "it is stopped%s", g.stoppedBy())
	}
}

func (g *guestExamination) stoppedBy() string {
	task, found := g.lastPowerTask()
	node, _ := g.snapshot.Node(g.guest.Node)
	rebooted := node.Uptime > 0 && time.Since(task.Started) > node.Uptime
	switch {
	case found && stoppingTask.MatchString(task.Type):
		return " (" + describeTask(task) + ")"
	case !found || !strings.HasSuffix(task.Type, "start") || !g.seesAllTasks():
		return ""
	case rebooted && g.config["onboot"] != "1":
		return ": its node has rebooted since, and it is not set to start at boot"
	}
	return ", and no task stopped it: it was shut down from inside, it crashed, or the node ran out of memory"
}
