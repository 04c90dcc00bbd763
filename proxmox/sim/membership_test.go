package sim

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const ct503 = "/nodes/pve1/lxc/503"

// taskLines lists every task as "type id user".
func (c *caller) taskLines() []string {
	defer c.lock()()
	var lines []string
	for _, t := range c.tasks {
		lines = append(lines, t.kind+" "+t.targetID+" "+t.user)
	}
	return lines
}

func TestTheHAManagerCarriesOutPowerCalls(t *testing.T) {
	c := start(t, Options{Guests: 1})
	for _, step := range [][2]string{
		{"GET /cluster/ha/resources/vm:500", "no such resource 'vm:500'"},
		{"POST /cluster/ha/resources?sid=vm:500&max_restart=3", "200"},
		{"POST " + vm500 + "/status/shutdown", `"type":"hastop"`},
		{"GET /cluster/resources?type=vm", `"status":"stopped","tags":"legacy;team-ops","hastate":"stopped"`},
		{"POST " + vm500 + "/status/start", `"type":"hastart"`},
		{"POST " + vm500 + "/migrate?target=pve2&online=1", `"type":"hamigrate"`},
		{"POST /cluster/ha/resources/vm:500/migrate?node=pve1", `"requested-node":"pve1"`},
		{"PUT /cluster/ha/resources/vm:500?state=stopped", "200"},
		{"GET /cluster/ha/resources", `"max_restart":3,"sid":"vm:500","state":"stopped"`},
		{"PUT /cluster/ha/resources/vm:500?state=ignored", "200"},
		{"POST " + vm500 + "/status/start", `"type":"qmstart"`},
		{"POST " + vm500 + "/status/reboot", succeeded},
	} {
		c.expect(step[0], step[1])
	}
	const caller, system = " 500 " + TokenID, " 500 root@pam"
	want := []string{
		"hastop" + caller, "qmshutdown" + system, "hastart" + caller, "qmstart" + system, "hamigrate" + caller, "qmigrate" + system,
		"qmigrate" + system, "qmshutdown" + system, "qmstart" + caller, "qmreboot" + caller, "qmstart" + system,
	}
	if diff := cmp.Diff(want, c.taskLines()); diff != "" {
		t.Errorf("tasks (-want +got):\n%s", diff)
	}
}

func TestOnlyAPurgeTakesAGuestOutOfItsJobs(t *testing.T) {
	c := start(t, Options{Guests: 4})
	c.Edit(500, func(g *Guest) { g.HAState, g.Snapshots = "started", []Snapshot{{Name: "before"}} })
	c.AddBackupJobs(BackupJob{ID: "own", VMIDs: []int{500}}, BackupJob{ID: "shared", VMIDs: []int{500, 501, 503}})
	c.AddReplicationJobs(ReplicationJob{VMID: 503, Target: "pve2"})
	for _, step := range [][2]string{
		{"GET " + vm500 + "/snapshot", `"name":"current","parent":"before"`},
		{"GET /cluster/replication", `"guest":503,"id":"503-0"`},
		{"GET /cluster/backup-info/not-backed-up", `[{"name":"legacy-03","type":"qemu","vmid":502}]`},
		{"POST " + vm500 + "/status/stop", succeeded},
		{"POST " + ct503 + "/status/stop", succeeded},
		{"DELETE " + vm500, "used in HA resources and purge parameter not set"},
		{"DELETE " + ct503, "There is a replication job '503-0'"},
		{"DELETE " + vm500 + "?purge=1", succeeded},
		{"DELETE " + ct503 + "?purge=1", succeeded},
		{"POST /nodes/pve2/qemu/501/status/stop", succeeded},
		{"DELETE /nodes/pve2/qemu/501", succeeded},
		{"GET /cluster/replication", `{"data":[]}`},
	} {
		c.expect(step[0], step[1])
	}
	if jobs := c.BackupJobs(); len(jobs) != 1 || vmidList(jobs[0].VMIDs) != "501" {
		t.Errorf("backup jobs: %+v", jobs)
	}
}

func TestPoolsHoldGuests(t *testing.T) {
	c := start(t, Options{Guests: 1})
	c.AddPool("prod")
	for _, step := range [][2]string{
		{"POST /nodes/pve1/qemu?vmid=100&pool=lab", "pool 'lab' does not exist"},
		{"POST /pools?poolid=lab", "200"},
		{"PUT /pools/lab?vms=500", "200"},
		{"GET /cluster/resources?type=vm", `"pool":"lab"`},
		{"DELETE /pools?poolid=lab", "is not empty"},
		{"PUT /pools?poolid=prod&vms=500", "belongs already to pool 'lab'"},
		{"PUT /pools?poolid=prod&vms=500&allow-move=1", "200"},
		{"GET /pools?poolid=prod", `"members":[{"id":"qemu/500"`},
		{"DELETE /pools/lab", "200"},
		{"GET /pools", `[{"poolid":"prod"}]`},
	} {
		c.expect(step[0], step[1])
	}
}

func TestTaskListsNameTheLoginAsProxmoxDoes(t *testing.T) {
	c := start(t, Options{Guests: 1})
	for range recentTasks {
		if err := c.PowerAs("admin@pve", 500, "reset"); err != nil {
			t.Fatal(err)
		}
	}
	c.expect("POST "+vm500+"/status/stop", `"tokenid":"fleet","type":"qmstop"`)
	if listed := strings.Count(c.call("GET /cluster/tasks"), `"upid"`); listed != recentTasks {
		t.Errorf("the cluster lists %d tasks of one node", listed)
	}
	c.SetFaults(Faults{TaskTime: time.Hour, MissingPrivileges: []string{"Sys.Audit"}})
	c.expect("POST "+vm500+"/status/start", `"status":"running"`)
	c.expect("GET /cluster/tasks", `{"data":[]}`)
	c.expect("GET /nodes/pve1/tasks", `:qmstop:500:terraform@pve!fleet:","user":"terraform@pve"}]`)
	c.expect("GET /nodes/pve1/tasks?source=active", `:qmstart:500:terraform@pve!fleet:","user":"terraform@pve!fleet"}]`)
	c.expect("GET /nodes/pve1/tasks?source=all&typefilter=qmreset", `{"data":[]}`)
}
