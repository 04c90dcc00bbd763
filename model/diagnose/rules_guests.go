package diagnose

import "pvefleet/model"

// createRules cover what stops a guest from being made.
var createRules = []rule{
	{
		code:  "lock-timeout",
		signs: []string{`can't lock file '[^']*' - got timeout`, `cfs-lock '[^']*' error: got lock request timeout`},
		cause: "Proxmox gave up waiting for a lock on a guest or a datastore. Usually parallel clones queue for it; a shutdown that waits for a silent agent also holds one. Longer timeout_* values do not help.",
		fix:   "Plan again and apply with --parallelism 1 (Terraform's -parallelism=1). Look for half-made guests, and never clear a lock whose task is still running.",
	},
	{
		code:  "vmid-taken",
		signs: []string{`\b(?:VM|CT) (?P<vmid>\d+) already exists`, `unable to create (?:VM|CT) (?P<vmid>\d+):? .{0,20}already exists`},
		cause: "VMID {vmid} is taken. VMs, containers and templates share one set of ids, and one that this same apply frees may not be free in time.",
		fix:   "Give the guest a free VMID, or plan again if this apply freed it. If the existing guest is the one you mean, run: pvefleet adopt {vmid}",
	},
	{
		code:  "vmid-race",
		signs: []string{`unable to retrieve the next available VM identifier`},
		cause: "The provider could not get a free VMID. The cluster does not reserve the one that it suggests, so guests that are created together compete for it.",
		fix:   "Give each guest a VMID of its own, or set random_vm_ids = true in the provider block.",
	},
	{
		code:  "template-elsewhere",
		signs: []string{`unable to find configuration file for VM (?P<vmid>\d+) on node`, `(?i)clon(?:e|ing).{0,300}Configuration file 'nodes/[^/']+/(?:qemu-server|lxc)/(?P<vmid>\d+)\.conf' does not exist`},
		cause: "VM {vmid} is not on the node that was asked for it. For a clone, that means that the template is on another node or is gone.",
		fix:   "Set node_name in the clone block to the template's node, or keep a template on each node.",
	},
	{
		code:  "clone-local-storage",
		signs: []string{`can't clone (?:VM )?to non-shared storage`, `\(VM uses local storage\)`},
		cause: "Proxmox does not clone from one node to another when local storage is involved.",
		fix:   "Set node_name and datastore_id in the clone block, so that the provider clones and then migrates. Or keep the template on shared storage, or one on each node.",
	},
	{
		code:  "datastore-missing",
		signs: []string{`storage ["'](?P<datastore>[\w.-]+)["'] (?:does not exist|is not available on node|is disabled|is not online)`},
		cause: "The node has no usable datastore {datastore}. A block with no datastore_id, initialization among them, uses local-lvm.",
		fix:   "Set datastore_id in every disk, initialization and efi_disk block to one that pvesm status lists on that node.",
	},
	{
		code:  "datastore-no-containers",
		signs: []string{`storage '(?P<datastore>[\w.-]+)' does not support container directories`},
		cause: "The datastore {datastore} does not hold containers' disks. A container with no datastore_id uses local, which by default does not.",
		fix:   "Set datastore_id in the disk block to one that this lists: pvesm status --content rootdir",
	},
	{
		code:  "container-template-missing",
		signs: []string{`volume '(?P<volume>[^':]+:vztmpl/[^']+)' does not exist`},
		cause: "The container's node has no template {volume}. A local datastore has its own files on each node.",
		fix:   "Download it to that node (pveam available lists the names, and pveam download fetches one), or correct template_file_id.",
	},
	{
		code:  "datastore-content",
		signs: []string{`(?:(?:datastore|storage) \\?["'](?P<datastore>[\w.-]+)\\?["'] )?(?:does not support|is not configured for) content[ -]type \\?["'](?P<content>\w+)`, `storage '(?P<datastore>[\w.-]+)' does not support vm (?P<content>images)`},
		cause: "The datastore does not accept {content} content. A later \"failed to read file from\" has the same cause.",
		fix:   "Add {content} under Datacenter > Storage, keeping the types that it has: pvesm set {datastore} --content <existing>,{content}",
	},
	{
		code:        "datastore-full",
		commonWords: true,
		signs:       []string{`free space in thin pool \S+ reached threshold`, `zfs error: .{0,120}out of space`, `lvcreate .{0,160}insufficient free space`},
		cause:       "The datastore has no room for this disk.",
		fix:         "See its use with pvesm status. Free some space, ask for a smaller disk, or choose another datastore_id.",
	},
	{
		code:  "volume-exists",
		signs: []string{`(?:Logical Volume|disk image|rbd image|cannot create) ["']?[\w./-]*?(?P<volume>vm-(?P<vmid>\d+)-(?:disk-\d+|cloudinit))[\w.]*["']?:? (?:dataset )?already exists`},
		cause: "The datastore already holds {volume}, most often left by an earlier guest {vmid} or by a create that broke off.",
		fix:   "Give the guest another VMID. Or list that volume with pvesm list DATASTORE --vmid {vmid}, and if nothing needs it, remove it with pvesm free.",
	},
	{
		code:  "linked-clone-unsupported",
		signs: []string{`Linked clone feature is not supported`},
		cause: "A linked clone needs a template whose disks are on storage that can share them, such as LVM-thin, ZFS, Ceph or qcow2 files.",
		fix:   "Set full = true in the clone block.",
	},
	{
		code:  "bridge-missing",
		signs: []string{`bridge '(?P<bridge>[\w.-]+)' does not exist`},
		cause: "The node has no bridge {bridge}, so the guest did not start.",
		fix:   "Name a bridge that the node lists under System > Network, or make that one there.",
	},
	{
		code:        "invalid-name",
		commonWords: true,
		signs:       []string{`does not look like a valid DNS name`, `must be a valid DNS name`},
		cause:       "A guest's name is not a valid host name, most often because of an underscore. DNS itself is fine.",
		fix:         "Use only letters, digits and hyphens. pvefleet check names the guest.",
	},
	{
		code:  "invalid-tag",
		signs: []string{`invalid characters in tag`},
		cause: "A tag holds a character that Proxmox refuses, such as a colon, a slash or =.",
		fix:   "Use only letters, digits and _ - + . in tags. pvefleet check names the guest.",
	},
	{
		code:  "invalid-address",
		signs: []string{`does not look like a valid (?:ipv[46] network configuration|CIDR)`},
		cause: "An address is malformed, most often because it lacks its prefix length.",
		fix:   "Write it with the subnet's prefix length, as in 10.0.0.11/24, or as dhcp.",
	},
	{
		code:  "container-moved",
		signs: []string{`timeout while waiting for container (?P<vmid>\d+) configuration to become unlocked`},
		cause: "Container {vmid} never became ready on this node. Either a task still locks it, or it was migrated by hand: the provider then takes it for deleted and tries to create it again.",
		fix:   "See where it is with pvefleet status. If it is on another node, migrate it back, or set that node in the files and import it again as NODE/{vmid}.",
	},
}

// changeRules cover what goes wrong on a guest that exists.
var changeRules = []rule{
	{
		code:        "disk-shrink",
		commonWords: true,
		signs:       []string{`shrinking disks is not supported`, `Cannot shrink`, `is lower than current size`, `new disk size \(\w+\) has to be greater`, `unable to shrink disk size`},
		cause:       "A disk cannot shrink. The size is below that of the present disk, of the template's, or of the image once it is unpacked.",
		fix:         "Ask for at least the existing size. Other changes to this guest may already have been written, so plan again.",
	},
	{
		code:     "disk-not-owned",
		signs:    []string{`Cannot (?:move|resize) \S+ (?:to datastore \S+ )?in VM \d+(?: configuration)?, it is not owned by this VM`},
		yieldsTo: []string{"linked-disk-resize"},
		cause:    "The disk is a linked clone or another VM's volume, which {provider} will not move or resize.",
		fix:      "Make the change on the node (qm disk move, or qm disk resize), then write the same value in the files.",
	},
	{
		code:  "template-in-use",
		signs: []string{`base volume '(?P<volume>[^']+)' is still in use by linked clone`},
		cause: "The template cannot be destroyed while linked clones are built on {volume}.",
		fix:   "Make the new template under another VMID, and keep this one until its clones are gone.",
	},
	{
		code:  "template-to-vm",
		signs: []string{`(?i)cannot convert a template back to a regular VM`},
		cause: "A template cannot be turned back into a VM.",
		fix:   "Keep template = true, and clone it to get a VM.",
	},
	{
		code:  "guest-locked",
		signs: []string{`\b(?:VM|CT) (?:\d+ )?is locked \([\w-]+\)`, `timeout while waiting for VM "?\d+"? configuration to become unlocked`},
		cause: "A task such as a backup, a clone or a migration holds the guest's lock, or broke off and left it.",
		fix:   "Wait for that task and apply again. Only if none is running: qm unlock {vmid} (pct unlock for a container)",
	},
	{
		code:  "shutdown-timeout",
		signs: []string{`VM quit/powerdown failed`},
		cause: "The VM did not shut down in time. Most often its agent is enabled but not running, so the request never reached it.",
		fix:   "Start qemu-guest-agent in the VM, or stop it yourself (qm stop {vmid}) and apply again. For a disposable guest, set stop_on_destroy = true.",
	},
	{
		code:  "linked-disk-resize",
		signs: []string{`Cannot resize \S*base-\S+ in VM \d+, it is not owned by this VM`},
		cause: "The disk is a linked clone, which {provider} takes for another VM's and will not resize.",
		fix:   "Grow it on the node (qm disk resize {vmid} DISK SIZE), then put that size in the files.",
	},
	{
		code:  "boot-disk-removed",
		signs: []string{`cannot delete boot disk \\?"(?P<disk>\w+)`},
		cause: "The change would take the boot disk {disk} off the VM. A new interface name counts as a new, empty disk.",
		fix:   "Put the disk block back with its old interface. If it is meant to go, take it out of boot_order first.",
	},
	{
		code:  "protected",
		signs: []string{`can't remove (?:VM|CT) (?P<vmid>\d+) - protection mode enabled`},
		cause: "Guest {vmid} is protected, so it was not destroyed. The provider shut it down first, and it is still off.",
		fix:   "Start it again (qm start {vmid}, or pct start {vmid}). If it is meant to go, set protection = false in an apply of its own first.",
	},
	{
		code:     "reboot-pending",
		severity: model.Warning,
		signs:    []string{`a reboot is required to apply configuration changes`},
		cause:    "The change is written, but takes effect only at the next restart, since reboot_after_update is false.",
		fix:      "Restart the guest when it suits you: qm reboot {vmid}",
	},
	{
		code:  "needs-power-off",
		signs: []string{`requires the VM to be powered off`},
		cause: "This change needs the VM off, and reboot_after_update = false forbids the provider to stop it.",
		fix:   "Shut the VM down and apply again, or set reboot_after_update = true for this apply.",
	},
	{
		code:  "balloon-above-memory",
		signs: []string{`balloon value too large`},
		cause: "The balloon floor is above the VM's memory.",
		fix:   "Lower memory.floating to memory.dedicated or less, or set it to 0 to turn ballooning off.",
	},
	{
		code:  "too-many-cores",
		signs: []string{`MAX (?P<limit>\d+) vcpus allowed per VM on this node`},
		cause: "The VM has more cores than its node's {limit}, so it did not start and is still off.",
		fix:   "Lower cores times sockets to {limit} or fewer, and apply again.",
	},
	{
		code:  "snippet-missing",
		signs: []string{`volume '(?P<volume>[^':]+:snippets/[^']+)' does not exist`},
		cause: "The VM still points at the cloud-init snippet {volume}, which is gone, so it did not start and is still off.",
		fix:   "Bring the snippet back, or clear the pointer and start the VM: qm set {vmid} --delete cicustom && qm start {vmid}",
	},
	{
		code:     "start-failed",
		yieldsTo: []string{"bridge-missing"},
		signs:    []string{`start failed: QEMU exited with code`},
		cause:    "QEMU did not start, and this error does not say why. The VM is off. If it was being created, it is also tainted, and the next apply replaces it.",
		fix:      "Run qm start {vmid} on its node to see QEMU's own message. Too little free memory, a CPU type that the host lacks and a missing device are common.",
	},
	{
		code:     "agent-silent",
		severity: model.Warning,
		signs:    []string{`timeout while waiting for the QEMU agent on VM`, `QEMU guest agent is not running`, `error waiting for network interfaces from QEMU agent`},
		unless:   `HTTP (?:40[13]|59\d)|Permission check failed|context canceled`,
		cause:    "The guest agent is enabled but gave no usable address. Enabling it installs nothing, and most cloud images lack it. Each plan waits for it again, by default for 15 minutes.",
		fix:      "Install and start qemu-guest-agent in the guest, through vendor data or the template. Until then set agent.wait_for_ip.disabled = true, or a short agent.timeout.",
	},
	{
		code:     "agent-wait",
		severity: model.Note,
		signs:    []string{`proxmox_virtual_environment_vm\.\S+: Still (?:creating|modifying)\.\.\. \[(?:id=\d+, )?[1-9]\dm`},
		yieldsTo: []string{"agent-silent"},
		cause:    "A VM has been in the making for ten minutes or more. Unless Proxmox still shows its clone or move as a running task, the provider is waiting for a guest agent that does not answer.",
		fix:      "Install and start qemu-guest-agent in the guest, which ends the wait. Do not kill Terraform: by default it gives up after 15 minutes, with only a warning.",
	},
	{
		code:  "kernel-panic",
		signs: []string{`Attempted to kill init`},
		cause: "The guest's kernel panicked. Debian and Ubuntu cloud images do so after a disk resize when the VM has no serial port.",
		fix:   "Add a serial_device block to the VM or its template.",
	},
}
