package proxmox

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strconv"
	"time"

	"pvefleet/model"
)

// resource is a row of /cluster/resources, of any type.
type resource struct {
	ID         text   `json:"id"`
	Type       text   `json:"type"`
	Node       text   `json:"node"`
	Status     text   `json:"status"`
	VMID       number `json:"vmid"`
	Name       text   `json:"name"`
	Template   number `json:"template"`
	Tags       text   `json:"tags"`
	Lock       text   `json:"lock"`
	HAState    text   `json:"hastate"`
	Pool       text   `json:"pool"`
	Uptime     number `json:"uptime"`
	CPU        number `json:"cpu"`
	MaxCPU     number `json:"maxcpu"`
	Mem        number `json:"mem"`
	MaxMem     number `json:"maxmem"`
	Disk       number `json:"disk"`
	MaxDisk    number `json:"maxdisk"`
	Storage    text   `json:"storage"`
	PluginType text   `json:"plugintype"`
	Content    text   `json:"content"`
	Shared     number `json:"shared"`
}

// Snapshot reads nodes, guests and storage in one request. Guests are in order of VMID.
func (c *Client) Snapshot(ctx context.Context) (model.Snapshot, error) {
	const what = "the list of guests"
	resources, err := readList[*resource](ctx, c, what, "/cluster/resources")
	if err != nil {
		return model.Snapshot{}, err
	}
	snapshot := model.Snapshot{At: time.Now(), Guests: make([]model.LiveGuest, 0, len(resources))}
	for _, r := range resources {
		if r == nil {
			continue
		}
		switch r.Type {
		case "node":
			snapshot.Nodes = append(snapshot.Nodes, r.node())
		case "storage":
			snapshot.Storages = append(snapshot.Storages, r.storage())
		case "qemu", "lxc":
			if guest := r.guest(); guest.VMID > 0 {
				snapshot.Guests = append(snapshot.Guests, guest)
			}
		}
	}
	// Even a caller with no privileges sees the nodes, so this cannot be an empty cluster.
	if len(snapshot.Nodes)+len(snapshot.Guests) == 0 {
		return model.Snapshot{}, c.notProxmox(what, "it lists no node")
	}
	slices.SortFunc(snapshot.Nodes, func(a, b model.Node) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortStableFunc(snapshot.Guests, func(a, b model.LiveGuest) int { return cmp.Compare(a.VMID, b.VMID) })
	snapshot.Guests = slices.CompactFunc(snapshot.Guests, func(a, b model.LiveGuest) bool { return a.VMID == b.VMID })
	slices.SortFunc(snapshot.Storages, func(a, b model.Storage) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Node, b.Node))
	})
	clearOfflineNodes(snapshot)
	return snapshot, nil
}

// clearOfflineNodes corrects the list, which shows an offline node's guests as running for five minutes.
func clearOfflineNodes(snapshot model.Snapshot) {
	for _, node := range snapshot.Nodes {
		if node.Online() {
			continue
		}
		for i := range snapshot.Storages {
			if storage := &snapshot.Storages[i]; storage.Node == node.Name {
				storage.Active, storage.Used, storage.Total = false, 0, 0
			}
		}
		for i := range snapshot.Guests {
			if guest := &snapshot.Guests[i]; guest.Node == node.Name {
				guest.NodeDown, guest.Status = true, "unknown"
				guest.CPU, guest.MemoryUsed, guest.Uptime = 0, 0, 0
			}
		}
	}
}

func (r *resource) status() string { return cmp.Or(string(r.Status), "unknown") }

func (r *resource) node() model.Node {
	return model.Node{
		Name: cmp.Or(string(r.Node), path.Base(string(r.ID))), Status: r.status(), Uptime: r.Uptime.duration(),
		CPU: float64(r.CPU), Cores: int(r.MaxCPU), MemoryUsed: r.Mem.size(), Memory: r.MaxMem.size(),
	}
}

func (r *resource) storage() model.Storage {
	return model.Storage{
		Name: string(r.Storage), Node: string(r.Node), Type: string(r.PluginType), Content: model.SplitTags(string(r.Content)),
		Shared: r.Shared != 0, Active: r.Status == "available", Used: r.Disk.size(), Total: r.MaxDisk.size(),
	}
}

func (r *resource) guest() model.LiveGuest {
	guest := model.LiveGuest{
		VMID: int(r.VMID), Kind: model.KindVM, Name: string(r.Name), Node: string(r.Node), Status: r.status(),
		Template: r.Template != 0, Tags: model.SplitTags(string(r.Tags)), Uptime: r.Uptime.duration(),
		CPU: float64(r.CPU), Cores: float64(r.MaxCPU), MemoryUsed: r.Mem.size(), Memory: r.MaxMem.size(), Disk: r.MaxDisk.size(),
		Lock: string(r.Lock), HAState: string(r.HAState), Pool: string(r.Pool),
	}
	if r.Type == "lxc" {
		guest.Kind = model.KindLXC
	}
	if guest.VMID == 0 {
		guest.VMID, _ = strconv.Atoi(path.Base(string(r.ID)))
	}
	return guest
}
