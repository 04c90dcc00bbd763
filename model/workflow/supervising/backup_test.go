package supervising

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/redact"
)

const backupTime = 3 * time.Minute

// vault is a cluster on which a backup takes three minutes of synctest's clock. Guests 101 and 102 are on pve1, and 103 is on pve2.
type vault struct {
	Cluster
	// refusals answer the first requests. With sent, they start a task all the same.
	refusals []error
	sent     bool
	failing  int
	unlisted bool
	// The cluster does not answer between these times after the start.
	downFrom, downUntil time.Duration
	cancelAfter         time.Duration

	mu       sync.Mutex
	began    time.Time
	requests int
	tasks    []model.Task
	notes    []string
}

func (v *vault) Identity() string { return provider }

func (v *vault) outage() error {
	if since := time.Since(v.began); since >= v.downFrom && since < v.downUntil {
		return model.ErrUnreachable
	}
	return nil
}

func (v *vault) Snapshot(context.Context) (model.Snapshot, error) {
	guests := []model.LiveGuest{{VMID: 101, Node: "pve1"}, {VMID: 102, Node: "pve1"}, {VMID: 103, Node: "pve2"}}
	return model.Snapshot{Guests: guests}, v.outage()
}

func (v *vault) StartBackup(_ context.Context, request model.BackupRequest) (model.Task, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	var err error
	if v.requests++; v.requests <= len(v.refusals) {
		err = v.refusals[v.requests-1]
	}
	task := model.Task{
		UPID: fmt.Sprint("UPID:", len(v.tasks)), Type: "vzdump", User: provider, VMID: request.Guest.VMID, Started: time.Now(),
	}
	if err == nil || v.sent {
		v.tasks, v.notes = append(v.tasks, task), append(v.notes, request.NotesTemplate())
	}
	if err != nil {
		return model.Task{}, err
	}
	return task, nil
}

// now returns the tasks as they stand.
func (v *vault) now() []model.Task {
	v.mu.Lock()
	defer v.mu.Unlock()
	for i := range v.tasks {
		switch task := &v.tasks[i]; {
		case !task.Running():
		case task.VMID == v.failing && time.Since(task.Started) >= backupTime/2:
			task.Ended, task.Status = time.Now(), "job errors"
		case time.Since(task.Started) >= backupTime:
			task.Ended, task.Status = time.Now(), "OK"
		}
	}
	return slices.Clone(v.tasks)
}

func (v *vault) GuestTasks(_ context.Context, guest model.LiveGuest) ([]model.Task, error) {
	return slices.DeleteFunc(v.now(), func(task model.Task) bool { return task.VMID != guest.VMID }), v.outage()
}

func (v *vault) TaskStatus(_ context.Context, task model.Task) (model.Task, error) {
	tasks := v.now()
	return tasks[slices.IndexFunc(tasks, func(t model.Task) bool { return t.UPID == task.UPID })], v.outage()
}

func (v *vault) TaskLogFrom(_ context.Context, task model.Task, start int) ([]string, error) {
	lines := []string{"INFO: trying to get global lock - waiting..."}
	if time.Since(task.Started) > backupTime/10 {
		lines = append(lines, "INFO: got global lock", "INFO:  42% (8.4 GiB of 20.0 GiB) in 1m, read: 1 GiB/s")
	}
	if task.Failed() {
		lines = append(lines, "ERROR: Backup of VM 101 failed - no space left for s3cret-pw", "ERROR: job errors")
	}
	return lines[start:], nil
}

func (v *vault) StopTask(_ context.Context, task model.Task) error {
	if err := v.outage(); err != nil {
		return err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	stopped := &v.tasks[slices.IndexFunc(v.tasks, func(t model.Task) bool { return t.UPID == task.UPID })]
	stopped.Ended, stopped.Status = time.Now(), "interrupted by signal"
	return nil
}

func (v *vault) Backups(context.Context, model.Datastore) ([]model.Backup, error) {
	// An older backup of pvefleet's must not pass for the new one.
	backups := []model.Backup{{VMID: 101, VolID: "pbs:backup/old", Notes: "pvefleet (v1) db: before an apply, 1999"}}
	tasks := v.now()
	v.mu.Lock()
	defer v.mu.Unlock()
	for i, task := range tasks {
		if task.Status == "OK" && !v.unlisted {
			backups = append(backups, model.Backup{VMID: task.VMID, VolID: fmt.Sprint("pbs:backup/", task.VMID), Notes: v.notes[i]})
		}
	}
	return backups, v.outage()
}

type backupRun struct {
	result journal.Result
	took   time.Duration
	// wentOn is set if the step after the backups ran.
	wentOn bool
	// states contains each guest's last state, and log all messages.
	states []model.BackupState
	log    string
}

func (v *vault) run(t *testing.T, keepGoing bool, guests int) (run backupRun) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		claim, err := journal.Folder(t.TempDir()).Begin(journal.Record{Started: time.Now()}, journal.Reviewed{})
		if err != nil {
			t.Fatal(err)
		}
		step := Backup{Reason: "before an apply", KeepGoing: keepGoing}
		for i, node := range []string{"pve1", "pve1", "pve2"}[:guests] {
			step.Guests = append(step.Guests, model.GuestBackup{Name: "db", VMID: 101 + i, Node: node, Storage: "pbs"})
		}
		if v.began = time.Now(); v.cancelAfter > 0 {
			time.AfterFunc(v.cancelAfter, func() { _ = claim.Ask(journal.Cancel) })
		}
		next := stepFunc(func(context.Context, *Supervisor) journal.Outcome {
			run.wentOn = true
			return journal.Outcome{Result: journal.Applied}
		})
		(&Supervisor{Claim: claim, Redactor: redact.New("s3cret-pw"), Cluster: func() (Cluster, error) { return v, nil }}).Run([]Step{step, next})
		claim.Close()
		run.result, run.took, run.states = claim.Outcome().Result, time.Since(v.began), make([]model.BackupState, guests)
		events, _, _ := claim.Events(0)
		for _, event := range events {
			if run.log += event.Message + "\n"; event.Backup != nil {
				run.states[event.Backup.VMID-101] = event.Backup.State
				run.log += event.Backup.Error
			}
		}
	})
	if strings.Contains(run.log, "s3cret-pw") || run.wentOn != (run.result == journal.Applied) {
		t.Errorf("the result is %s, the next step ran: %v, and the log is\n%s", run.result, run.wentOn, run.log)
	}
	return run
}

func TestNodesBackUpSideBySideAndEachOneGuestAtATime(t *testing.T) {
	run := (&vault{}).run(t, false, 3)
	if run.result != journal.Applied || run.took.Round(backupTime/4) != 2*backupTime {
		t.Errorf("got %s after %v", run.result, run.took)
	}
	for _, want := range []string{"waiting for another backup on pve1", "backing up to pbs, 42%", "backed up to pbs:backup/101"} {
		if !strings.Contains(run.log, want) {
			t.Errorf("the log lacks %q:\n%s", want, run.log)
		}
	}
}

func TestBackupsThatGoWrong(t *testing.T) {
	unknown := model.Errorf(model.ErrOutcomeUnknown, "no answer")
	const minute = backupTime / 60
	for name, tc := range map[string]struct {
		vault            *vault
		keepGoing        bool
		result           journal.Result
		states, said     string
		guests, requests int
	}{
		"failure stops the rest": {&vault{failing: 101}, false, journal.Failed, "[failed  stopped]", "backup failed: no space left", 3, 2},
		"failure by hand":        {&vault{failing: 101}, true, journal.Failed, "[failed done done]", "", 3, 3},
		"not listed":             {&vault{unlisted: true}, false, journal.Failed, "[failed]", "pbs does not list the backup", 1, 1},
		"cancel":                 {&vault{cancelAfter: minute}, false, journal.Cancelled, "[stopped  stopped]", "Cancelled", 3, 2},
		"refusal":                {&vault{refusals: []error{errors.New("no")}}, false, journal.Failed, "[failed]", "failed: no", 1, 1},
		"guest has moved":        {&vault{refusals: []error{model.ErrGuestMoved}}, false, journal.Applied, "[done]", "", 1, 2},
		"lost reply":             {&vault{refusals: []error{unknown}, sent: true}, false, journal.Applied, "[done]", "", 1, 1},
		"lost request":           {&vault{refusals: []error{unknown}}, false, journal.Applied, "[done]", "", 1, 2},
		"outage at the start":    {&vault{downUntil: minute}, false, journal.Applied, "[done]", "respond again", 1, 1},
		"outage at the end": {
			&vault{downFrom: 59 * minute, downUntil: 61 * minute}, false, journal.Applied, "[done]", "respond again", 1, 1,
		},
		"outage for good": {&vault{downFrom: minute, downUntil: 999 * time.Hour}, false, journal.Failed, "[unfollowed]", "", 1, 1},
		"cancel in an outage": {
			&vault{downFrom: minute, downUntil: 999 * time.Hour, cancelAfter: 2 * minute}, false, journal.Cancelled, "[unfollowed]", "", 1, 1,
		},
	} {
		run := tc.vault.run(t, tc.keepGoing, tc.guests)
		if run.result != tc.result || fmt.Sprint(run.states) != tc.states ||
			!strings.Contains(run.log, tc.said) || tc.vault.requests != tc.requests {
			t.Errorf("%s: got %s, %v and %d requests:\n%s", name, run.result, run.states, tc.vault.requests, run.log)
		}
	}
}

func TestBackupLogNamesTheArchive(t *testing.T) {
	for line, want := range map[string]string{
		"INFO: creating vzdump archive '/mnt/pve/nfs/dump/vzdump-lxc-205-2026_01_31-21_00_02.tar.zst'": "s:backup/" +
			"vzdump-lxc-205-2026_01_31-21_00_02.tar.zst",
		"INFO: creating Proxmox Backup Server archive 'vm/101/2026-01-31T21:00:02Z'": "s:backup/vm/101/2026-01-31T21:00:02Z",
	} {
		var log backupLog
		if log.take(line); log.volID("s") != want {
			t.Errorf("got %s, want %s", log.volID("s"), want)
		}
	}
}
