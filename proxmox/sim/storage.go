package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
)

// storageDigest imitates the hash of storage.cfg, which never changes here.
const storageDigest = "51a1ed0051a1ed0051a1ed0051a1ed0051a1ed00"

type datastore struct {
	name, kind, path string
	shared           bool
	content          []string
	total            model.Size
	full             bool
}

var datastores = []datastore{
	{
		name: "local", kind: "dir", path: "/var/lib/vz", content: []string{"backup", "import", "iso", "snippets", "vztmpl"},
		total: 200 * model.GiB,
	},
	{name: "local-lvm", kind: "lvmthin", content: []string{"images", "rootdir"}, total: 2 * model.TiB},
	{name: "ceph", kind: "rbd", shared: true, content: []string{"images", "rootdir"}, total: 8 * model.TiB},
	{
		name: "nfs", kind: "nfs", path: "/mnt/pve/nfs", shared: true, content: []string{"backup", "import", "iso", "snippets", "vztmpl"},
		total: 4 * model.TiB,
	},
}

func (c *Cluster) datastores() []datastore {
	stores := slices.Clone(datastores)
	if c.hasPBS {
		stores = append(stores, datastore{name: "pbs", kind: "pbs", shared: true, content: []string{"backup"}, total: 16 * model.TiB})
	}
	for i, store := range stores {
		stores[i].kind = cmp.Or(c.faults.StorageTypes[store.name], store.kind)
		stores[i].full = slices.Contains(c.faults.FullStorages, store.name)
		if content, replaced := c.faults.StorageContent[store.name]; replaced {
			stores[i].content = content
		}
	}
	return stores
}

func (c *Cluster) datastore(name string) (datastore, error) {
	for _, store := range c.datastores() {
		if store.name == name {
			return store, nil
		}
	}
	return datastore{}, fmt.Errorf("storage '%s' does not exist", name)
}

// requestedDatastore finds the datastore in a request, for a caller with one of the privileges.
func (c *Cluster) requestedDatastore(r *request, anyOf ...string) (datastore, error) {
	name := r.PathValue("storage")
	store, err := c.datastore(name)
	return store, cmp.Or(c.require("/storage/"+name, anyOf...), err)
}

// used is a constant that differs per node, unless the datastore is shared.
func (d datastore) used(node string) model.Size {
	if d.full {
		return d.total
	}
	if d.shared {
		node = ""
	}
	return d.total / 100 * model.Size(17+len(d.name)+6*slices.Index(nodeNames, node))
}

func (d datastore) settings() object {
	settings := object{"storage": d.name, "type": d.kind, "content": strings.Join(d.content, ","), "digest": storageDigest}
	if d.shared {
		settings["shared"] = 1
	}
	if d.path != "" {
		settings["path"] = d.path
	}
	if d.kind == "lvmthin" {
		settings["vgname"], settings["thinpool"] = "pve", "data"
	}
	return settings
}

func (d datastore) status(node string) object {
	return object{
		"storage": d.name, "type": d.kind, "content": strings.Join(d.content, ","), "shared": flag(d.shared),
		"active": 1, "enabled": 1, "total": d.total, "used": d.used(node), "avail": d.total - d.used(node),
	}
}

func (c *Cluster) storageSettings(r *request) (any, error) {
	store, err := c.requestedDatastore(r, "Datastore.Allocate")
	return store.settings(), err
}

func (c *Cluster) storageStatus(r *request) (any, error) {
	store, err := c.requestedDatastore(r, "Datastore.Audit", "Datastore.AllocateSpace")
	status := store.status(r.node)
	delete(status, "storage")
	return status, err
}

func (c *Cluster) visibleDatastores() []datastore {
	if !c.hasPrivilege("Datastore.Audit") {
		return nil
	}
	return c.datastores()
}

func (c *Cluster) listStorageSettings(*request) (any, error) {
	list := []object{}
	for _, store := range c.visibleDatastores() {
		settings := store.settings()
		if limit := c.retention[store.name].MaxProtected; limit != 0 {
			settings["max-protected-backups"] = limit
		}
		list = append(list, settings)
	}
	return list, nil
}

func (c *Cluster) listStorage(r *request) (any, error) {
	list := []object{}
	for _, store := range c.visibleDatastores() {
		if content := r.params["content"]; content == "" || slices.Contains(store.content, content) {
			list = append(list, store.status(r.node))
		}
	}
	return list, nil
}
