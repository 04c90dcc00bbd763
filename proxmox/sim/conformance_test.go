package sim

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

var placeholder = regexp.MustCompile(`\{[^}]+\}`)

// samples contains a value for each placeholder of a path. The VMID is that of a VM; 503 is the container.
var samples = map[string]string{
	"node": "pve1", "vmid": "500", "storage": "nfs", "volume": "nfs:snippets%2Fa.yaml", "poolid": "lab", "sid": "vm:501",
	"snapname": "first",
}

const sampleBackup = "nfs:backup/vzdump-qemu-500-2026_01_31-21_00_00.vma.zst"

// sampleParameters go with the routes that end so. Any other route is called with none.
var sampleParameters = map[string]string{
	"POST /access/ticket":                   "username=root@pam&password=" + Password,
	"POST /cluster/ha/resources":            "sid=vm:500",
	"POST /pools":                           "poolid=new",
	"PUT /pools":                            "poolid=lab",
	"DELETE /pools":                         "poolid=lab",
	"{sid}/migrate":                         "node=pve3",
	"{sid}/relocate":                        "node=pve3",
	"POST /nodes/{node}/qemu":               "vmid=100",
	"POST /nodes/{node}/lxc":                "vmid=100&ostemplate=nfs:vztmpl/a.tar.zst&storage=ceph",
	"/clone":                                "newid=100&full=1",
	"qemu/{vmid}/migrate":                   "target=pve2&online=1",
	"lxc/{vmid}/migrate":                    "target=pve2&restart=1",
	"qemu/{vmid}/resize":                    "disk=scsi0&size=30G",
	"lxc/{vmid}/resize":                     "disk=rootfs&size=30G",
	"/move_disk":                            "disk=scsi0&storage=ceph",
	"/move_volume":                          "volume=rootfs&storage=ceph",
	"PUT /nodes/{node}/qemu/{vmid}/config":  "cores=3",
	"POST /nodes/{node}/qemu/{vmid}/config": "cores=3",
	"PUT /nodes/{node}/lxc/{vmid}/config":   "cores=3",
	"/vzdump":                               "vmid=500&storage=nfs",
	"/extractconfig":                        "volume=" + sampleBackup,
	"/agent/file-read":                      "file=/run/cloud-init/status.json",
	"/vncwebsocket":                         "port=5900&vncticket=sample",
	"/unlink":                               "idlist=ide2",
	"/rrddata":                              "timeframe=hour",
	"/query-url-metadata":                   "url=https://example.invalid/a.iso",
	"/download-url":                         "url=https://example.invalid/a.iso&content=iso&filename=a.iso",
	"/feature":                              "feature=snapshot",

	"POST /nodes/{node}/qemu/{vmid}/snapshot": "snapname=second&vmstate=1",
	"POST /nodes/{node}/lxc/{vmid}/snapshot":  "snapname=second",
}

// schemaGaps are the accepted differences from the schema, by the end of the route.
var schemaGaps = map[string][]string{
	// The copies of the schema leave out the calls about users and ACLs, and Proxmox VE 8 has no HA rules.
	"/access/users":     {"no such call"},
	"/access/acl":       {"no such call"},
	"/cluster/ha/rules": append(undeclared("type nodes resources"), "no such call"),
	// The declared type is not the one that the code returns.
	"/nextid":  {"data is not a valid integer"},
	"/pending": {"data.value is not a valid string", "data.pending is not a valid string"},
	// The code returns more than is declared.
	"/access/ticket":            undeclared("cap"),
	"GET /cluster/backup":       undeclared("type enabled mode schedule storage vmid"),
	"GET /cluster/ha/resources": undeclared("type state digest"),
	"/cluster/tasks":            undeclared("node type id user tokenid pid pstart starttime endtime status"),
	"{node}/tasks":              undeclared("tokenid"),
	"GET /nodes":                undeclared("id type disk maxdisk"),
	"{node}/status":             undeclared("memory.available"),
	"{node}/lxc":                undeclared("type"),
	"lxc/{vmid}/status/current": undeclared("type"),
	"/snapshot":                 undeclared("digest running"),
	"/content":                  undeclared("content subtype"),
	"GET /storage":              undeclared("shared"),
	// Fields that only some clusters and releases have.
	"/cluster/resources": append(undeclared("sdn"), "data.hastate of a real node is left out"),
	"/ha/status/current": {
		"data.comment of a real service is left out", "data.failback of a real service is left out",
		"data.auto-rebalance of a real service is left out",
	},
}

func undeclared(fields string) (gaps []string) {
	for field := range strings.FieldsSeq(fields) {
		gaps = append(gaps, "data."+field+" is not in the schema")
	}
	return gaps
}

// furnish puts something in every list, and returns the UPID of a task.
func (c *caller) furnish() (upid string) {
	unlock := c.lock()
	c.guests, c.files, c.backupJobs, c.replicationJobs = map[int]*Guest{}, map[fileKey]file{}, nil, nil
	c.pools = map[string]string{"lab": "an empty pool"}
	c.seed(4)
	c.backups, c.consoles = nil, nil
	for _, vmid := range []int{500, 503} {
		c.consoles = append(c.consoles, &console{vmid: vmid, port: firstConsolePort, ticket: "sample", user: TokenID, opened: time.Now()})
	}
	unlock()
	c.Edit(501, func(g *Guest) { g.HAState, g.Pool = haStarted, "prod" })
	c.Edit(501, func(g *Guest) { g.ACLs, g.HARules = []ACL{{"user", Username, "PVEVMUser"}}, []HARule{{"near", "pve1"}} })
	for _, vmid := range []int{500, 503} {
		c.Edit(vmid, func(g *Guest) { g.Snapshots = []Snapshot{{Name: "first"}} })
		if err := c.Configure(vmid, settings("nameserver=10.0.0.1 cores=4 delete=ostype")); err != nil {
			c.t.Fatal(err)
		}
	}
	c.AddBackupJobs(BackupJob{ID: "nightly", VMIDs: []int{500}})
	c.AddBackup(500, "nfs", time.Date(2026, 1, 31, 21, 0, 0, 0, time.UTC))
	c.AddReplicationJobs(ReplicationJob{VMID: 502, Target: "pve2"})
	c.PutFile("pve1", "nfs:snippets/a.yaml", "a")
	c.PutFile("pve1", "nfs:vztmpl/a.tar.zst", "a")
	defer c.lock()()
	return c.startTask(actor{node: "pve1", user: TokenID}, "qmstart", "500", func() error { return nil }, "a line")
}

// sampleCall puts the cluster in a state in which the route can succeed, and returns a call of it.
func (c *caller) sampleCall(route string) string {
	values := maps.Clone(samples)
	if values["upid"] = url.PathEscape(c.furnish()); strings.Contains(route, "/lxc/") {
		values["vmid"] = "503"
	}
	if strings.HasSuffix(route, "/template") || strings.HasPrefix(route, "DELETE") {
		c.Edit(number(values["vmid"]), func(g *Guest) { g.Running, g.Snapshots = false, nil })
	}
	if strings.HasPrefix(route, "PUT") {
		values["volume"] = url.PathEscape(sampleBackup)
	}
	line := placeholder.ReplaceAllStringFunc(route, func(name string) string { return values[strings.Trim(name, "{.}")] })
	for ending, parameters := range sampleParameters {
		if strings.HasSuffix(route, ending) {
			return line + "?" + parameters
		}
	}
	return line
}

func (c *caller) data(t *testing.T, line string) any {
	t.Helper()
	reply := c.call(line)
	body, ok := strings.CutPrefix(reply, "200 OK ")
	if !ok {
		t.Fatalf("%s: %s", line, reply)
	}
	return parse[object](t, body)["data"]
}

// liveData is what real clusters answered on a route.
func (known realCluster) liveData(t *testing.T, route string) (data []any) {
	only := map[string]bool{route: true}
	for _, reply := range known.replies {
		if found, _ := routeOf(only, reply.Method+" "+reply.Path); found == route && strings.HasPrefix(reply.Status, "200") {
			data = append(data, parse[object](t, reply.Body)["data"])
		}
	}
	return data
}

func TestEveryRouteAnswersAsProxmoxDoes(t *testing.T) {
	known, c := loadRealCluster(t), start(t, Options{})
	for _, route := range slices.Sorted(maps.Keys(c.routes())) {
		t.Run(route, func(t *testing.T) {
			c.SetFaults(Faults{})
			c.data(t, c.sampleCall(route))
			for release, schema := range known.schemas {
				faults := Faults{PVE8: strings.HasPrefix(release, "8")}
				for _, problem := range known.compare(t, c, faults, schema, route) {
					t.Errorf("%s: %s", release, problem)
				}
			}
		})
	}
}

func (known realCluster) compare(t *testing.T, c *caller, faults Faults, schema apiSchema, route string) []string {
	c.SetFaults(faults)
	call := c.sampleCall(route)
	line, query, _ := strings.Cut(call, "?")
	problems := schema.checkRequest(line, settings(strings.ReplaceAll(query, "&", " ")))
	var excused []string
	if described, _ := routeOf(schema, line); described != "" {
		method, data, live := schema[described], c.data(t, call), known.liveData(t, described)
		for _, reply := range live {
			excused = append(excused, method.Returns.differences("data", reply)...)
		}
		problems = slices.Concat(problems, method.Returns.differences("data", data), c.checkPrivileges(faults, route, method))
		if !faults.PVE8 {
			problems = append(problems, fieldsLeftOut(data, live)...)
		}
	}
	for ending, gaps := range schemaGaps {
		if strings.HasSuffix(route, ending) {
			excused = append(excused, gaps...)
		}
	}
	problems = slices.DeleteFunc(problems, func(problem string) bool { return slices.Contains(excused, problem) })
	slices.Sort(problems)
	return slices.Compact(problems)
}

// rowsByType takes the objects of some replies apart by their "type".
func rowsByType(replies ...any) map[string][]object {
	rows := map[string][]object{}
	for _, reply := range replies {
		list, isList := reply.([]any)
		if !isList {
			list = []any{reply}
		}
		for _, item := range list {
			if row, isObject := item.(object); isObject {
				rows[fmt.Sprint(row["type"])] = append(rows[fmt.Sprint(row["type"])], row)
			}
		}
	}
	return rows
}

// fieldsLeftOut lists the fields that every real row of a type has, and no simulated one.
func fieldsLeftOut(data any, live []any) (problems []string) {
	simulated := rowsByType(data)
	for kind, rows := range rowsByType(live...) {
		for name := range rows[0] {
			lacks := func(row object) bool { return row[name] == nil }
			has := func(row object) bool { return !lacks(row) }
			if len(simulated[kind]) > 0 && !slices.ContainsFunc(rows, lacks) && !slices.ContainsFunc(simulated[kind], has) {
				problems = append(problems, fmt.Sprintf("data.%s of a real %s is left out", name, kind))
			}
		}
	}
	return problems
}

// checkPrivileges calls a route without the privileges that the schema plainly asks for.
func (c *caller) checkPrivileges(faults Faults, route string, method apiMethod) []string {
	check := method.Permissions.Check
	if len(check) < 3 || string(check[0]) != `"perm"` || json.Unmarshal(check[2], &faults.MissingPrivileges) != nil {
		return nil
	}
	c.SetFaults(faults)
	if reply := c.call(c.sampleCall(route)); !strings.HasPrefix(reply, "403") {
		return []string{fmt.Sprintf("it answers without %s", strings.Join(faults.MissingPrivileges, ", "))}
	}
	return nil
}
