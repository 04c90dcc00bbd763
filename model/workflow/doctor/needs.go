package doctor

import (
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/diagnose"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
)

// anyGuest is the ACL path of a guest with an unknown VMID. Only inherited privileges apply to it.
const anyGuest = "/vms/*"

// right is a privilege on a path.
type right struct{ path, privilege string }

// need is a privilege that the root or the live views require.
type need struct {
	right
	// purpose completes "needed to".
	purpose string
	// optional is set when an apply works without it.
	optional bool
	// instead lists alternative sets of privileges.
	instead [][]right
}

// storageUse is a kind of content that the root puts on a datastore.
type storageUse struct {
	model.Datastore
	content string
	// resourceType is empty for a guest's disks, and for a file that the root only reads.
	resourceType string
}

func isUpload(resourceType string) bool { return provider.For(resourceType).Kind == provider.Upload }

func (e *examination) storageUses() []storageUse {
	var uses []storageUse
	add := func(node, datastore, content, resourceType string) {
		use := storageUse{Datastore: model.Datastore{Node: node, Name: datastore}, content: content, resourceType: resourceType}
		if datastore != "" && !strings.HasPrefix(datastore, "/") && !slices.Contains(uses, use) {
			uses = append(uses, use)
		}
	}
	for _, r := range e.resources() {
		if t := provider.For(r.Type); t.IsFile() {
			add(t.Paths.Node.Text(r.Attributes), t.Paths.Datastore.Text(r.Attributes), t.Paths.ContentType.Text(r.Attributes), r.Type)
		}
	}
	for _, guest := range e.guests() {
		t, content := provider.For(guest.Type), guest.Kind.DiskContent()
		for _, disk := range guest.Disks {
			add(guest.Node, disk.Datastore, content, "")
		}
		for _, datastore := range t.Paths.Datastores.Texts(guest.Attributes) {
			add(guest.Node, datastore, content, "")
		}
		files := append(slices.Clone(guest.Snippets), t.Paths.Image.Text(guest.Attributes))
		for _, disk := range t.DisksIn(guest.Attributes) {
			files = append(files, disk.Text(guest.Attributes, disk.ImportFrom))
		}
		for _, id := range files {
			datastore, name, _ := strings.Cut(id, ":")
			if content, _, isFile := strings.Cut(name, "/"); isFile {
				add(guest.Node, datastore, content, "")
			}
		}
	}
	return uses
}

func (e *examination) needs() []need {
	needs := []need{{right: right{"/", "Sys.Audit"}, purpose: "see quorum and the nodes' load", optional: true}}
	if e.Root == nil {
		return append(needs,
			need{right: right{anyGuest, "VM.Audit"}, purpose: "see guests", optional: true},
			need{right: right{"/storage", "Datastore.Audit"}, purpose: "see datastores", optional: true},
			e.agentNeed(anyGuest))
	}
	for _, guest := range e.guests() {
		needs = append(needs, e.guestNeeds(guest)...)
	}
	for _, use := range e.storageUses() {
		needs = append(needs, use.needs()...)
	}
	for _, r := range e.resources() {
		for _, n := range provider.NeedsOf(r.Type, r.Attributes) {
			if !n.OnlyToChange && diagnose.Enforces(e.version, n.SincePVE) {
				needs = append(needs, need{right: right{n.Path, n.Privilege}, purpose: n.Purpose})
			}
		}
	}
	return needs
}

// poolNeeds covers a guest that moves to another pool. A new guest joins its pool when it is created.
func (e *examination) poolNeeds(guest model.Guest) (needs []need) {
	live, exists := e.survey.Guest(e.vmidOf(guest))
	declared := provider.For(guest.Type).Paths.Pool.Text(guest.Attributes)
	if !exists || declared == "" || declared == live.Pool {
		return nil
	}
	// Without Pool.Audit the guest's pool is not shown, and it may be the right one.
	unsure := !e.survey.Permissions.Allows("/pool/"+declared, "Pool.Audit")
	for _, pool := range []string{declared, live.Pool} {
		if pool != "" {
			needs = append(needs, need{right: right{"/pool/" + pool, "Pool.Allocate"}, purpose: "move guests between pools", optional: unsure})
		}
	}
	return needs
}

// migrationNeeds are optional, as an apply that moves no VM works without them.
func (e *examination) migrationNeeds(guest model.Guest) (needs []need) {
	live, _ := e.survey.Guest(e.vmidOf(guest))
	for _, n := range provider.For(guest.Type).MigrationNeeds(guest.ProviderVersion, live.HAState != "") {
		// Every root already needs Sys.Audit.
		if n.Privilege != "Sys.Audit" {
			needs = append(needs, need{right: right{n.Path, n.Privilege}, purpose: n.Purpose, optional: true})
		}
	}
	return needs
}

func (e *examination) agentNeed(path string) need {
	return need{
		right: right{path, diagnose.AgentPrivilege(e.version)}, purpose: "read VMs' addresses from their agents", optional: true,
		instead: [][]right{{{path, "VM.GuestAgent.Unrestricted"}}},
	}
}

func guestPath(vmid int) string {
	if vmid <= 0 {
		return anyGuest
	}
	return model.GuestACL(vmid)
}

func (e *examination) guestNeeds(guest model.Guest) []need {
	path, paths := guestPath(e.vmidOf(guest)), provider.For(guest.Type).Paths
	migrates := paths.Migrate.Bool(guest.Attributes, false)
	var needs []need
	on := func(wanted bool, purpose string, privileges ...string) {
		for _, privilege := range privileges {
			if wanted {
				needs = append(needs, need{right: right{path, privilege}, purpose: purpose, optional: privilege == "VM.Migrate"})
			}
		}
	}
	on(true, "see guests; one that the provider cannot see is planned as new", "VM.Audit")
	on(true, "create and destroy guests", "VM.Allocate")
	on(true, "configure guests", "VM.Config.CPU", "VM.Config.Memory", "VM.Config.Disk", "VM.Config.Network", "VM.Config.Options")
	on(guest.Kind == model.KindVM, "configure guests", "VM.Config.HWType")
	on(guest.Kind == model.KindVM && guest.CloudInit, "set up cloud-init", "VM.Config.Cloudinit", "VM.Config.CDROM")
	on(!guest.Template, "start and stop guests", "VM.PowerMgmt")
	on(migrates, "move VMs between nodes", "VM.Migrate")
	if guest.Kind == model.KindVM && guest.Agent && !guest.Template {
		needs = append(needs, e.agentNeed(path))
	}
	// A guest inherits the privileges granted on its pool.
	if pool := paths.Pool.Text(guest.Attributes); pool != "" {
		for i := range needs {
			needs[i].instead = append(needs[i].instead, []right{{"/pool/" + pool, needs[i].privilege}})
		}
	}
	needs = append(needs, e.poolNeeds(guest)...)
	if migrates {
		needs = append(needs, e.migrationNeeds(guest)...)
	}
	if guest.CloneOf != 0 {
		needs = append(needs, need{right: right{guestPath(guest.CloneOf), "VM.Clone"}, purpose: "clone the template"})
	}
	for _, nic := range guest.NICs {
		if nic.Bridge != "" {
			needs = append(needs, e.bridgeNeed(nic))
		}
	}
	return needs
}

// bridgeNeed accepts SDN.Use in any zone, since the name reveals the zone only for a plain bridge.
func (e *examination) bridgeNeed(nic model.NIC) need {
	const zones = "/sdn/zones/"
	network := "/" + nic.Bridge
	if nic.VLAN != 0 {
		network += "/" + strconv.Itoa(nic.VLAN)
	}
	bridge := need{right: right{zones + "localnetwork" + network, "SDN.Use"}, purpose: "attach guests to a network"}
	if strings.HasPrefix(nic.Bridge, "vmbr") {
		return bridge
	}
	for path := range e.survey.Permissions {
		if rest, inZone := strings.CutPrefix(path, zones); inZone {
			zone, _, _ := strings.Cut(rest, "/")
			bridge.instead = append(bridge.instead, []right{{zones + zone + network, "SDN.Use"}})
		}
	}
	return bridge
}

func (use storageUse) needs() []need {
	on := func(privilege string) right { return right{model.StorageACL(use.Name), privilege} }
	needs := []need{{right: on("Datastore.Audit"), purpose: "see datastores", optional: true}}
	switch {
	case impact.IsDownload(use.resourceType):
		return append(needs,
			need{right: on("Datastore.AllocateTemplate"), purpose: "store images"},
			need{right: on("Datastore.Allocate"), purpose: "delete images", optional: true},
			need{
				right: right{strings.TrimSuffix("/nodes/"+use.Node, "/"), "Sys.AccessNetwork"}, purpose: "download images to a node",
				instead: [][]right{{{"/", "Sys.Audit"}, {"/", "Sys.Modify"}}},
			})
	case isUpload(use.resourceType) && use.content == "snippets":
		return append(needs, need{right: on("Datastore.Allocate"), purpose: "upload snippets"})
	case isUpload(use.resourceType):
		return append(needs, need{right: on("Datastore.AllocateTemplate"), purpose: "store images"})
	case use.content == "images" || use.content == "rootdir":
		return append(needs, need{right: on("Datastore.AllocateSpace"), purpose: "create disks"})
	}
	return needs
}
