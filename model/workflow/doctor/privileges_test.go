package doctor

import (
	"testing"

	"pvefleet/proxmox/sim"
)

func TestPrivilegesBeyondGuests(t *testing.T) {
	with := func(settings string) func(*setup) {
		return edited("main.tf", "migrate   = true", "migrate = true\n"+settings)
	}
	container := func(settings string) func(*setup) {
		return tracked("ct.tf", "resource \"proxmox_virtual_environment_container\" \"a\" {\nnode_name = \"pve1\"\n"+settings+"\n}")
	}
	underHA := func(s *setup) { s.cluster.Edit(101, func(g *sim.Guest) { g.HAState = "started" }) }
	without := func(privilege string) func(*setup) { return holding(map[string][]string{"/": {privilege}}) }
	blocker, warning := list("blocker missing-privilege"), list("warning missing-privilege")
	run(t, []scenario{
		{
			"start order", all(with("startup { order = 1 }"), without("Sys.Modify")), blocker,
			list("Sys.Modify on /, needed to set", "also allows"),
		},
		{"privileged container", all(container(""), without("Sys.Modify")), blocker, list("create a privileged container")},
		{"unprivileged container", all(container("unprivileged = true"), without("Sys.Modify")), nil, nil},
		{"privileged container on 8", all(container(""), faults(sim.Faults{PVE8: true, MissingPrivileges: list("Sys.Modify")})), nil, nil},
		{"mapping", all(with(`hostpci { mapping = "gpu" }`), lacking("Mapping.Use")), blocker, list("Mapping.Use on /mapping/pci/gpu")},
		{"guest that joins a pool", all(with(`pool_id = "shop"`), lacking("Pool.Allocate")), blocker, list("Pool.Allocate on /pool/shop")},
		{"new guest in a pool", all(container("unprivileged = true\npool_id = \"shop\""), lacking("Pool.Allocate")), nil, nil},
		{
			"pool", all(tracked("pool.tf", `resource "proxmox_pool" "a" { poolid = "lab" }`), lacking("Pool.Allocate")), blocker,
			list("manage pools"),
		},
		{"migration under HA", all(underHA, lacking("Sys.Console")), warning, list("Sys.Console on /, needed to move a VM that HA manages")},
		{"migration without HA", lacking("Sys.Console"), nil, nil},
	})
}
