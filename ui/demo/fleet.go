package demo

import (
	"pvefleet/proxmox/sim"
	"pvefleet/tfrunner/starter"
)

// shop is the demo's fleet: a proxy, two web servers and a database, on shared storage.
func shop() starter.Options {
	const gateway = "10.0.0.1"
	return starter.Options{
		Project: "shop", Environment: "dev", Node: "pve1",
		Datastore: "ceph", FileDatastore: "nfs", SharedDatastores: []string{"ceph", "nfs"},
		ImageURL:     "https://images.example.invalid/noble-cloudimg-amd64.img",
		ContainerURL: "https://images.example.invalid/debian-12-standard_amd64.tar.zst",
		PublicKeys:   []string{"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA ops@example.invalid"},
		VMs: []starter.Guest{
			{Name: "web-01", VMID: 101, Node: "pve1", Cores: 2, MemoryMB: 4096, DiskGB: 20, Address: "10.0.0.11/24", Gateway: gateway, Tags: []string{"role-web"}},
			{Name: "web-02", VMID: 102, Node: "pve2", Cores: 2, MemoryMB: 4096, DiskGB: 20, Address: "10.0.0.12/24", Gateway: gateway, Tags: []string{"role-web"}},
			{Name: "db-01", VMID: 121, Node: "pve1", Cores: 4, MemoryMB: 8192, DiskGB: 50, Address: "10.0.0.21/24", Gateway: gateway, Tags: []string{"role-db"}},
		},
		Containers: []starter.Guest{
			{Name: "proxy-01", VMID: 205, Node: "pve3", Cores: 1, MemoryMB: 512, DiskGB: 8, Address: "10.0.0.5/24", Gateway: gateway, Tags: []string{"role-proxy"}},
		},
	}
}

// neighbours are the guests that someone made by hand.
func neighbours() []sim.Guest {
	legacy := sim.NewVM(400, "old-shop", "pve1")
	legacy.Config["tags"] = "team-ops"
	nas := sim.NewVM(401, "nas", "pve2")
	nas.Config["tags"], nas.Config["memory"], nas.Config["agent"] = "team-ops", "16384", "0"
	dns := sim.NewContainer(402, "dns", "pve3")
	dns.Config["memory"] = "512"
	wiki := sim.NewVM(403, "wiki", "pve3")
	wiki.Running = false
	return []sim.Guest{legacy, nas, dns, wiki}
}
