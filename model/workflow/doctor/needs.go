package doctor

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/diagnose"
)

// anyGuest is the path of a guest whose VMID is not known, on which only inherited rights count.
const anyGuest = "/vms/*"

// right is a privilege on a path.
type right struct{ path, privilege string }

// need is a right that the root or the live views call for.
type need struct {
	right
	// purpose completes "needed to".
	purpose string
	// optional is set when an apply works without it.
	optional bool
	// instead holds other sets of rights that would do.
	instead [][]right
}

// storageUse is a kind of content that the root puts on a datastore.
type storageUse struct {
	model.Datastore
	content string
	// resourceType is empty for a guest's disks, and for a file that the root only reads.
	resourceType string
}

func isDownload(resourceType string) bool { return strings.HasSuffix(resourceType, "_download_file") }

func isUpload(resourceType string) bool { return resourceType == "proxmox_virtual_environment_file" }

func (e *examination) storageUses() []storageUse {
	var uses []storageUse
	add := func(node, datastore, content, resourceType string) {
		use := storageUse{Datastore: model.Datastore{Node: node, Name: datastore}, content: content, resourceType: resourceType}
		if datastore != "" && !strings.HasPrefix(datastore, "/") && !slices.Contains(uses, use) {
			uses = append(uses, use)
		}
	}
	for _, r := range e.resources() {
		if isDownload(r.Type) || isUpload(r.Type) {
			add(r.Attributes.Text("node_name"), r.Attributes.Text("datastore_id"), r.Attributes.Text("content_type"), r.Type)
		}
	}
	for _, guest := range e.guests() {
		content := map[model.Kind]string{model.KindVM: "images", model.KindLXC: "rootdir"}[guest.Kind]
		for _, disk := range guest.Disks {
			add(guest.Node, disk.Datastore, content, "")
		}
		for _, block := range []string{"initialization", "efi_disk", "tpm_state", "clone"} {
			add(guest.Node, guest.Attributes.Text(block+".0.datastore_id"), content, "")
		}
		files := append(slices.Clone(guest.Snippets), guest.Attributes.Text("operating_system.0.template_file_id"), guest.Attributes.Text("disk.0.import_from"))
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
	return "/vms/" + strconv.Itoa(vmid)
}

func (e *examination) guestNeeds(guest model.Guest) []need {
	path := guestPath(e.vmidOf(guest))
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
	on(guest.Attributes.Bool("migrate", false), "move VMs between nodes", "VM.Migrate")
	if guest.Kind == model.KindVM && guest.Agent && !guest.Template {
		needs = append(needs, e.agentNeed(path))
	}
	// A guest in a pool has the rights that are given on the pool.
	if pool := cmp.Or(guest.Attributes.Text("pool_id"), guest.Attributes.Text("pool")); pool != "" {
		for i := range needs {
			needs[i].instead = append(needs[i].instead, []right{{"/pool/" + pool, needs[i].privilege}})
		}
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

// bridgeNeed takes a right in any zone, since only a plain bridge's zone can be known from its name.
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
	on := func(privilege string) right { return right{"/storage/" + use.Name, privilege} }
	needs := []need{{right: on("Datastore.Audit"), purpose: "see datastores", optional: true}}
	switch {
	case isDownload(use.resourceType):
		return append(needs,
			need{right: on("Datastore.AllocateTemplate"), purpose: "store images"},
			need{right: on("Datastore.Allocate"), purpose: "delete images", optional: true},
			need{
				right: right{strings.TrimSuffix("/nodes/"+use.Node, "/"), "Sys.AccessNetwork"}, purpose: "have a node download an image",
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
