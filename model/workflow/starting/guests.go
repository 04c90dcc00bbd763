package starting

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"pvefleet/model"
)

// Each kind of guest gets the first free VMID after these.
const (
	beforeTemplates     = 8999
	beforeWindows       = 199
	beforeControlPlanes = 300
	beforeWorkers       = 310
)

// hosts lists the online nodes that have the root's datastores and bridge, its own node first.
func (d *draft) hosts() []string {
	b := d.Blueprint
	hosts := []string{b.Node}
	for _, node := range d.cluster.Nodes {
		has := func(datastore string) bool {
			_, visible := d.cluster.Storage(b.Node, datastore)
			storage, _ := d.cluster.Storage(node.Name, datastore)
			return !visible || storage.Active
		}
		bridged := len(d.cluster.Bridges[node.Name]) == 0 || slices.Contains(d.cluster.Bridges[node.Name], b.Bridge)
		if node.Name != b.Node && node.Online() && bridged && has(b.Datastore) && has(b.FileDatastore) {
			hosts = append(hosts, node.Name)
		}
	}
	return hosts
}

func (d *draft) addTemplates() {
	b := &d.Blueprint
	for _, storage := range d.cluster.Storages {
		if storage.Shared && !slices.Contains(b.SharedDatastores, storage.Name) {
			b.SharedDatastores = append(b.SharedDatastores, storage.Name)
		}
	}
	slices.Sort(b.SharedDatastores)
	d.allocator.Take(model.Spec{VMID: b.CloneTemplate})
	if b.CloneTemplate != 0 {
		return
	}
	b.TemplateVMID = d.allocator.VMID(beforeTemplates)
	if isKubernetes(d) && !slices.Contains(b.SharedDatastores, b.Datastore) {
		b.NodeTemplates = map[string]int{}
		for _, host := range d.hosts()[1:] {
			b.NodeTemplates[host] = d.allocator.VMID(beforeTemplates)
		}
	}
}

// addGuests declares the starter's own guests. The cloud starter has none.
func (d *draft) addGuests() {
	switch d.Blueprint.Starter {
	case Windows:
		for _, name := range d.names("windows", 2) {
			d.Blueprint.VMs = append(d.Blueprint.VMs, Guest{
				Name: name, VMID: d.allocator.VMID(beforeWindows), Cores: 2, MemoryMB: 4096, Address: "dhcp", Windows: true,
				BIOS: d.templateBIOS(), Tags: []string{"role-windows"},
			})
		}
	case Kubernetes:
		d.allocator.Take(model.Spec{NICs: []model.NIC{{Gateway: d.gateway, Gateway6: d.gateway6}}})
		d.addNodes("control", beforeControlPlanes, Guest{Cores: 2, MemoryMB: 4096, DiskGB: 32, Tags: []string{"role-control-plane"}})
		d.addNodes("worker", beforeWorkers, Guest{Cores: 2, MemoryMB: 8192, DiskGB: 64, Tags: []string{"role-worker"}})
	}
}

// templateBIOS returns the template's BIOS. Proxmox omits the setting for its default, seabios.
func (d *draft) templateBIOS() string {
	if config, read := d.cluster.Configs[d.Blueprint.CloneTemplate]; read {
		return cmp.Or(config["bios"], "seabios")
	}
	return "ovmf"
}

func (d *draft) names(stem string, count int) []string {
	return d.allocator.Names(d.allocator.NextName(stem+"-00"), count)
}

// addNodes spreads three guests over the hosts, round-robin.
func (d *draft) addNodes(stem string, beforeVMIDs int, like Guest) {
	hosts := d.hosts()
	for _, name := range d.names(stem, 3) {
		guest := like
		guest.Name, guest.VMID, guest.Node = name, d.allocator.VMID(beforeVMIDs), hosts[len(d.Blueprint.VMs)%len(hosts)]
		guest.Address, guest.Gateway = d.addressAfter(d.network, virtualAddressKey), d.gateway
		if d.network6.IsValid() {
			guest.Address6, guest.Gateway6 = d.addressAfter(netip.PrefixFrom(d.network6.Addr().Prev(), d.network6.Bits()), "ipv6"), d.gateway6
		}
		d.Blueprint.VMs = append(d.Blueprint.VMs, guest)
	}
}

// addressAfter allocates the next free address. It reports a full subnet on the question with this key.
func (d *draft) addressAfter(start netip.Prefix, key string) string {
	address, err := d.allocator.Address(start.String())
	if err != nil {
		at := slices.IndexFunc(d.Questions, func(q Question) bool { return q.Key == key })
		d.Questions[at].Problem = fmt.Errorf("%s has no room for six nodes: choose a larger subnet", start.Masked())
	}
	return address
}
