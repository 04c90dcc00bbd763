package diagnose

import "pvefleet/model"

// createRules cover failures to create a guest.
var createRules = []rule{
	{
		code:     "lock-timeout",
		patterns: []string{`can't lock file '[^']*' - got timeout`, `cfs-lock '[^']*' error: got lock request timeout`},
		cause: "Proxmox timed out waiting for a lock on a guest or a datastore. Parallel clones are the usual cause; " +
			"a shutdown that waits for an unresponsive agent also holds a lock. Longer timeout_* values do not help.",
		fix: "Plan again and apply with --parallelism 1 (Terraform's -parallelism=1). " +
			"Look for partly created guests, and never clear a lock whose task is still running.",
	},
	{
		code: "vmid-taken",
		patterns: []string{`\b(?:VM|CT) (?P<vmid>\d+) already exists`, `unable to create (?:VM|CT) (?P<vmid>\d+):? .{0,20}already exists`,
			`vmId: (?P<vmid>\d+) already in use`},
		cause: "VMID {vmid} is taken. VMs, containers and templates share one set of IDs. " +
			"A VMID that this same apply frees may not be free in time.",
		fix: "Give the guest a free VMID, or plan again if this apply freed it. If the existing guest is the one you mean, run: " +
			"pvefleet adopt {vmid}",
	},
	{
		code:     "vmid-race",
		patterns: []string{`unable to retrieve the next available VM identifier`},
		cause: "The provider could not get a free VMID. " +
			"The cluster does not reserve the VMID that it suggests, so guests created in parallel compete for it.",
		fix: "Give each guest an explicit VMID, or set random_vm_ids = true in the provider block.",
	},
	{
		code: "template-elsewhere",
		patterns: []string{
			`unable to find configuration file for VM (?P<vmid>\d+) on node`,
			`(?i)clon(?:e|ing).{0,300}Configuration file 'nodes/[^/']+/(?:qemu-server|lxc)/(?P<vmid>\d+)\.conf' does not exist`,
		},
		cause: "VM {vmid} is not on the requested node. For a clone, the template is on another node or was deleted.",
		fix:   "Set node_name in the clone block to the template's node, or keep a template on each node.",
	},
	{
		code:     "clone-local-storage",
		patterns: []string{`can't clone (?:VM )?to non-shared storage`, `\(VM uses local storage\)`},
		cause:    "Proxmox does not clone from one node to another when local storage is involved.",
		fix: "Set node_name and datastore_id in the clone block, so that the provider clones and then migrates. " +
			"Or keep the template on shared storage, or one on each node.",
	},
	{
		code:     "datastore-missing",
		patterns: []string{`storage ["'](?P<datastore>[\w.-]+)["'] (?:does not exist|is not available on node|is disabled|is not online)`},
		cause: "The node has no usable datastore {datastore}. " +
			"Any block without datastore_id, including initialization, defaults to local-lvm.",
		fix: "Set datastore_id in every disk, initialization and efi_disk block to one that pvesm status lists on that node.",
	},
	{
		code:     "datastore-no-containers",
		patterns: []string{`storage '(?P<datastore>[\w.-]+)' does not support container directories`},
		cause: "The datastore {datastore} does not allow container disks. " +
			"A container without datastore_id uses local, which does not allow them by default.",
		fix: "Set datastore_id in the disk block to a datastore from: pvesm status --content rootdir",
	},
	{
		code:     "container-template-missing",
		patterns: []string{`volume '(?P<volume>[^':]+:vztmpl/[^']+)' does not exist`},
		cause:    "The container's node has no template {volume}. A local datastore has its own files on each node.",
		fix:      "Download it to that node (pveam available lists the names, and pveam download fetches one), or correct template_file_id.",
	},
	{
		code: "datastore-content",
		patterns: []string{
			`(?:(?:datastore|storage) \\?["'](?P<datastore>[\w.-]+)\\?["'] )?` +
				`(?:does not support|is not configured for) content[ -]type \\?["'](?P<content>\w+)`,
			`storage '(?P<datastore>[\w.-]+)' does not support vm (?P<content>images)`,
		},
		cause: "The datastore does not accept {content} content. A later \"failed to read file from\" has the same cause.",
		fix:   "Add {content} under Datacenter > Storage, and keep the existing types: pvesm set {datastore} --content <existing>,{content}",
	},
	{
		code:        "datastore-full",
		proxmoxOnly: true,
		patterns: []string{
			`free space in thin pool \S+ reached threshold`, `zfs error: .{0,120}out of space`, `lvcreate .{0,160}insufficient free space`,
		},
		cause: "The datastore has no room for this disk.",
		fix:   "Check its usage with pvesm status. Free some space, use a smaller disk, or choose another datastore_id.",
	},
	{
		code: "volume-exists",
		patterns: []string{
			`(?:Logical Volume|disk image|rbd image|cannot create) ["']?[\w./-]*?` +
				`(?P<volume>vm-(?P<vmid>\d+)-(?:disk-\d+|cloudinit))[\w.]*["']?:? (?:dataset )?already exists`,
			`rbd create '?(?P<volume>vm-(?P<vmid>\d+)-[\w-]+)'? error: .{0,80}File exists`,
		},
		cause: "The datastore already contains {volume}, usually left over from an earlier guest {vmid} or an interrupted create.",
		fix: "Give the guest another VMID. Or list that volume with pvesm list DATASTORE --vmid {vmid}, and if nothing needs it, " +
			"remove it with pvesm free.",
	},
	{
		code:     "linked-clone-unsupported",
		patterns: []string{`Linked clone feature is not supported`},
		cause:    "A linked clone needs a template whose disks are on storage that can share them, such as LVM-thin, ZFS, Ceph or qcow2 files.",
		fix:      "Set full = true in the clone block.",
	},
	{
		code:     "clone-running-container",
		patterns: []string{`Full clone of a running container is only possible from a snapshot`},
		cause:    "Proxmox does not clone a container while it runs.",
		fix:      "Stop the source container, or turn it into a template.",
	},
	{
		code:     "bridge-missing",
		patterns: []string{`bridge '(?P<bridge>[\w.-]+)' does not exist`},
		cause:    "The node has no bridge {bridge}, so the guest did not start.",
		fix:      "Use a bridge that the node lists under System > Network, or create this one there.",
	},
	{
		code:        "invalid-name",
		proxmoxOnly: true,
		patterns:    []string{`does not look like a valid DNS name`, `must be a valid DNS name`},
		cause:       "A guest's name is not a valid host name, most often because of an underscore. DNS itself is fine.",
		fix:         "Use only letters, digits and hyphens. pvefleet check names the guest.",
	},
	{
		code:     "invalid-tag",
		patterns: []string{`invalid characters in tag`},
		cause:    "A tag contains a character that Proxmox rejects, such as a colon, a slash or =.",
		fix:      "Use only letters, digits and _ - + . in tags. pvefleet check names the guest.",
	},
	{
		code:     "invalid-address",
		patterns: []string{`does not look like a valid (?:ipv[46] network configuration|CIDR)`},
		cause:    "An address is malformed, most often because it lacks its prefix length.",
		fix:      "Write it with the subnet's prefix length, as in 10.0.0.11/24, or as dhcp.",
	},
	{
		code:     "container-moved",
		patterns: []string{`timeout while waiting for container (?P<vmid>\d+) configuration to become unlocked`},
		cause: "Container {vmid} never became ready on this node. " +
			"Either a task still locks it, or it was migrated outside Terraform, " +
			"so the provider treats it as deleted and tries to create it again.",
		fix: "Find it with pvefleet status. If it is on another node, migrate it back, " +
			"or set that node in the files and import it again as NODE/{vmid}.",
	},
}

// changeRules cover failures on an existing guest.
var changeRules = []rule{
	{
		code:        "disk-shrink",
		proxmoxOnly: true,
		patterns: []string{`shrinking disks is not supported`, `Cannot shrink`, `is lower than current size`,
			`new disk size \(\w+\) has to be greater`, `unable to shrink disk size`,
			`(?i)proxmox does not support decreasing disk size`},
		cause: "A disk cannot shrink. The size is smaller than the current disk, the template's disk or the unpacked image.",
		fix:   "Set at least the current size. Other changes to this guest may already have been written, so plan again.",
	},
	{
		code:         "disk-not-owned",
		patterns:     []string{`Cannot (?:move|resize) \S+ (?:to datastore \S+ )?in VM \d+(?: configuration)?, it is not owned by this VM`},
		supersededBy: []string{"linked-disk-resize"},
		cause:        "The disk is a linked clone or another VM's volume, which {provider} will not move or resize.",
		fix:          "Make the change on the node (qm disk move, or qm disk resize), then write the same value in the files.",
	},
	{
		code:     "template-in-use",
		patterns: []string{`base volume '(?P<volume>[^']+)' is still in use by linked clone`},
		cause:    "The template cannot be destroyed while linked clones use {volume}.",
		fix:      "Create the new template under another VMID, and keep this one until its clones are gone.",
	},
	{
		code:     "template-to-vm",
		patterns: []string{`(?i)cannot convert a template back to a regular VM`},
		cause:    "A template cannot be turned back into a VM.",
		fix:      "Keep template = true, and clone it to get a VM.",
	},
	{
		code:     "guest-locked",
		patterns: []string{`\b(?:VM|CT) (?:\d+ )?is locked \([\w-]+\)`, `timeout while waiting for VM "?\d+"? configuration to become unlocked`},
		cause:    "A task such as a backup, a clone or a migration holds the guest's lock, or was interrupted and left the lock behind.",
		fix:      "Wait for that task and apply again. Only if none is running: qm unlock {vmid} (pct unlock for a container)",
	},
	{
		code:     "shutdown-timeout",
		patterns: []string{`VM quit/powerdown failed`},
		cause:    "The VM did not shut down in time. Most often its agent is enabled but not running, so the request never reached it.",
		fix: "Start qemu-guest-agent in the VM, or stop it yourself (qm stop {vmid}) and apply again. " +
			"For a disposable guest, set stop_on_destroy = true.",
	},
	{
		code:     "linked-disk-resize",
		patterns: []string{`Cannot resize \S*base-\S+ in VM \d+, it is not owned by this VM`},
		cause:    "The disk is a linked clone, which {provider} treats as another VM's disk and will not resize.",
		fix:      "Grow it on the node (qm disk resize {vmid} DISK SIZE), then put that size in the files.",
	},
	{
		code:     "boot-disk-removed",
		patterns: []string{`cannot delete boot disk \\?"(?P<disk>\w+)`},
		cause:    "The change would detach the boot disk {disk}. Changing a disk's interface counts as adding a new, empty disk.",
		fix:      "Restore the disk block with its old interface. To delete the disk, remove it from boot_order first.",
	},
	{
		code:     "protected",
		patterns: []string{`can't remove (?:VM|CT) (?P<vmid>\d+) - protection mode enabled`},
		cause:    "Guest {vmid} is protected, so it was not destroyed. The provider shut it down first, and it is still off.",
		fix:      "Start it again (qm start {vmid}, or pct start {vmid}). To destroy it, first set protection = false in a separate apply.",
	},
	{
		code:     "reboot-pending",
		severity: model.Warning,
		patterns: []string{`a reboot is required to apply configuration changes`},
		cause:    "The change is saved, but takes effect only at the next restart, since reboot_after_update is false.",
		fix:      "Restart the guest when it suits you: qm reboot {vmid}",
	},
	{
		code:     "reboot-disabled",
		severity: model.Warning,
		patterns: []string{`needs to be rebooted and .?automatic_reboot`},
		cause:    "A change takes effect only at the next restart, and automatic_reboot is false.",
		fix:      "Restart the guest when it suits you, or set automatic_reboot = true.",
	},
	{
		code:     "needs-power-off",
		patterns: []string{`requires the VM to be powered off`},
		cause:    "This change requires a shutdown, but reboot_after_update = false stops the provider from doing that.",
		fix:      "Shut the VM down and apply again, or set reboot_after_update = true for this apply.",
	},
	{
		code:     "balloon-above-memory",
		patterns: []string{`balloon value too large`},
		cause:    "The balloon minimum is larger than the VM's memory.",
		fix:      "Lower memory.floating to memory.dedicated or less, or set it to 0 to turn ballooning off.",
	},
	{
		code:     "agent-silent",
		severity: model.Warning,
		patterns: []string{`timeout while waiting for the QEMU agent on VM`, `QEMU guest agent is not running`,
			`error waiting for network interfaces from QEMU agent`,
			`Qemu Guest Agent is enabled but not installed`},
		unless: `HTTP (?:40[13]|59\d)|Permission check failed|context canceled`,
		cause: "The guest agent is enabled but reported no usable address. " +
			"Enabling the agent does not install it, and most cloud images lack it. Every plan waits for it again, for 15 minutes by default.",
		fix: "Install and start qemu-guest-agent in the guest, through vendor data or the template. " +
			"Until then set agent.wait_for_ip.disabled = true, or a short agent.timeout (agent = 0 with Telmate).",
	},
	{
		code:     "agent-not-enabled",
		patterns: []string{`No QEMU guest agent configured`},
		cause:    "The provider asked the guest agent, but the running VM has the agent option off. It takes effect at a start.",
		fix:      "Enable the agent in the files and in the template, then shut the VM down and start it. Or set agent = 0 with Telmate.",
	},
	{
		code:         "agent-wait",
		severity:     model.Note,
		patterns:     []string{`proxmox_virtual_environment_vm\.\S+: Still (?:creating|modifying)\.\.\. \[(?:id=\d+, )?[1-9]\dm`},
		supersededBy: []string{"agent-silent"},
		cause: "A VM has been creating or updating for ten minutes or more. " +
			"Unless Proxmox still shows a running clone or move task, the provider is waiting for a guest agent that does not respond.",
		fix: "Install and start qemu-guest-agent in the guest, which ends the wait. Do not kill Terraform: " +
			"by default it gives up after 15 minutes, with only a warning.",
	},
	{
		code:     "kernel-panic",
		patterns: []string{`Attempted to kill init`},
		cause:    "The guest's kernel panicked. Debian and Ubuntu cloud images do so after a disk resize when the VM has no serial port.",
		fix:      "Add a serial_device block to the VM or its template.",
	},
}
