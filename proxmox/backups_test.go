package proxmox

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pvefleet/model"
	"pvefleet/proxmox/sim"
)

// await runs a task to its end: await(t, client)(client.Power(...)).
func await(t *testing.T, client *Client) func(model.Task, error) error {
	return func(task model.Task, err error) error {
		if err != nil {
			return err
		}
		return client.AwaitTask(t.Context(), task)
	}
}

func backUp(t *testing.T, client *Client, guest model.LiveGuest, storage string) model.Backup {
	t.Helper()
	request := model.BackupRequest{Guest: guest, Storage: storage, Note: "by hand"}
	if err := await(t, client)(client.StartBackup(t.Context(), request)); err != nil {
		t.Fatal(err)
	}
	return must(client.Backups(t.Context(), model.Datastore{Node: guest.Node, Name: storage}))[0]
}

func TestABackupPrunesNothingAndBringsTheDataBack(t *testing.T) {
	for _, storage := range []string{"local", "nfs", "pbs"} {
		t.Run(storage, func(t *testing.T) {
			vm := sim.NewVM(101, "db-01", "pve2")
			vm.Config["scsi1"], vm.Pool = "ceph:vm-101-disk-1,backup=0,size=5G", "prod"
			cluster, guest := startCluster(t, vm), running(101, "pve2")
			cluster.AddPBS()
			cluster.SetRetention(storage, sim.Retention{Keep: map[string]int{"keep-last": 1}})
			nightly := cluster.AddBackup(101, storage, time.Now().Add(-time.Hour))
			cluster.WriteDisk(101, "scsi0", "orders")
			client, ctx := connect(t, cluster.Connection()), t.Context()
			done := await(t, client)

			backup := backUp(t, client, guest, storage)
			if !backup.Own() || !backup.Protected || backup.GuestName() != "db-01" || backup.Note() != "by hand" || backup.Kind != model.KindVM {
				t.Errorf("the backup is %+v", backup)
			}
			if config := must(client.BackupConfig(ctx, backup)); config.Name() != "db-01" || config["scsi0"] != vm.Config["scsi0"] {
				t.Errorf("the saved configuration is %v", config)
			}
			restore := model.RestoreRequest{Backup: backup, Pool: "prod"}
			wantError(t, done(client.Restore(ctx, restore)), nil, "already exists")
			for _, err := range []error{
				done(client.Power(ctx, guest, model.PowerStop)), done(client.DeleteGuest(ctx, guest)), done(client.Restore(ctx, restore)),
				client.DeleteBackup(ctx, backup),
			} {
				if err != nil {
					t.Fatal(err)
				}
			}
			back, _ := cluster.Guest(101)
			if cluster.ReadDisk(101, "scsi0") != "orders" || back.Config["scsi1"] != "" || back.Pool != "prod" || back.Running {
				t.Errorf("restored %+v", back)
			}
			if left := cluster.Backups(); len(left) != 1 || left[0].VolID != nightly {
				t.Errorf("left %+v", left)
			}
		})
	}
}

func TestRestoringOverAContainer(t *testing.T) {
	ct := sim.NewContainer(102, "cache", "pve1")
	ct.Config["mp0"], ct.Config["mp1"] = "ceph:vm-102-disk-1,mp=/kept,backup=1,size=4G", "ceph:vm-102-disk-2,mp=/lost,size=4G"
	cluster, guest := startCluster(t, ct), model.LiveGuest{VMID: 102, Kind: model.KindLXC, Node: "pve1"}
	for _, slot := range []string{"rootfs", "mp0", "mp1"} {
		cluster.WriteDisk(102, slot, slot)
	}
	client, ctx := connect(t, cluster.Connection()), t.Context()
	done, request := await(t, client), model.RestoreRequest{Backup: backUp(t, client, guest, "nfs"), Force: true}
	wantError(t, done(client.Restore(ctx, request)), nil, "no storage is named")
	request.Storage = "local-lvm"
	wantError(t, done(client.Restore(ctx, request)), nil, "running")
	cluster.Edit(102, func(g *sim.Guest) { g.Running = false })
	cluster.SetFaults(sim.Faults{FailRestore: []int{102}})
	wantError(t, done(client.Restore(ctx, request)), nil, "restore failed")
	if _, found := cluster.Guest(102); found {
		t.Error("a failed restore left the container")
	}
	cluster.SetFaults(sim.Faults{})
	request.Volumes = map[string]string{"rootfs": "local-lvm:20", "mp0": "ceph:4,mp=/kept", "mp1": "ceph:4,mp=/lost"}
	if err := done(client.Restore(ctx, request)); err != nil {
		t.Fatal(err)
	}
	back, _ := cluster.Guest(102)
	got := []string{cluster.ReadDisk(102, "rootfs"), cluster.ReadDisk(102, "mp0"), cluster.ReadDisk(102, "mp1")}
	if !slices.Equal(got, []string{"rootfs", "mp0", ""}) || !strings.HasPrefix(back.Config["mp0"], "ceph:") {
		t.Errorf("restored %q in %v", got, back.Config)
	}
}

func TestBackupsQueueOnANodeAndCanBeStopped(t *testing.T) {
	cluster := startCluster(t, sim.NewVM(101, "a", "pve1"), sim.NewVM(102, "b", "pve1"))
	cluster.SetFaults(sim.Faults{HoldBackups: true})
	client, ctx := connect(t, cluster.Connection()), t.Context()
	first := must(client.StartBackup(ctx, model.BackupRequest{Guest: running(101, "pve1"), Storage: "nfs"}))
	second := must(client.StartBackup(ctx, model.BackupRequest{Guest: running(102, "pve1"), Storage: "nfs"}))
	log := must(client.TaskLog(ctx, second))
	if len(log) != 1 || !strings.Contains(log[0], "global lock") || !must(client.TaskStatus(ctx, first)).Running() {
		t.Fatalf("the second backup logged %q", log)
	}
	if err := client.StopTask(ctx, first); err != nil {
		t.Fatal(err)
	}
	wantError(t, client.AwaitTask(ctx, first), nil, "back up 101", "interrupted")
	cluster.SetFaults(sim.Faults{})
	if rest := must(client.TaskLogFrom(ctx, second, 1)); rest[0] != "INFO: got global lock" || rest[len(rest)-1] != "TASK OK" {
		t.Errorf("then it logged %q", rest)
	}
	if stopped, _ := cluster.Guest(101); stopped.Config["lock"] != "" || len(cluster.Backups()) != 1 {
		t.Errorf("lock %q, backups %+v", stopped.Config["lock"], cluster.Backups())
	}
}

func TestABackupThatIsNotMadeIsAnError(t *testing.T) {
	cluster := startCluster(t, sim.NewVM(101, "a", "pve1"))
	client, ctx := connect(t, cluster.Connection()), t.Context()
	try := func(node string) error {
		return await(t, client)(client.StartBackup(ctx, model.BackupRequest{Guest: running(101, node), Storage: "nfs"}))
	}
	wantError(t, try("pve2"), model.ErrGuestMoved, "nothing was done")
	cluster.SetRetention("nfs", sim.Retention{MaxProtected: 1})
	backUp(t, client, running(101, "pve1"), "nfs")
	wantError(t, try("pve1"), nil, "job errors")
	cluster.SetFaults(sim.Faults{MissingPrivileges: []string{"VM.Backup"}})
	wantError(t, try("pve1"), model.ErrForbidden, "VM.Backup")
}

func TestAWriteIsSentOnceToTheEndpointThatAnswers(t *testing.T) {
	cluster := startCluster(t, sim.NewVM(101, "a", "pve1"))
	connection := cluster.Connection()
	connection.Endpoint, connection.Failover = cluster.NodeEndpoint("pve3"), cluster.NodeEndpoint("pve2")+","+cluster.NodeEndpoint("pve1")
	cluster.SetFaults(sim.Faults{OfflineNodes: []string{"pve3"}, LoseReplies: "vzdump"})
	client := connect(t, connection)
	_, err := client.StartBackup(t.Context(), model.BackupRequest{Guest: running(101, "pve1"), Storage: "nfs"})
	wantError(t, err, model.ErrOutcomeUnknown, "was sent")
	if writes := cluster.Writes(); len(writes) != 1 || len(cluster.Backups()) != 1 {
		t.Errorf("sent %q", writes)
	}
	_, err = client.Power(t.Context(), running(103, "pve3"), model.PowerStart)
	wantError(t, err, model.ErrNodeDown)
}

func TestAPasswordOrATicketCanWrite(t *testing.T) {
	cluster := startCluster(t, sim.NewVM(101, "a", "pve1"))
	connection := model.Connection{Endpoint: cluster.Endpoint(), Insecure: true, Username: sim.Username, Password: sim.Password}
	client := connect(t, connection)
	backUp(t, client, running(101, "pve1"), "nfs")
	cluster.ExpireTickets()
	backUp(t, client, running(101, "pve1"), "nfs")
	withoutCSRF := model.Connection{Endpoint: cluster.Endpoint(), Insecure: true, Ticket: client.tickets.current.Load().value}
	backUp(t, connect(t, withoutCSRF), running(101, "pve1"), "nfs")
	if sent := cluster.Requests("POST /nodes/pve1/vzdump"); sent != 3 {
		t.Errorf("three backups took %d requests", sent)
	}
}

func TestAReadOnlyClientSendsNoWrite(t *testing.T) {
	cluster := startCluster(t, sim.NewVM(101, "a", "pve1"))
	connection := cluster.Connection()
	connection.ReadOnly = true
	client, ctx, guest := connect(t, connection), t.Context(), running(101, "pve1")
	done, backup := await(t, client), model.Backup{VolID: "nfs:backup/a", Storage: "nfs", Node: "pve1", Kind: model.KindVM, Protected: true}
	for _, err := range []error{
		done(client.StartBackup(ctx, model.BackupRequest{Guest: guest, Storage: "nfs"})), client.DeleteBackup(ctx, backup),
		done(client.Restore(ctx, model.RestoreRequest{Backup: backup})), done(client.Power(ctx, guest, model.PowerStop)),
		done(client.DeleteGuest(ctx, guest)), client.StopTask(ctx, model.Task{}),
	} {
		wantError(t, err, model.ErrRefused, "--read-only")
	}
	if sent := cluster.Requests(""); sent != 0 {
		t.Errorf("sent %d requests", sent)
	}
}
