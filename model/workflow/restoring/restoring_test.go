package restoring

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/applying"
	"pvefleet/model/workflow/backingup"
	"pvefleet/proxmox/sim"
)

// losses are the ways in which an apply costs db its data. With the edit taken back, each ends as db began.
var losses = map[string]struct {
	cause          func(*rig)
	steps, keeping string
	// vmid and template are those of the guest that is restored with the edit kept.
	vmid, template int
}{
	"destroyed": {cause: func(r *rig) { r.edit("remove db"); r.destroy() }, steps: "Edit, Restore, State, Start, Plan"},
	"destroyed, and another edit since": {
		cause: func(r *rig) { r.edit("remove db"); r.destroy(); r.edit("web template=9002") }, steps: "Edit, Restore, State, Start, Plan",
	},
	"deleted in Proxmox": {
		cause: func(r *rig) { r.cluster.AddBackup(101, "nfs", time.Now().Add(-time.Hour)); r.cluster.Remove(101) }, steps: "Restore, Start, Plan",
	},
	"recreated": {cause: func(r *rig) { r.destroy(); r.create(101, 9000, "new data") }, steps: "Shut down, Restore, Start, Plan"},
	"another template": {
		cause: func(r *rig) { r.edit("db template=9001"); r.destroy(); r.create(101, 9001, "new data") },
		steps: "Edit, Shut down, Restore, State, Start, Plan", keeping: "Shut down, Restore, Start, Plan", vmid: 101, template: 9001,
	},
	"another template, by hand": {
		cause: func(r *rig) {
			r.write(strings.Replace(rigRoot, "9000", "9001", 1))
			r.destroy()
			r.create(101, 9001, "new data")
		},
		steps: "Edit, Shut down, Restore, State, Start, Plan", keeping: "Shut down, Restore, Start, Plan", vmid: 101, template: 9001,
	},
	"another VMID": {
		cause: func(r *rig) { r.edit("db vm_id=111"); r.destroy(); r.create(111, 9000, "new data") },
		steps: "Edit, Shut down, Restore, Delete, State, Start, Plan", keeping: "Shut down, Restore, Start, Plan", vmid: 111, template: 9000,
	},
}

func TestEachLossIsRestored(t *testing.T) {
	for name, loss := range losses {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			loss.cause(r)
			way := r.offer().Suggested()
			if got := titles(way); got != loss.steps || len(r.cluster.Writes()) > 0 {
				t.Fatalf("the steps are %s, after the writes %v\n%s", got, r.cluster.Writes(), textOf(way.Findings))
			}
			r.expectBack(r.run(way, backingup.Plan{}), 101, 9000)
			if guests := r.cluster.Guests(); len(guests) != 1 || !strings.Contains(r.files(), "db  = { vm_id = 101, template = 9000 }") {
				t.Errorf("the cluster has %d guests, and the files are\n%s", len(guests), r.files())
			}
		})
		if loss.keeping == "" {
			continue
		}
		t.Run(name+", kept", func(t *testing.T) {
			r := newRig(t)
			loss.cause(r)
			files, way := r.files(), r.offer().Keeping
			if r.expectBack(r.run(way, backingup.Plan{}), loss.vmid, loss.template); titles(way) != loss.keeping || r.files() != files {
				t.Errorf("the steps were %s, and the files are\n%s", titles(way), r.files())
			}
		})
	}
}

func TestAKilledRestoreIsFinishedByTheNext(t *testing.T) {
	for name, moments := range map[string]int{"destroyed": 10, "another template": 13, "another VMID": 15} {
		for killAt := 1; killAt <= moments; killAt++ {
			if testing.Short() && killAt%4 != moments%4 {
				continue
			}
			t.Run(fmt.Sprint(name, " at ", killAt), func(t *testing.T) {
				r := newRig(t)
				losses[name].cause(r)
				r.killAt = killAt
				way := r.offer().Suggested()
				if killed := r.run(way, way.BackupFirst("")); !killed.Abrupt || !strings.Contains(textOf(killed.Findings), "restore-unfinished") {
					t.Fatalf("it ended as %s after %d moments\n%s", killed.Result, r.moments, textOf(killed.Findings))
				}
				again := r.offer()
				way = again.Suggested()
				r.expectBack(r.run(way, way.BackupFirst("")), 101, 9000)
				if len(r.cluster.Guests()) != 1 || again.Continues.IsZero() {
					t.Errorf("the cluster has %d guests, and the restore continued that of %v", len(r.cluster.Guests()), again.Continues)
				}
			})
		}
	}
}

// killedRestore destroys the guest, and kills its restore at the given moment.
func killedRestore(t *testing.T, moment int) *rig {
	r := newRig(t)
	r.destroy()
	r.killAt = moment
	r.run(r.offer().Suggested(), backingup.Plan{})
	return r
}

func TestAGuestThatWasUsedSinceTheKillIsNotOverwrittenUnasked(t *testing.T) {
	for _, used := range []bool{false, true} {
		t.Run(fmt.Sprint("used: ", used), func(t *testing.T) {
			r := killedRestore(t, 3)
			if used {
				r.must(errors.Join(r.cluster.PowerAs("ann@pve", 101, "start"), r.cluster.PowerAs("ann@pve", 101, "stop")))
			}
			if way := r.offer().Suggested(); way.Allowed(nil) == used || len(way.BackupFirst("").Backups) != len(way.Losses) {
				t.Errorf("losses: %v; backups: %v", way.Losses, way.BackupFirst("").Backups)
			}
		})
	}
}

func TestAUsedGuestIsStillAskedForAfterASecondRunThatGotNowhere(t *testing.T) {
	r := killedRestore(t, 3)
	r.must(errors.Join(r.cluster.PowerAs("ann@pve", 101, "start"), r.cluster.PowerAs("ann@pve", 101, "stop")))
	// Tasks are timed in whole seconds.
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
	r.before = func(string) { runtime.Goexit() }
	second := r.offer().Suggested()
	r.run(second, second.BackupFirst(""))
	if way := r.offer().Suggested(); way.Allowed(nil) || len(way.BackupFirst("").Backups) != 1 {
		t.Errorf("losses: %v; backups: %v", way.Losses, way.BackupFirst("").Backups)
	}
}

func TestAPlanWarnsOfAnUnfinishedRestoreOnlyWhileItsGuestIsDeclared(t *testing.T) {
	r := killedRestore(t, 2)
	for _, declared := range []bool{true, false} {
		if !declared {
			r.edit("remove db")
		}
		planner := r.restorer().Planner
		planner.Cluster = func() (applying.Cluster, error) { return r.client, nil }
		planned, err := planner.Plan(t.Context(), applying.PlanOptions{}, func(applying.PlanProgress) {})
		r.must(err)
		if text := textOf(planned.Review.Findings); strings.Contains(text, "restore-unfinished") != declared {
			t.Errorf("declared: %v\n%s", declared, text)
		}
	}
}

func TestASecondRunCanStillBackUpTheReplacement(t *testing.T) {
	r := newRig(t)
	losses["another VMID"].cause(r)
	r.before = func(kind string) {
		if kind == "delete" {
			runtime.Goexit()
		}
	}
	r.run(r.offer().Suggested(), backingup.Plan{})
	if first := r.offer().Suggested().BackupFirst(""); len(first.Backups) != 1 || first.Backups[0].VMID != 111 {
		t.Errorf("backups: %v", first.Backups)
	}
}

func TestOnlyAnApplyOfItsGuestEndsAnUnfinishedRestore(t *testing.T) {
	for changed, resumes := range map[string]bool{"web": true, "db": false} {
		t.Run(changed, func(t *testing.T) {
			r := newRig(t)
			losses["another template"].cause(r)
			first := r.offer()
			r.before = func(kind string) {
				if kind == "entry" {
					runtime.Goexit()
				}
			}
			folder := r.run(first.Suggested(), first.Suggested().BackupFirst("")).Apply.Folder
			reviewed := journal.Reviewed{Review: fmt.Appendf(nil, `{"changes":[{"name":%q,"guest":true,"impact":"update"}]}`, changed)}
			claim, err := folder.Begin(journal.Record{Started: time.Now().Add(time.Second), Workspace: "default"}, reviewed)
			r.must(err)
			r.must(claim.Finish(journal.Outcome{Result: journal.Applied}))
			claim.Close()
			if again := r.offer(); again.Continues.IsZero() == resumes || (again.Backup.VolID == first.Backup.VolID) != resumes {
				t.Errorf("it continues the restore of %v, from %s", again.Continues, again.Backup.VolID)
			}
		})
	}
}

func TestASecondRunWaitsForTheTaskOfTheFirst(t *testing.T) {
	r := newRig(t)
	r.destroy()
	r.cluster.SetFaults(sim.Faults{HoldRestores: true})
	r.killAt = 3
	r.run(r.offer().Suggested(), backingup.Plan{})
	way := r.offer().Suggested()
	r.before = func(string) { r.cluster.SetFaults(sim.Faults{}) }
	r.expectBack(r.run(way, backingup.Plan{}), 101, 9000)
	if writes := r.cluster.Writes(); len(writes) != 2 || len(way.Losses) > 0 {
		t.Errorf("writes: %v; losses: %v", writes, way.Losses)
	}
}

func TestAFailedRestoreIsTriedAgainWithoutASecondBackup(t *testing.T) {
	r := newRig(t)
	losses["recreated"].cause(r)
	r.cluster.SetFaults(sim.Faults{FailRestore: []int{101}})
	way := r.offer().Suggested()
	failed := r.run(way, way.BackupFirst(""))
	if failed.Result != journal.Failed || !strings.Contains(textOf(failed.Findings), "may be gone") {
		t.Fatalf("%s\n%s", failed.Result, textOf(failed.Findings))
	}
	r.cluster.SetFaults(sim.Faults{})
	way = r.offer().Suggested()
	r.expectBack(r.run(way, way.BackupFirst("")), 101, 9000)

	// The backup that came first is now the newest, and brings back what was overwritten.
	r.must(r.run(r.offer().Suggested(), backingup.Plan{}).Err())
	if data := r.cluster.ReadDisk(101, "scsi0"); data != "new data" || len(r.cluster.Backups()) != 2 {
		t.Errorf("db holds %q, and has %d backups", data, len(r.cluster.Backups()))
	}
}

func TestWhatCannotEndWellTouchesNothing(t *testing.T) {
	withoutDB := strings.Replace(rigRoot, "db  = { vm_id = 101, template = 9000 }", "", 1)
	sameName := sim.NewVM(101, "db", "pve2")
	sameName.Config["net0"] = "virtio=02:00:00:00:00:01,bridge=vmbr0"
	change := func(key, value string) func(*rig) {
		return func(r *rig) { r.cluster.Edit(101, func(g *sim.Guest) { g.Config[key] = value }) }
	}
	cases := map[string]struct {
		before, after func(*rig)
		says          string
	}{
		"removed by hand": {after: func(r *rig) { r.write(withoutDB) }, says: "no longer declare db"},
		"VMID taken":      {after: func(r *rig) { r.cluster.Add(sim.NewVM(101, "mail", "pve1")) }, says: "belongs to another guest, mail"},
		"by a container":  {after: func(r *rig) { r.cluster.Add(sim.NewContainer(101, "db", "pve1")) }, says: "belongs to another guest"},
		"by a namesake":   {after: func(r *rig) { r.cluster.Add(sameName) }, says: "belongs to another guest, db on pve2"},
		"while the state still has it": {
			after: func(r *rig) { r.create(101, 9000, ""); r.cluster.Add(sim.NewVM(101, "mail", "pve1")) }, says: "belongs to another guest, mail",
		},
		"by a neighbour": {
			after: func(r *rig) { r.state = stateWith(`{"index_key":"web","attributes":{"vm_id":101,"name":"web"}}`) }, says: "belongs to web",
		},
		"protected":   {after: func(r *rig) { r.create(101, 9000, ""); change("protection", "1")(r) }, says: "is protected"},
		"no snippet":  {before: change("cicustom", "vendor=nfs:snippets/db.yaml"), says: "needs nfs:snippets/db.yaml"},
		"passthrough": {before: change("hostpci0", "0000:01:00"), says: "Only root@pam"},
		"another snippet": {says: "snippet none → nfs:snippets/b.yaml", after: func(r *rig) {
			const snippet = "  initialization {\n user_data_file_id = format(\"%s:snippets/b.yaml\", \"nfs\")\n}\n"
			r.write(strings.Replace(rigRoot, "  clone {", snippet+"  clone {", 1))
		}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			for _, prepare := range []func(*rig){c.before, func(r *rig) { r.destroy() }, c.after} {
				if prepare != nil {
					prepare(r)
				}
			}
			files, state, way := r.files(), string(r.state), r.offer().Keeping
			_, err := way.Start(t.Context(), backingup.Plan{})
			if !errors.Is(err, model.ErrRefused) || !strings.Contains(textOf(way.Findings), c.says) {
				t.Errorf("%v\n%s", err, textOf(way.Findings))
			}
			if r.files() != files || string(r.state) != state || len(r.cluster.Writes()) > 0 {
				t.Errorf("something was touched; writes: %v", r.cluster.Writes())
			}
		})
	}
}

func TestAGuestThatTakesTheVMIDMeanwhileIsLeftAlone(t *testing.T) {
	for _, name := range []string{"destroyed", "recreated"} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			losses[name].cause(r)
			r.before = func(kind string) {
				if stranger := sim.NewVM(101, "mail", "pve1"); kind == journal.RestoreKind {
					stranger.Running = false
					r.cluster.Add(stranger)
					r.cluster.WriteDisk(101, "scsi0", "mail")
				}
			}
			progress := r.run(r.offer().Suggested(), backingup.Plan{})
			if progress.Result != journal.Failed || r.cluster.ReadDisk(101, "scsi0") != "mail" {
				t.Errorf("%s\n%s", progress.Result, textOf(progress.Findings))
			}
		})
	}
}

func TestARunningActionOnTheGuestRefusesTheRestore(t *testing.T) {
	for _, vmid := range []int{101, 150} {
		t.Run(strconv.Itoa(vmid), func(t *testing.T) {
			r := newRig(t)
			r.destroy()
			r.write(strings.Replace(r.files(), "vm_id = 101", "vm_id = null", 1))
			r.create(vmid, 9000, "new")
			folder, err := journal.FolderFor(r.dir)
			r.must(err)
			action := journal.Action{Operation: journal.Snapshot, Targets: []journal.Target{{VMID: vmid, State: journal.TargetWorking}}}
			claim, err := folder.BeginAction(journal.Record{Started: time.Now()}, action)
			r.must(err)
			files := r.files()
			_, err = r.offer().Suggested().Start(t.Context(), backingup.Plan{})
			claim.Abandon()
			if !errors.Is(err, model.ErrRefused) || !strings.Contains(err.Error(), "is running (snapshot)") {
				t.Errorf("got %v", err)
			}
			if writes := r.cluster.Writes(); len(writes) > 0 || r.files() != files {
				t.Errorf("sent %q, and left\n%s", writes, r.files())
			}
		})
	}
}

func TestTheWayPastATakenVMIDIsAnother(t *testing.T) {
	r := newRig(t)
	r.destroy()
	r.cluster.Add(sim.NewVM(101, "mail", "pve1"))
	r.edit("db vm_id=111")
	r.expectBack(r.run(r.offer().Suggested(), backingup.Plan{}), 111, 9000)
}

func TestAVMIDThatProxmoxChoseAndGaveAwayIsChosenAgain(t *testing.T) {
	r := newRig(t)
	r.write(strings.Replace(rigRoot, "vm_id = 101", "vm_id = null", 1))
	r.destroy()
	r.cluster.Add(sim.NewVM(101, "mail", "pve1"), sim.NewVM(103, "gone", "pve1"))
	r.cluster.Edit(101, func(g *sim.Guest) { g.Config["net0"] = "virtio=BC:24:11:AA:BB:CC,bridge=vmbr0" })
	r.cluster.WriteDisk(101, "scsi0", "mail")
	r.cluster.AddBackup(103, "nfs", time.Now())
	r.cluster.Remove(103)
	way := r.offer().Suggested()
	r.expectBack(r.run(way, backingup.Plan{}), 104, 9000)
	if r.cluster.ReadDisk(101, "scsi0") != "mail" || !strings.Contains(textOf(way.Findings), "db is restored as 104") {
		t.Errorf("101 holds %q\n%s", r.cluster.ReadDisk(101, "scsi0"), textOf(way.Findings))
	}
}

func TestAGuestThatIsBackUnderAnotherNameGetsNoTwin(t *testing.T) {
	r := newRig(t)
	r.write(strings.Replace(rigRoot, "vm_id = 101", "vm_id = null", 1))
	r.destroy()
	r.cluster.Add(sim.NewVM(101, "db-old", "pve1"))
	if way := r.offer().Suggested(); !way.Blocked() || !strings.Contains(textOf(way.Findings), "vmid-taken") {
		t.Errorf("it would be restored as %d, with the same MAC address\n%s", way.VMID, textOf(way.Findings))
	}
}

func TestAChangeFromCountToForEachIsNoShift(t *testing.T) {
	r := newRig(t)
	r.state = []byte(strings.Replace(string(r.state), `"index_key":"db"`, `"index_key":0`, 1))
	r.destroy()
	r.write(strings.Replace(rigRoot, "vm_id = 101", "vm_id = null", 1))
	r.create(111, 9000, "")
	if way := r.offer().Suggested(); way.Blocked() {
		t.Errorf("findings:\n%s", textOf(way.Findings))
	}
}

func TestANeighbourThatACountRenamedIsNotOverwritten(t *testing.T) {
	r := newRig(t)
	counted := func(names string) {
		r.write(`locals { names = [` + names + `] }
resource "proxmox_virtual_environment_vm" "guest" {
  count     = length(local.names)
  name      = local.names[count.index]
  vm_id     = 100 + count.index
  node_name = "pve1"
}`)
	}
	const instance = `{"index_key":%d,"attributes":{"id":"10%[1]d","vm_id":10%[1]d,"name":"db","node_name":"pve1"}}`
	r.state = stateWith(fmt.Sprintf(instance, 1))
	r.destroy()
	r.cluster.Add(sim.NewVM(100, "db", "pve1"))
	r.state = stateWith(fmt.Sprintf(instance, 0))
	counted(`"db"`)
	if way := r.offer().Suggested(); !way.Blocked() || !strings.Contains(textOf(way.Findings), "index-shifted") {
		t.Errorf("it would lose %v\n%s", way.Losses, textOf(way.Findings))
	}
	counted(`"web", "db"`)
	if way := r.offer().Suggested(); way.Blocked() || way.VMID != 101 || len(way.Losses) > 0 {
		t.Errorf("as %d it would lose %v\n%s", way.VMID, way.Losses, textOf(way.Findings))
	}
}

func TestADiskThatComesBackUndeclaredIsNamed(t *testing.T) {
	r := newRig(t)
	const kept, removed = `{"interface":"scsi0","size":20,"datastore_id":"ceph"}`, `{"interface":"scsi1","size":5,"datastore_id":"ceph"}`
	withDisks := func(disks string) {
		r.state = []byte(strings.Replace(string(r.state), `"started"`, `"disk":[`+disks+`],"started"`, 1))
	}
	r.write(strings.Replace(rigRoot, "  clone {", "disk {\ninterface = \"scsi0\"\nsize = 20\ndatastore_id = \"ceph\"\n}\nclone {", 1))
	r.cluster.Edit(101, func(g *sim.Guest) { g.Config["scsi1"] = "ceph:vm-101-disk-1,size=5G" })
	withDisks(kept + "," + removed)
	r.destroy()
	r.create(101, 9000, "")
	withDisks(kept)
	if way := r.offer().Suggested(); way.Blocked() || !strings.Contains(textOf(way.Findings), "db gets its disk scsi1 back") {
		t.Errorf("findings:\n%s", textOf(way.Findings))
	}
}

func TestOnlyTheGuestsOwnBackupIsTaken(t *testing.T) {
	r := newRig(t)
	own := r.destroy()
	r.cluster.Add(sim.NewVM(101, "mail", "pve1"), sim.NewVM(300, "db", "pve1"), sim.NewVM(301, "wiki", "pve1"))
	successor, wiki := r.cluster.AddBackup(101, "nfs", time.Now()), r.cluster.AddBackup(301, "nfs", time.Now())
	r.cluster.AddBackup(300, "nfs", time.Now())
	r.cluster.Remove(101)
	if got := r.offer().Backup.VolID; got != own {
		t.Errorf("it took %s", got)
	}
	prepare := func(guest, from string) (*Offer, error) {
		return r.restorer().Prepare(t.Context(), Request{Guest: guest, From: from})
	}
	if offer, err := prepare("db", successor); err != nil || !offer.Suggested().Blocked() {
		t.Errorf("the backup of the VMID's next guest was not blocked: %v", err)
	}
	for request, want := range map[[2]string]string{
		{"db", wiki}: "is a backup of wiki (301), not of db", {"db", "nfs:backup/none"}: "no backup nfs:backup/none is listed",
		{"web"}: "web has no backup", {"nobody"}: "nobody has no backup", {" "}: "name the guest",
	} {
		if _, err := prepare(request[0], request[1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", request, err)
		}
	}
	if gone, err := r.restorer().Gone(t.Context()); err != nil || len(gone) != 2 || gone[1].Name != "db" {
		t.Errorf("gone: %+v, %v", gone, err)
	}
}

func TestThePoolComesBackAndDroppedJobsAreNamed(t *testing.T) {
	r := newRig(t)
	shared, web := sim.HARule{ID: "shared", Nodes: "pve1,pve2"}, sim.NewContainer(102, "web", "pve1")
	web.HAState, web.HARules = "started", []sim.HARule{shared}
	r.cluster.Add(web)
	r.cluster.Edit(101, func(g *sim.Guest) {
		g.Pool, g.HAState, g.HARules = "shop", "started", []sim.HARule{shared, {ID: "own", Nodes: "pve1:2"}}
		g.ACLs = []sim.ACL{{Type: "group", ID: "dba", Role: "PVEVMAdmin"}, {Type: "token", ID: "ci@pve!deploy", Role: "PVEVMUser"}}
	})
	r.cluster.AddPool("shop")
	r.cluster.AddBackupJobs(
		sim.BackupJob{ID: "all", VMIDs: []int{100, 101}},
		sim.BackupJob{ID: "own", VMIDs: []int{101}, Schedule: "sat 02:00"},
	)
	r.cluster.AddReplicationJobs(sim.ReplicationJob{VMID: 101, Target: "pve2"})
	r.destroy()
	progress := r.run(r.offer().Suggested(), backingup.Plan{})
	for _, want := range []string{
		"pvesh set /cluster/backup/all --vmid 100,101", "pvesr create-local-job 101-0 pve2", "ha-manager add vm:101 --state started",
		"pvesh create /cluster/backup --id own --vmid 101 --enabled 1 --mode snapshot --schedule 'sat 02:00' --storage nfs",
		"ha-manager rules set node-affinity shared --resources ct:102,vm:101",
		"ha-manager rules add node-affinity own --nodes pve1:2 --resources vm:101",
		"pveum acl modify /vms/101 --groups dba --propagate 1 --roles PVEVMAdmin",
		"pveum acl modify /vms/101 --propagate 1 --roles PVEVMUser --tokens 'ci@pve!deploy'",
	} {
		if !strings.Contains(textOf(progress.Findings), want) {
			t.Errorf("%q is not in\n%s", want, textOf(progress.Findings))
		}
	}
	if guest, _ := r.cluster.Guest(101); guest.Pool != "shop" {
		t.Errorf("db is in the pool %q", guest.Pool)
	}
}

func TestOnlyWhatIsMissingAfterTheRestoreIsNamed(t *testing.T) {
	grant := func(r *rig, vmid int, groups ...string) {
		for _, group := range groups {
			r.cluster.Edit(vmid, func(g *sim.Guest) { g.ACLs = append(g.ACLs, sim.ACL{Type: "group", ID: group, Role: "PVEVMUser"}) })
		}
	}
	for name, c := range map[string]struct {
		since func(*rig)
		want  string
	}{
		"on Proxmox VE 8": {func(r *rig) { r.cluster.SetFaults(sim.Faults{PVE8: true}) }, "101 dba, 101 ops"},
		"granted again":   {func(r *rig) { r.create(101, 9000, ""); grant(r, 101, "dba") }, "101 ops"},
		"another VMID":    {func(r *rig) { r.edit("db vm_id=111") }, "111 dba, 111 ops"},
		"granted on the replacement that is deleted": {
			func(r *rig) { r.edit("db vm_id=111"); r.create(111, 9000, ""); grant(r, 111, "dba", "web") }, "101 dba, 101 ops, 101 web",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			grant(r, 101, "dba", "ops")
			r.destroy()
			c.since(r)
			offer := r.offer()
			way := offer.Keeping
			if len(way.Losses) > 0 {
				way = offer.Suggested()
			}
			var got []string
			for _, match := range regexp.MustCompile(`/vms/(\d+) --groups (\w+)`).FindAllStringSubmatch(textOf(way.Findings), -1) {
				got = append(got, match[1]+" "+match[2])
			}
			if strings.Join(got, ", ") != c.want || len(way.Findings) != len(got) {
				t.Errorf("want %s, got\n%s", c.want, textOf(way.Findings))
			}
		})
	}
}

func TestTheStateIsCopiedAndNeverOverrun(t *testing.T) {
	r := newRig(t)
	r.destroy()
	before, way := r.state, r.offer().Suggested()
	r.state = stateWith(`{"index_key":"db","attributes":{"id":"555","vm_id":555}}`)
	if progress := r.run(way, backingup.Plan{}); progress.Result != journal.Failed || !strings.Contains(string(r.state), "555") {
		t.Fatalf("%s, with the state %s", progress.Result, r.state)
	}
	r.state = before
	progress := r.run(r.offer().Suggested(), backingup.Plan{})
	r.expectBack(progress, 101, 9000)
	copies, _ := filepath.Glob(progress.Apply.Folder.Path("state-copies", "*"))
	if len(copies) != 1 {
		t.Fatalf("copies: %v", copies)
	}
	if copied, _ := os.ReadFile(copies[0]); string(copied) != string(before) || !strings.Contains(string(r.state), `"serial": 4`) {
		t.Errorf("the copy is %s, and the state %s", copied, r.state)
	}
}

func TestAnotherStatesEntryIsNotUsed(t *testing.T) {
	r := newRig(t)
	r.destroy()
	r.cluster.Add(sim.NewTemplate(9000, "golden", "pve1", "ceph"))
	r.write(strings.Replace(rigRoot, "  clone {", `  disk {
    interface = "scsi0"
  }
  network_device {}
  clone {`, 1))
	r.state = []byte(strings.Replace(string(r.state), `"one"`, `"two"`, 1))
	way := r.offer().Suggested()
	if got := titles(way); got != "Edit, Restore, Import, Start, Plan" || !strings.Contains(way.Diff(), "pve1/101") {
		t.Errorf("the steps are %s\n%s%s", got, way.Diff(), textOf(way.Findings))
	}
}

func TestWhatTheGuestNeedsIsAppliedAloneOrNotAtAll(t *testing.T) {
	const snippet = "proxmox_virtual_environment_file.s"
	r := newRig(t)
	r.write(rigRoot + `resource "proxmox_virtual_environment_file" "s" {
  datastore_id = "nfs"
  node_name    = "pve1"
  source_raw {
    file_name = "db.yaml"
  }
}`)
	r.cluster.Edit(101, func(g *sim.Guest) { g.Config["cicustom"] = "vendor=nfs:snippets/db.yaml" })
	r.destroy()
	upload := changeOf(snippet, `"create"`, "null", "{}")
	r.changes = upload + "," + changeOf(`proxmox_virtual_environment_vm.guest["web"]`, `"delete"`, `{"name":"web"}`, "null")
	progress := r.run(r.offer().Suggested(), backingup.Plan{})
	if !strings.Contains(textOf(progress.Findings), "would also destroy web") || r.applied+len(r.cluster.Writes()) > 0 {
		t.Fatalf("%d applies, the writes %v, and\n%s", r.applied, r.cluster.Writes(), textOf(progress.Findings))
	}
	r.changes = upload
	way := r.offer().Suggested()
	r.cluster.PutFile("pve1", "nfs:snippets/db.yaml", "")
	if r.expectBack(r.run(way, backingup.Plan{}), 101, 9000); r.applied != 1 {
		t.Errorf("%d applies", r.applied)
	}
}

func TestAGeneratedPasswordComesBackWithItsGuest(t *testing.T) {
	r := newRig(t)
	r.write(rigRoot + `resource "random_password" "db" {}`)
	r.destroy()
	offer := r.offer()
	read := offer.Keeping.preparation
	password := read.old.Entry
	password.Address, password.Instance = "random_password.db", []byte(`{"attributes":{"result":"generated"}}`)
	read.old.from.Others = append(read.old.from.Others, password)
	if r.expectBack(r.run(read.way(nil), backingup.Plan{}), 101, 9000); !strings.Contains(string(r.state), "generated") {
		t.Errorf("the state is %s", r.state)
	}
}

func TestReadOnlyAndOfflineRefuse(t *testing.T) {
	r := newRig(t)
	readOnly, offline := r.restorer(), r.restorer()
	readOnly.Applier.ReadOnly, offline.Planner.Offline = true, true
	for _, restorer := range []Restorer{readOnly, offline} {
		if _, err := restorer.Prepare(t.Context(), Request{Guest: "db"}); !errors.Is(err, model.ErrRefused) || r.cluster.Requests("") > 0 {
			t.Errorf("%v, after %d requests", err, r.cluster.Requests(""))
		}
	}
}
