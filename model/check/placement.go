package check

import (
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/internal/provider"
)

// placement checks that the guest's node exists and has what the guest needs.
func (c *guestCheck) placement() {
	guest := c.guest
	if c.survey == nil || guest.Node == "" || len(c.survey.Nodes) == 0 {
		return
	}
	path := guest.FactPath(model.FactNode)
	node, known := c.survey.Node(guest.Node)
	switch {
	case !known:
		var names []string
		for _, node := range c.survey.Nodes {
			names = append(names, node.Name)
		}
		c.report(problem{"unknown-node", model.BlockerIf(!c.ignores(path)), path, guest.Node, oneOf(names)}, NoNode, guest.Node)
	case !node.Online():
		c.report(problem{"node-offline", model.Warning, path, guest.Node, "Bring the node back before you plan."},
			"its node %s is %s", node.Name, node.Status)
	default:
		c.capacity(node)
		c.datastores()
		c.bridges()
	}
}

func (c *guestCheck) capacity(node model.Node) {
	guest := c.guest
	if cores := guest.VCPUs(); node.Cores > 0 && cores > node.Cores {
		// A VM with too many cores does not start. A container just gets the cores that exist.
		path := guest.FactPath(model.FactCores)
		c.report(problem{"too-many-cores", model.BlockerIf(guest.Kind == model.KindVM && guest.Started && !c.ignores(path)), path,
			strconv.Itoa(cores) + "@" + node.Name, "Use at most " + strconv.Itoa(node.Cores) + "."},
			"%d cores are more than the %d that %s has", cores, node.Cores, node.Name)
	}
	if memory := guest.Memory(); node.Memory > 0 && memory > node.Memory {
		path, value := guest.FactPath(model.FactMemory), memory.String()+"@"+node.Name
		c.report(problem{"too-much-memory", model.Warning, path, value, "Lower it, or use a larger node."},
			"%s of memory is more than the %s that %s has", memory, node.Memory, node.Name)
	}
}

func (c *guestCheck) datastores() {
	guest := c.guest
	var names []string
	for _, disk := range guest.Disks {
		names = append(names, disk.Datastore)
	}
	names = append(names, provider.For(guest.Type).Paths.Datastores.Texts(guest.Attributes)...)
	content := guest.Kind.DiskContent()
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		storage, found := c.survey.Storage(guest.Node, name)
		if name == "" || (found && storage.Accepts(content)) || c.mayCreate(name, "_storage_") {
			continue
		}
		path := c.pathOf(name, lastSteps(provider.For(guest.Type).PathsFor(provider.DatastoreRole))...)
		at := problem{path: path, value: name + "@" + guest.Node, fix: oneOf(datastoresFor(c.survey, guest.Node, content))}
		applies := !c.ignores(at.path) && !c.alreadyHas(at.path)
		if found {
			at.code, at.severity = "datastore-content", model.BlockerIf(applies)
			c.report(at, WrongContent, name, content)
		} else if sure := c.tokenCanSee(model.StorageACL(name), "Datastore.Audit"); sure || len(c.survey.Storages) > 0 {
			at.code, at.severity = "unknown-datastore", model.BlockerIf(sure && applies)
			c.report(at, NoDatastore+"%s", guest.Node, name, unlessHidden(sure))
		}
	}
}

func (c *guestCheck) bridges() {
	guest := c.guest
	bridges := c.survey.Bridges[guest.Node]
	if len(bridges) == 0 {
		return
	}
	for _, nic := range guest.NICs {
		if nic.Bridge == "" || slices.Contains(bridges, nic.Bridge) || c.mayCreate(nic.Bridge, "_bridge", "_vnet") {
			continue
		}
		// Without privileges on all zones, the list may leave out this network.
		zone := "/sdn/zones/" + nic.Bridge
		sure := c.tokenCanSee(zone, "SDN.Audit") || c.tokenCanSee(zone, "SDN.Use")
		path := c.pathOf(nic.Bridge, "bridge")
		severity := model.BlockerIf(sure && !c.ignores(path) && !c.alreadyHas(path))
		c.report(problem{"unknown-bridge", severity, path, nic.Bridge + "@" + guest.Node, oneOf(bridges)},
			"%s has no bridge %q%s", guest.Node, nic.Bridge, unlessHidden(sure))
	}
}

// alreadyHas reports whether the state shows that this value was already applied on this node.
func (c *guestCheck) alreadyHas(path string) bool {
	recorded := c.recorded(c.guest)
	return recorded != nil && recorded.Node == c.guest.Node && recorded.Attributes.Text(path) == c.guest.Attributes.Text(path) && path != ""
}

func datastoresFor(survey *model.Survey, node, content string) (names []string) {
	for _, storage := range survey.Storages {
		if storage.Node == node && storage.Accepts(content) {
			names = append(names, storage.Name)
		}
	}
	return names
}

func unlessHidden(sure bool) string {
	if sure {
		return ""
	}
	return " that this token can see"
}

func oneOf(names []string) string {
	if len(names) == 0 {
		return "Correct the name, or create it in Proxmox first."
	}
	return "Use one of: " + strings.Join(slices.Sorted(slices.Values(names)), ", ") + "."
}

func lastSteps(paths []string) []string {
	for i, path := range paths {
		paths[i] = attrpath.Last(path)
	}
	return paths
}
