package demo

import (
	"pvefleet/proxmox/sim"
	"pvefleet/tfrunner/starter"
)

// shop is the demo's fleet: a proxy, two web servers and a database, on shared storage.
func shop() starter.Options {
	guest := func(name string, vmid int, node string, cores, memoryMB, diskGB int, address, role string) starter.Guest {
		return starter.Guest{
			Name: name, VMID: vmid, Node: node, Cores: cores, MemoryMB: memoryMB, DiskGB: diskGB,
			Address: address, Gateway: "10.0.0.1", Tags: []string{role},
		}
	}
	return starter.Options{
		Project: "shop", Environment: "dev", Node: "pve1",
		Datastore: "ceph", FileDatastore: "nfs", SharedDatastores: []string{"ceph", "nfs"},
		ImageURL:     "https://images.example.invalid/noble-cloudimg-amd64.img",
		ContainerURL: "https://images.example.invalid/debian-12-standard_amd64.tar.zst",
		PublicKeys:   []string{"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA ops@example.invalid"},
		VMs: []starter.Guest{
			guest("web-01", 101, "pve1", 2, 4096, 20, "10.0.0.11/24", "role-web"),
			guest("web-02", 102, "pve2", 2, 4096, 20, "10.0.0.12/24", "role-web"),
			guest("db-01", 121, "pve1", 4, 8192, 50, "10.0.0.21/24", "role-db"),
		},
		Containers: []starter.Guest{
			guest("proxy-01", 205, "pve3", 1, 512, 8, "10.0.0.5/24", "role-proxy"),
		},
	}
}

// neighbours are the demo's unmanaged guests.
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
