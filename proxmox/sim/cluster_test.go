package sim

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
)

// caller speaks to a cluster over verified TLS.
type caller struct {
	*Cluster
	t      testing.TB
	http   *http.Client
	header http.Header
}

func start(t testing.TB, options Options) *caller {
	cluster, err := Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(cluster.Certificate())
	return &caller{
		Cluster: cluster, t: t, header: http.Header{"Authorization": {"PVEAPIToken=" + Token}},
		http: &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}},
	}
}

// call takes "METHOD /path?parameters", and returns the status line and the body.
func (c *caller) call(line string) string { return c.callAt(c.Endpoint(), line) }

func (c *caller) callAt(endpoint, line string) string {
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequest(method, endpoint+"api2/json"+path, nil)
	if err != nil {
		return err.Error()
	}
	request.Header = c.header.Clone()
	response, err := c.http.Do(request)
	if err != nil {
		return "dropped"
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.Status + " " + string(body)
}

// outcome is call, but gives the status of the task if one is started.
func (c *caller) outcome(line string) string {
	reply := c.call(line)
	if _, rest, started := strings.Cut(reply, `{"data":"UPID:`); started {
		upid, _, _ := strings.Cut(rest, `"`)
		return c.call("GET /nodes/pve1/tasks/" + url.PathEscape("UPID:"+upid) + "/status")
	}
	return reply
}

func (c *caller) expect(line, want string) {
	c.t.Helper()
	if got := c.outcome(line); !strings.Contains(got, want) {
		c.t.Errorf("%s\n got %s\nwant %s", line, got, want)
	}
}

const (
	vm500     = "/nodes/pve1/qemu/500"
	agent500  = "GET " + vm500 + "/agent/network-get-interfaces"
	succeeded = `"exitstatus":"OK"`
)

func TestEachFaultChangesItsReply(t *testing.T) {
	c := start(t, Options{Guests: 4})
	for _, test := range []struct {
		faults             Faults
		line, normal, want string
	}{
		{Faults{Outage: true}, "GET /version", "9.0.3", "dropped"},
		{Faults{PVE8: true}, "GET /access/permissions", "VM.GuestAgent.Audit", "VM.Monitor"},
		{Faults{Unauthorized: true}, "GET /version", "200", "401 Authentication failed!"},
		{Faults{NoPrivileges: true}, "GET /cluster/resources?type=vm", "legacy-04", `200 OK {"data":[]}`},
		{Faults{NoPrivileges: true}, "GET /access/permissions", "VM.Audit", `{"data":{}}`},
		{Faults{HiddenGuests: []int{500}}, "GET " + vm500 + "/config", `"cores":2`, "403 Permission check failed (/vms/500, VM.Audit)"},
		{
			Faults{MissingPrivileges: []string{"SDN.Use"}}, "PUT " + vm500 + "/config?net1=virtio,bridge=vmbr1,tag=20", "200",
			"(/sdn/zones/localnetwork/vmbr1/20, SDN.Use)",
		},
		{
			Faults{MissingPrivileges: []string{"Sys.AccessNetwork"}}, "GET /nodes/pve1/query-url-metadata?url=x", "629145600",
			"403 Permission check failed {",
		},
		{Faults{UpstreamSize: 7}, "GET /nodes/pve1/query-url-metadata?url=x", "629145600", `"size":7`},
		{Faults{OfflineNodes: []string{"pve1"}}, "GET " + vm500 + "/rrddata", `"maxmem"`, "595 No route to host"},
		{Faults{OfflineNodes: []string{"pve2", "pve3"}}, "GET /cluster/status", `"quorate":1`, `"quorate":0`},
		{Faults{OfflineNodes: []string{"pve2", "pve3"}}, "PUT " + vm500 + "/config?onboot=1", "200", "no quorum"},
		{Faults{AllAgents: AgentSilent}, agent500, "10.20.0.10", "500 QEMU guest agent is not running"},
		{Faults{Agents: map[int]Agent{500: AgentLinkLocal}}, agent500, "10.20.0.10", "169.254."},
		{Faults{AllAgents: AgentRefusing}, agent500, "10.20.0.10", `"result":{"error"`},
		{
			Faults{AgentReplies: map[int]json.RawMessage{503: []byte(`[7]`)}}, "GET /nodes/pve1/lxc/503/interfaces", `"inet":"10.20.0.13/16"`,
			"[7]",
		},
		{Faults{OddRecords: []json.RawMessage{[]byte(`{"vmid":"x"}`)}}, "GET /cluster/resources", `"storage/pve3/ceph"`, `{"vmid":"x"}`},
		{
			Faults{StorageContent: map[string][]string{"local": {"iso"}}},
			"POST /nodes/pve1/storage/local/download-url?content=import&filename=a.qcow2", succeeded, "not configured for content-type",
		},
		{Faults{FailStart: []int{500}}, "POST " + vm500 + "/status/reboot", succeeded, "QEMU exited with code 1"},
	} {
		c.SetFaults(Faults{})
		c.expect(test.line, test.normal)
		c.SetFaults(test.faults)
		c.expect(test.line, test.want)
	}
}

func TestRefusesWhatProxmoxRefuses(t *testing.T) {
	c := start(t, Options{Guests: 4})
	c.Add(NewTemplate(9000, "golden", "pve1", "ceph"), NewTemplate(9001, "local", "pve1", "local-lvm"))
	for _, step := range [][2]string{
		{"GET /nowhere", "501 Method 'GET /nowhere' not implemented"},
		{"GET /cluster/nextid?vmid=503", "400 Parameter verification failed."},
		{"GET /nodes/pve2/qemu/500/config", "does not exist"},
		{"PUT " + vm500 + "/config?cores=3&tags=role:web", "invalid characters in tag"},
		{"GET " + vm500 + "/config", `"cores":2`},
		{"PUT " + vm500 + "/config?ipconfig0=ip=10.0.0.1", "valid ipv4 network configuration"},
		{"PUT " + vm500 + "/config?name=web_01", "valid DNS name"},
		{"PUT " + vm500 + "/config?scsi1=local:8", "does not support vm images"},
		{"PUT " + vm500 + "/resize?disk=scsi0&size=10G", "shrinking disks is not supported"},
		{"DELETE " + vm500, "VM 500 is running"},
		{"POST /nodes/pve1/storage/local/download-url?content=import&filename=a.img", "wrong extension"},
		{"POST /nodes/pve1/qemu/9000/clone?newid=500", "config file already exists"},
		{"POST /nodes/pve1/qemu/9001/clone?newid=101&target=pve2", "VM uses local storage"},
		{"POST /nodes/pve1/qemu/9000/clone?newid=101", succeeded},
		{"GET /nodes/pve1/qemu/101/config", "ceph:base-9000-disk-0/vm-101-disk-0,size=8G"},
		{"DELETE /nodes/pve1/qemu/9000", "still in use by linked clones"},
		{"PUT /nodes/pve1/qemu/101/config?cores=64&protection=1", "200"},
		{"POST /nodes/pve1/qemu/101/status/start", "MAX 32 vcpus"},
		{"DELETE /nodes/pve1/qemu/101", "protection mode enabled"},
		{"GET /cluster/tasks", `"status":"MAX 32 vcpus`},
	} {
		c.expect(step[0], step[1])
	}
}

func TestChangesStayPendingUntilTheNextStart(t *testing.T) {
	c := start(t, Options{Guests: 1})
	if err := c.Configure(500, map[string]string{"cores": "4", "tags": "B;a;b", "cipassword": "hunter2"}); err != nil {
		t.Fatal(err)
	}
	c.expect("GET "+vm500+"/pending", `{"key":"cores","pending":4,"value":2}`)
	c.expect("GET "+vm500+"/config", `"cipassword":"**********","cores":4`)
	c.expect("GET /cluster/resources", `"tags":"a;b"`)
	c.expect("GET /cluster/resources", `"maxcpu":2,`)
	c.expect("POST "+vm500+"/status/reboot", succeeded)
	c.expect("GET "+vm500+"/pending", `{"key":"cores","value":4}`)
	if calls := c.PowerCalls(); !slices.Equal(calls, []PowerCall{{500, "reboot"}}) {
		t.Errorf("power calls: %v", calls)
	}
}

func TestAgentGoesFromSilentOverLinkLocalToItsAddress(t *testing.T) {
	c := start(t, Options{Guests: 1, Faults: Faults{AgentSilentFor: time.Hour, LinkLocalFor: time.Hour}})
	c.expect("POST "+vm500+"/status/reboot", succeeded)
	for _, want := range []string{"agent is not running", "169.254.", "10.20.0.10"} {
		c.expect(agent500, want)
		c.Edit(500, func(g *Guest) { g.bootedAt = g.bootedAt.Add(-time.Hour) })
	}
}

func TestHeldCloneIsLockedUntilReleased(t *testing.T) {
	c := start(t, Options{Faults: Faults{HoldClones: true, StatisticsLag: time.Hour}})
	c.Add(NewTemplate(9000, "golden", "pve1", "local-lvm"))
	c.expect("POST /nodes/pve1/qemu/9000/clone?newid=101&full=1", `"status":"running"`)
	c.expect("GET /cluster/resources", `"status":"unknown","lock":"clone"}`)
	c.expect("PUT /nodes/pve1/qemu/101/config?cores=1", "VM is locked (clone)")
	held := c.Cloning()
	c.SetFaults(Faults{})
	if held != 1 || c.Cloning() != 0 {
		t.Errorf("%d clones were held, and %d still are", held, c.Cloning())
	}
	c.expect("PUT /nodes/pve1/qemu/101/config?cores=1", "200")
}

func TestTicketsAreRenewedAndExpire(t *testing.T) {
	c := start(t, Options{})
	login := func(password string) string {
		_, rest, _ := strings.Cut(c.call("POST /access/ticket?username=root@pam&password="+url.QueryEscape(password)), `"ticket":"`)
		ticket, _, _ := strings.Cut(rest, `"`)
		return ticket
	}
	if login("wrong") != "" {
		t.Error("a wrong password got a ticket")
	}
	c.header = http.Header{"Cookie": {"PVEAuthCookie=" + login(login(Password))}}
	c.expect("GET /version", "200")
	c.expect("POST /nodes/pve1/qemu?vmid=100", "invalid csrf token")
	c.ExpireTickets()
	c.expect("GET /version", "401")
}

func TestOnlyAnOfflineNodesOwnEndpointIsDead(t *testing.T) {
	c := start(t, Options{Faults: Faults{OfflineNodes: []string{"pve2"}}})
	dead, alive := c.callAt(c.NodeEndpoint("pve2"), "GET /version"), c.callAt(c.NodeEndpoint("pve3"), "GET /version")
	if dead != "dropped" || alive == "dropped" {
		t.Errorf("pve2: %s, pve3: %s", dead, alive)
	}
}

func TestCountsAgentQueriesInFlight(t *testing.T) {
	c := start(t, Options{Guests: 1, Faults: Faults{Stall: true}})
	var queries sync.WaitGroup
	for range 3 {
		queries.Go(func() { c.call(agent500) })
	}
	for tick := time.Tick(time.Millisecond); c.Requests("/agent/") < 3; {
		<-tick
	}
	c.Close()
	queries.Wait()
	if here, elsewhere := c.PeakAgentQueries("pve1"), c.PeakAgentQueries("pve2"); here != 3 || elsewhere != 0 || len(c.Writes()) != 0 {
		t.Errorf("peaks %d and %d, writes %v", here, elsewhere, c.Writes())
	}
}

func TestSSHStoresSnippetsAndRunsNothing(t *testing.T) {
	c := start(t, Options{})
	key, err := ssh.ParsePrivateKey(c.SSHPrivateKey())
	if err != nil {
		t.Fatal(err)
	}
	run := func(script string) error {
		client, err := ssh.Dial("tcp", fmt.Sprint("127.0.0.1:", c.SSHPorts()["pve2"]),
			&ssh.ClientConfig{User: "root", Auth: []ssh.AuthMethod{ssh.PublicKeys(key)}, HostKeyCallback: ssh.FixedHostKey(key.PublicKey())})
		if err != nil {
			return err
		}
		defer client.Close()
		session, err := client.NewSession()
		if err != nil {
			return err
		}
		session.Stdin = strings.NewReader("#cloud-config")
		return session.Run(script)
	}
	const upload = "/bin/bash -c 'try_sudo /usr/bin/tee /var/lib/vz/snippets/a.yaml'"
	err = run(upload)
	if content, _ := c.File("pve2", "local:snippets/a.yaml"); err != nil || content != "#cloud-config" {
		t.Errorf("stored %q: %v", content, err)
	}
	if run("true") == nil || run("/bin/bash -c '/usr/bin/tee /elsewhere/a.yaml'") == nil {
		t.Error("an unknown script was accepted")
	}
	if files := c.Files(); !slices.Equal(files, []string{"pve2/local:snippets/a.yaml"}) {
		t.Errorf("files: %v", files)
	}
	c.SetFaults(Faults{SSHRefused: true})
	if run(upload) == nil {
		t.Error("the login was not refused")
	}
}

func TestSeededGuestsAreDistinct(t *testing.T) {
	const count = 5000
	seen := map[string]bool{}
	for _, guest := range start(t, Options{Guests: count}).Guests() {
		nic := guest.Spec().NICs[0]
		seen[guest.Name()], seen[nic.MAC], seen[nic.IPv4] = true, true, true
	}
	if len(seen) != 3*count {
		t.Errorf("%d distinct names, MACs and addresses, want %d", len(seen), 3*count)
	}
}

func BenchmarkSeedAndList(b *testing.B) {
	for _, count := range []int{500, 5000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				c := start(b, Options{Guests: count})
				c.expect("GET /cluster/resources", "200")
				c.Close()
			}
		})
	}
}
