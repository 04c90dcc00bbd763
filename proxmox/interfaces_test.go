package proxmox

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"pvefleet/model"
	"pvefleet/proxmox/sim"
)

func TestEverySampleReplyGivesItsPrimary(t *testing.T) {
	files := must(filepath.Glob("../testdata/agent-replies/*.json"))
	if corpus := os.Getenv("PVEFLEET_CORPUS"); corpus != "" {
		files = append(files, must(filepath.Glob(filepath.Join(corpus, "agent-replies", "*.json")))...)
	}
	if len(files) == 0 {
		t.Fatal("no samples")
	}
	for _, file := range files {
		var sample struct {
			Config  model.GuestConfig
			Reply   json.RawMessage
			Primary string
		}
		if err := json.Unmarshal(must(os.ReadFile(file)), &sample); err != nil {
			t.Fatal(err)
		}
		sample.Config["agent"] = "1"
		guest := running(101, "pve1")
		if strings.HasPrefix(filepath.Base(file), "lxc-") {
			guest.Kind = model.KindLXC
		}
		client := serveBody(t, string(sample.Reply))
		// The choice must be the same for a caller that may not read the configuration.
		for _, config := range []model.GuestConfig{sample.Config, nil} {
			if config == nil && sample.Config["ipconfig1"] != "" {
				continue
			}
			address := must(client.Address(t.Context(), guest, config))
			if address.IP != sample.Primary || (address.Why() == "") != (sample.Primary != "") {
				t.Errorf("%s: got %#v, want %q", file, address, sample.Primary)
			}
		}
	}
}

func TestAnOddReplyKeepsWhatIsSound(t *testing.T) {
	client := serveBody(t, `{"data":{"result":[7,{"name":"x","ip-addresses":"none"},
		{"name":"eth0\u001b]52;c;eA==\u0007","hardware-address":null,"ip-addresses":[
		{"ip-address":"-oProxyCommand=x"},null,{"ip-address":"::ffff:10.0.0.7","prefix":-1},{"ip-address":"10.0.0.8","prefix":"999"}]}]}}`)
	interfaces, address, err := client.Interfaces(t.Context(), running(101, "pve1"), nil)
	if err != nil || address.IP != "10.0.0.7" || interfaces[2].Name != "eth0" || len(interfaces[2].Addresses) != 2 {
		t.Errorf("got %v, %v, %v", interfaces, address, err)
	}
}

func TestEveryBlankHasItsReason(t *testing.T) {
	agentless, stopped, container := sim.NewVM(102, "b", "pve1"), sim.NewVM(103, "c", "pve1"), sim.NewContainer(104, "d", "pve1")
	delete(agentless.Config, "agent")
	stopped.Running, container.Running = false, false
	cluster := startCluster(t, sim.NewVM(101, "a", "pve1"), agentless, stopped, container)
	client := connect(t, cluster.Connection())
	for _, c := range []struct {
		vmid   int
		faults sim.Faults
		want   model.AddressState
	}{
		{101, sim.Faults{}, model.AddressOK},
		{101, sim.Faults{AllAgents: sim.AgentSilent}, model.AddressAgentSilent},
		{101, sim.Faults{AllAgents: sim.AgentLinkLocal}, model.AddressLinkLocal},
		{101, sim.Faults{AllAgents: sim.AgentRefusing}, model.AddressAgentOff},
		{101, sim.Faults{PVE8: true, MissingPrivileges: []string{"VM.Monitor"}}, model.AddressNoPermission},
		{101, sim.Faults{OfflineNodes: []string{"pve1"}}, model.AddressNodeOffline},
		{102, sim.Faults{}, model.AddressAgentOff},
		{103, sim.Faults{}, model.AddressStopped},
		{104, sim.Faults{}, model.AddressStopped},
		{105, sim.Faults{}, model.AddressNotAsked},
	} {
		cluster.SetFaults(c.faults)
		guest := running(c.vmid, "pve1")
		if c.vmid == container.VMID {
			guest.Kind = model.KindLXC
		}
		if got := must(client.Address(t.Context(), guest, nil)); got.State != c.want {
			t.Errorf("%d with %+v: got %#v, want %s", c.vmid, c.faults, got, c.want)
		}
	}
}

func TestAgentQueriesOnANodeAreLimited(t *testing.T) {
	const guests = 6
	cluster := startCluster(t)
	for i := range guests {
		cluster.Add(sim.NewVM(101+i, "vm", "pve1"))
	}
	client := connect(t, cluster.Connection())
	peak := func(agents sim.Agent) int {
		cluster.SetFaults(sim.Faults{Latency: 10 * time.Millisecond, AllAgents: agents})
		cluster.ResetCounters()
		var group sync.WaitGroup
		for i := range guests {
			group.Go(func() { must(client.Address(t.Context(), running(101+i, "pve1"), nil)) })
		}
		group.Wait()
		return cluster.PeakAgentQueries("pve1")
	}
	if got := peak(sim.AgentSilent); got > 2 {
		t.Errorf("%d at first", got)
	}
	if got := peak(sim.AgentReady); got != 1 {
		t.Errorf("%d for agents that were silent", got)
	}
	client.SetApplying(true)
	if got := peak(sim.AgentReady); got != 1 {
		t.Errorf("%d during an apply", got)
	}
}

func TestAnAgentThatWillNeverAnswerIsOffInEveryWording(t *testing.T) {
	const disabled = "The command guest-network-get-interfaces has been disabled"
	agentError := func(class, description string) string {
		return `{"data":{"result":{"error":{"class":"` + class + `","desc":"` + description + `"}}}}`
	}
	for body, status := range map[string]int{
		agentError("GenericError", disabled+" for this instance"):                                         http.StatusOK,
		agentError("Unsupported", "this feature or command is not currently supported"):                   http.StatusOK,
		`{"data":null,"message":"Agent error: Command guest-network-get-interfaces has been disabled\n"}`: http.StatusInternalServerError,
	} {
		client := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = w.Write([]byte(body))
		})
		if got := must(client.Address(t.Context(), running(101, "pve1"), nil)); got.State != model.AddressAgentOff || got.Detail == "" {
			t.Errorf("%s: got %#v", body, got)
		}
	}
}

func TestAnEmptyConfigurationDoesNotTurnTheAgentOff(t *testing.T) {
	if config, err := serveBody(t, `{"data":{}}`).Config(t.Context(), running(101, "pve1")); config != nil || err == nil {
		t.Errorf("got %v, %v", config, err)
	}
}

func TestAContainersIDMapAndEnvironmentAreRead(t *testing.T) {
	const body = `{"data":{"env":"A=b\u0000C=d","lxc":[["lxc.idmap","u 0 1000 1"],["lxc.cap.drop",""],["lxc.idmap","g 0 1000 1"]]}}`
	config := must(serveBody(t, body).Config(t.Context(), running(101, "pve1")))
	if got := [3]string{config["env"], config["idmap0"], config["idmap1"]}; got != [3]string{"A=b C=d", "u 0 1000 1", "g 0 1000 1"} {
		t.Errorf("got %q", config)
	}
}
