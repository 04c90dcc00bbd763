package e2e

import (
	"os"
	"strings"
	"testing"

	"pvefleet/proxmox/sim"
)

type liveGuests struct {
	Nodes  []struct{ Name, Status string }
	Guests []struct {
		VMID         int
		Name, Status string
		IP           *string
		IPState      string `json:"ip_state"`
		Managed      *bool
	}
}

// withoutRoot runs pvefleet on the lab's cluster from a folder that has no root.
func (l *lab) withoutRoot(args ...string) result {
	l.t.Helper()
	cmd := l.command(append([]string{"--endpoint", l.cluster.Endpoint()}, args...)...)
	cmd.Dir = l.t.TempDir()
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + l.home}, "PROXMOX_VE_API_TOKEN="+sim.Token, "PROXMOX_VE_INSECURE=true")
	return l.finish(cmd)
}

func TestStatusJoinsTheClusterWithTheState(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.cluster.SetFaults(sim.Faults{OfflineNodes: []string{"pve3"}, Agents: map[int]sim.Agent{500: sim.AgentLinkLocal}})
	status := decode[liveGuests](l.run("status", "--json").ok())
	states := map[int]string{101: "ok", 500: "link_local", 502: "node_offline"}
	for _, guest := range status.Guests {
		if want, listed := states[guest.VMID]; listed && (guest.IPState != want || (guest.IP != nil) != (want == "ok")) {
			t.Errorf("%d: got %+v, want %s", guest.VMID, guest, want)
		}
		if unmanaged := guest.VMID >= 500 && guest.VMID < 600; guest.Managed == nil || *guest.Managed == unmanaged {
			t.Errorf("%d: managed is %v", guest.VMID, guest.Managed)
		}
	}
	if len(status.Guests) != 9 || status.Nodes[2].Status != "offline" {
		t.Errorf("got %+v", status)
	}
	l.run("status").ok().says("legacy-03 502 pve3 vm unknown node offline unmanaged", "in sync")
	if guest := decode[liveGuests](l.withoutRoot("status", "--json").ok()).Guests[0]; guest.Managed != nil || guest.IP == nil {
		t.Errorf("without a root: %+v", guest)
	}
	l.cluster.SetFaults(sim.Faults{NoPrivileges: true})
	l.run("status").ok().says("credentials cannot see", "VM.Audit")
	l.cluster.SetFaults(sim.Faults{Unauthorized: true})
	l.run("status").exits(1).says("401")
	l.cluster.ResetCounters()
	l.run("status", "--offline").exits(1).says("--offline")
	if requests := l.cluster.Requests(""); requests != 0 {
		t.Errorf("%d requests under --offline", requests)
	}
}

func TestWaitAndSSH(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	waited := decode[liveGuests](l.run("wait", "--json").ok())
	if len(waited.Guests) != 4 {
		t.Fatalf("got %+v", waited)
	}
	ip := strings.Split(l.guest(101).Spec().IP(), "/")[0]
	l.run("wait", "101").ok().says("web-01 101 " + ip)
	l.run("ssh", "web-01", "--", "uptime").ok().says("-- " + l.guest(101).Config["ciuser"] + "@" + ip + " uptime")
	l.run("ssh", "proxy-01").ok().says("-- root@")
	l.run("wait", "nobody").exits(1).says("no guest is called")
	l.run("wait", "--timeout", "soon").exits(2)

	l.cluster.SetFaults(sim.Faults{Agents: map[int]sim.Agent{102: sim.AgentLinkLocal}})
	l.cluster.Edit(101, func(g *sim.Guest) { g.Config["agent"], g.Config["ciuser"] = "0", "-oProxyCommand=true" })
	l.run("wait", "web-01").exits(1).says("web-01 will not report", "agent is off")
	l.run("wait", "--timeout", "3").exits(4).says("web-01 is not waited for", "web-02: it has only a link-local address", "169.254.")
	l.run("ssh", "web-01").exits(1).says("not a plain user name")
	l.run("ssh", "web-01", "-l", "admin").ok().says("from its settings", "-- admin@"+ip)
	l.run("inventory", "--format", "ssh", "--managed").ok().says("Host web-01 HostName "+ip+" Host db-01", "Left out: web-02")
}
