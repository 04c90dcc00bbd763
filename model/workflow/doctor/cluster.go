package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/diagnose"
	"pvefleet/model/internal/provider"
	"pvefleet/model/versions"
)

// fileStorageTypes can store images, templates and snippets.
var fileStorageTypes = []string{"dir", "nfs", "cifs", "cephfs", "btrfs", "glusterfs"}

func (e *examination) usedNodes() []string {
	used := map[string]bool{}
	for _, guest := range e.guests() {
		used[guest.Node] = true
	}
	for _, use := range e.storageUses() {
		used[use.Node] = true
	}
	delete(used, "")
	return slices.Sorted(maps.Keys(used))
}

func (e *examination) nodes(c *Check) {
	var names []string
	used, online := e.usedNodes(), 0
	for _, node := range e.survey.Nodes {
		names = append(names, node.Name)
		switch {
		case node.Online():
			online++
		case slices.Contains(used, node.Name):
			c.add(model.Blocker, "node-down",
				"Bring the node back, or plan with --target for guests on other nodes. Never remove its guests from the state.",
				"%s is %s, and every plan of this root reads from it", node.Name, node.Status)
		default:
			c.add(model.Warning, "node-down", "Bring the node back. Until then its guests are shown as unknown.", "%s is %s", node.Name, node.Status)
		}
	}
	c.Summary = fmt.Sprintf("%d of %d online", online, len(names))
	switch {
	case e.status == nil:
		c.Summary += ", quorum cannot be read"
	case !e.status.Quorate:
		c.Summary += ", no quorum"
		c.add(model.Blocker, "no-quorum", quorumFix, "the cluster has no quorum, so even healthy nodes reject every change")
	case e.status.Name != "":
		c.Summary += ", quorate"
	}
	for _, name := range used {
		if !slices.Contains(names, name) {
			c.add(model.Blocker, "unknown-node", "Use one of: "+strings.Join(names, ", ")+". Names are case-sensitive and have no domain.",
				"the root names the node %q, which the cluster does not have", name)
		}
	}
}

// storageFault is a content type that a datastore does not allow.
type storageFault struct{ datastore, content string }

// checkImports covers the starters that build their template. Proxmox supported .ova imports one release earlier.
func (e *examination) checkImports(c *Check) {
	storesDiskImage := func(r model.Resource) bool {
		paths := provider.For(r.Type).Paths
		name := cmp.Or(paths.FileName.Text(r.Attributes), paths.Source.Text(r.Attributes))
		return paths.ContentType.Text(r.Attributes) == "import" && !strings.HasSuffix(name, ".ova")
	}
	if versions.IsOlder(e.version, diagnose.ImportsSince) && slices.ContainsFunc(e.resources(), storesDiskImage) {
		c.add(model.Blocker, "pve-too-old",
			"Upgrade the cluster, or clone a template that you created by hand. In a root from pvefleet init, set vm_clone_template_id.",
			"this root stores a disk image with the content type import, which needs Proxmox VE %s or later, and the cluster runs %s",
			diagnose.ImportsSince, e.version)
	}
}

func (e *examination) datastores(c *Check) {
	e.checkImports(c)
	if len(e.survey.Storages) == 0 {
		c.skip("this login sees no datastore")
		return
	}
	missing, inactive, refusing := map[string][]string{}, map[string][]string{}, map[storageFault]model.Storage{}
	var seen []string
	for _, use := range e.storageUses() {
		if node, _ := e.survey.Node(use.Node); !node.Online() || e.declaresStorage(use.Name) {
			continue
		}
		seen = append(seen, use.Name)
		switch storage, found := e.survey.Storage(use.Node, use.Name); {
		case !found:
			missing[use.Name] = append(missing[use.Name], use.Node)
		case !storage.Active:
			inactive[use.Name] = append(inactive[use.Name], use.Node)
		case use.content != "" && !storage.Accepts(use.content):
			refusing[storageFault{use.Name, use.content}] = storage
		}
	}
	c.Summary = listSome(seen)
	if len(seen) == 0 {
		c.Summary = "the root names none"
	}
	for _, name := range slices.Sorted(maps.Keys(missing)) {
		sure := e.survey.Permissions.Allows(model.StorageACL(name), "Datastore.Audit")
		fix := "Use one of: " + e.datastoresFor(missing[name][0], "") + ". Or add the node to it under Datacenter > Storage."
		c.add(model.BlockerIf(sure), "datastore-missing", fix, "this login sees no datastore %q on %s", name, listSome(missing[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(inactive)) {
		c.add(model.Blocker, "datastore-inactive", storageStatusFix, "%s is not available on %s", name, listSome(inactive[name]))
	}
	e.reportContent(c, refusing)
}

// reportContent prints one command per datastore, since a second one would undo the first.
func (e *examination) reportContent(c *Check, refusing map[storageFault]model.Storage) {
	wanted, stores := map[string][]string{}, map[string]model.Storage{}
	for fault, storage := range refusing {
		wanted[fault.datastore], stores[fault.datastore] = append(wanted[fault.datastore], fault.content), storage
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		storage, contents := stores[name], slices.Sorted(slices.Values(wanted[name]))
		fix := fmt.Sprintf("%spvesm set %s --content %s", asRoot, name, strings.Join(slices.Concat(storage.Content, contents), ","))
		needsFiles := slices.ContainsFunc(contents, func(content string) bool { return content != "images" && content != "rootdir" })
		if needsFiles && !slices.Contains(fileStorageTypes, storage.Type) {
			fix = fmt.Sprintf("A datastore of type %s cannot store files. Use a directory or a network share, such as: %s",
				storage.Type, e.datastoresFor(storage.Node, "iso"))
		}
		c.add(model.Blocker, "datastore-content", fix,
			"%s does not allow the content type %s, which this root stores there", name, strings.Join(contents, " or "))
	}
}

func (e *examination) declaresStorage(name string) bool {
	return slices.ContainsFunc(e.resources(), func(r model.Resource) bool {
		return strings.Contains(r.Type, "_storage_") && r.Attributes.Text("id") == name
	})
}

func (e *examination) datastoresFor(node, content string) string {
	var names []string
	for _, storage := range e.survey.Storages {
		if storage.Node == node && (content == "" || slices.Contains(storage.Content, content)) {
			names = append(names, storage.Name)
		}
	}
	return listSome(names)
}
