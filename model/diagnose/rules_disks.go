package diagnose

import "pvefleet/model"

// barePath is Proxmox's error for a volume ID that does not start with a datastore.
const barePath = `Only (?:root|\(sensitive\)) can pass arbitrary filesystem paths`

// diskRules cover a guest's disks, drives and mount points.
var diskRules = []rule{
	{
		code:     "template-path",
		patterns: []string{barePath},
		with:     `ostemplate"?:"?[^\s":,\]]+["\s,\]]`,
		cause:    "ostemplate lacks its STORAGE:vztmpl/ prefix, so Proxmox treats it as a path on the node. No privilege is missing.",
		fix:      "Write it as STORAGE:vztmpl/FILE. To list the templates, run on the node: pveam list local",
	},
	{
		code:         "bare-volume",
		patterns:     []string{barePath},
		supersededBy: []string{"template-path"},
		cause:        "A template, an image or a disk is named without its datastore, so Proxmox treats it as a path on the node.",
		fix: "Write a file as STORAGE:vztmpl/FILE, STORAGE:iso/FILE or STORAGE:import/FILE, and give each disk a datastore. " +
			"If you do mean a path or a device of the node, only a password login as root@pam may set it.",
	},
	{
		code:     "volume-id",
		patterns: []string{`unable to parse (?:volume ID|volume filename|(?:directory|lvm|zfs|rbd) volume name) '(?P<volume>[^']+)'`},
		cause:    "Proxmox cannot parse {volume} as a volume of that datastore. A part of STORAGE:NAME is missing, or a new volume has no size.",
		fix: "Write an existing volume exactly as pvesm list STORAGE shows it. " +
			"For a new disk or mount point, give the datastore and a size.",
	},
	{
		code:     "disk-format",
		patterns: []string{`unsupported format '(?P<format>qcow2|vmdk)'`},
		cause: "The datastore cannot store a {format} disk: LVM-thin, ZFS and Ceph support only raw. " +
			"Older releases of bpg/proxmox use qcow2 by default.",
		fix: `Set file_format = "raw" on each disk there (format = "raw" with Telmate), or use a directory or NFS datastore.`,
	},
	{
		code:     "resize-timeout",
		patterns: []string{`qemu-img resize [^']*' failed: got timeout`},
		cause: "Proxmox allows qemu-img 10 seconds to grow a disk file, and the datastore was too busy, as it often is right after a clone. " +
			"No timeout in the provider changes that limit.",
		fix: "Plan again and apply with --parallelism 1. To avoid the resize, give the template the disk size that its clones need.",
	},
	{
		code:     "disk-missing",
		patterns: []string{`\bdisk '(?P<disk>(?:scsi|virtio|sata|ide|mp)\d+)' does not exist`},
		cause:    "The provider tried to resize or move {disk}, which the guest does not have. A clone keeps its template's slots.",
		fix:      "Compare the files with qm config {vmid}, and declare the disk in the slot that it has there.",
	},
	{
		code: "volume-missing",
		patterns: []string{
			`volume '(?P<volume>[^':]+:[^']*(?:vm|subvol)-\d+-[^']+)' does not exist`, `no such logical volume (?P<volume>[\w.+-]+/vm-\d+-[\w-]+)`,
		},
		cause: "The guest's configuration names the volume {volume}, and this node does not find it.",
		fix: "Look for it with pvesm list on each node: a guest that HA moved leaves its local disks behind. " +
			"On NFS, a new clone's disk can take some seconds to appear, so plan again.",
	},
	{
		code:         "thin-pool-missing",
		patterns:     []string{`no such logical volume (?P<volume>[\w.+-]+/[\w.+-]+)`},
		supersededBy: []string{"volume-missing"},
		cause:        "The datastore is defined for this node, but the node has no thin pool {volume}, as on a node that was installed on ZFS.",
		fix:          "Use a datastore that pvesm status shows as active there, and limit this one to its nodes under Datacenter > Storage.",
	},
	{
		code: "volume-busy",
		patterns: []string{
			`cannot destroy '(?P<volume>[^']*(?:vm|subvol)-\d+-[^']+)': dataset is busy`,
			`Logical volume (?P<volume>\S+/vm-\d+-\S+) (?:is )?(?:in use|used by)`,
		},
		cause: "The node still has {volume} open, so it was not deleted. The node's own LVM or multipath may have claimed what is inside it.",
		fix:   "See what holds it with lsblk on the node. Release it, then delete the volume with pvesm free.",
	},
	{
		code:     "disk-has-snapshots",
		patterns: []string{`you can't move a (?:disk|volume) with snapshots`, `can't resize volume: \w+ if snapshot exists`},
		cause:    "Proxmox does not make this change to a disk that has snapshots.",
		fix:      "Delete the guest's snapshots and apply again, or undo the change. Take a backup first if you need a way back.",
	},
	{
		code:     "iothread-controller",
		severity: model.Warning,
		patterns: []string{`iothread is only valid with virtio disk or virtio-scsi-single controller`},
		cause:    "A SCSI disk has iothread set, which its controller ignores.",
		fix:      `Set scsi_hardware = "virtio-scsi-single" (scsihw with Telmate), or remove iothread.`,
	},
	{
		code:     "boot-disk-unplug",
		patterns: []string{`can't unplug bootdisk '(?P<disk>\w+)'`},
		cause: "The update tried to detach the boot disk {disk} from the running VM. " +
			"If you only resized a disk that has import_from, the likely cause is bpg/proxmox before 0.89.0: " +
			"it sends import_from again, which requests a new disk from the image.",
		fix: "Do not stop the VM: a pending change would then replace its disk. " +
			"Check qm pending {vmid}, and discard such a change with qm set {vmid} --revert {disk}. " +
			"Then upgrade the provider, or revert the disk block.",
	},
	{
		code:     "media-type",
		patterns: []string{`(?P<disk>\w+)"?: ?"?hotplug problem - unable to change media type`},
		cause: "The update turns {disk} from a CD-ROM or cloud-init drive into a disk, or the reverse, " +
			"which is not possible while the VM runs.",
		fix: "Compare {disk} in qm config {vmid} with the files, and give each disk, CD-ROM and cloud-init drive its own slot. " +
			"If the change is intended, shut the VM down and apply again.",
	},
	{
		code:         "hotplug-failed",
		patterns:     []string{`(?P<device>\w+)"?: ?"?hotplug problem - `},
		supersededBy: []string{"boot-disk-unplug", "media-type", "numa-needed", "disk-format"},
		cause:        "The running VM did not accept the change to {device}. Proxmox keeps it as a pending change.",
		fix: "See it with qm pending {vmid}. It takes effect at the next shutdown and start. To discard it: " +
			"qm set {vmid} --revert {device}",
	},
	{
		code:     "cloud-init-drive-twice",
		patterns: []string{`(?P<slot>\w+) - cloud-init drive is already attached at '(?P<used>\w+)'`},
		cause:    "The VM has a cloud-init drive at {used}, usually from its template, and the provider tried to add a second one at {slot}.",
		fix: "Declare the drive at {used} (initialization.interface, or a cloudinit disk with Telmate 3), or remove it from the template. " +
			"Telmate 2.9.13 and 2.9.14 can also mistake that drive for a disk: upgrade them.",
	},
	{
		code:     "boot-order",
		patterns: []string{`invalid bootorder: device '(?P<device>\w+)' does not exist`},
		cause: "The boot order names {device}, which the VM does not have. " +
			"Telmate 3 detaches each disk of the template that the files do not declare.",
		fix: "Declare {device}, in the slot that the template uses, or remove it from boot_order (boot with Telmate).",
	},
	{
		code:     "import-content-type",
		patterns: []string{`has wrong type '(?P<content>\w+)' - needs to be 'images'`},
		cause:    "import_from names a file that is stored as {content}. Proxmox imports only from the content types import and images.",
		fix: `Download it with content_type = "import" and a name that ends in .qcow2 or .raw (Proxmox VE ` + ImportsSince + ` or later). ` +
			"For a compressed image, keep iso and use file_id instead of import_from, which needs SSH to the node.",
	},
	{
		code:     "efi-disk-move",
		patterns: []string{`resizing of (?:efidisks?|tpm state) is not supported`},
		cause:    "Before 0.101.0, bpg/proxmox mistakes moving the EFI disk or TPM state to another datastore for a resize.",
		fix:      "Upgrade the provider. Or move it on the node (qm disk move {vmid} efidisk0 STORAGE), then write that datastore in the files.",
	},
	{
		code:     "same-datastore",
		patterns: []string{`you can't move to the same storage with same format`},
		cause:    "The provider tried to move a disk to the datastore that it is already on.",
		fix:      "Plan again, to refresh the disk's location. For a clone, set the datastore in the clone block or in the disk, not both.",
	},
	{
		code:     "linked-clone-datastore",
		patterns: []string{`parameter '(?:storage|format)' not allowed for linked clones`},
		cause:    "A linked clone stays on its template's datastore, in its format.",
		fix:      "Remove the clone's datastore, or make it a full clone.",
	},
	{
		code:     "rootfs-missing",
		patterns: []string{`mount points configured, but 'rootfs' not set`},
		cause:    "A container with mount points needs an explicit root disk.",
		fix:      "Give it a disk block with datastore_id and size (rootfs with Telmate). If it already has one, upgrade the provider.",
	},
	{
		code:     "bind-mount-size",
		patterns: []string{`directory '(?P<path>/[^':]+):[\d.]+' does not exist`},
		cause:    "The mount point uses the host path {path} as its datastore, so the provider appended the size to it.",
		fix:      `For a bind mount, set volume = "{path}", which requires a password login as root@pam. For a new volume, name a datastore.`,
	},
	{
		code:     "ide-slot-on-q35",
		patterns: []string{`Can't create IDE unit 1, bus supports only 1 units`},
		cause:    "A q35 machine has only ide0 and ide2, and a drive is on ide1 or ide3. The cdrom block uses ide3 by default.",
		fix:      "Set that drive's interface to ide0 or ide2, or to a free sata or scsi slot.",
	},
}
