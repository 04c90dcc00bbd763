package diagnose

// startRules cover guests that do not start, and what a node lacks to run one.
var startRules = []rule{
	{
		code:     "container-start-failed",
		patterns: []string{`startup for container '(?P<vmid>\d+)' failed`},
		cause:    "Container {vmid} did not start, and this error does not say why. Common causes are a missing bridge, bind mount or device.",
		fix:      "Run this on its node to see the reason: pct start {vmid} --debug",
	},
	{
		code:     "numa-needed",
		patterns: []string{`NUMA needs to be enabled for memory hotplug`},
		cause:    "The VM has memory in its hotplug list, which needs NUMA.",
		fix:      "Set numa = true in the cpu block, or remove memory from hotplug.",
	},
	{
		code:     "no-kvm",
		patterns: []string{`KVM virtualisation configured, but not available`},
		cause:    "The node has no hardware virtualisation, so the VM did not start.",
		fix:      "Enable VT-x or AMD-V in the node's firmware. If the node is itself a VM, enable nested virtualisation for it.",
	},
	{
		code:     "no-iommu",
		patterns: []string{`cannot prepare PCI pass-through, IOMMU not present`},
		cause:    "The VM has a PCI device, and its node has no active IOMMU.",
		fix:      "Enable VT-d or AMD-Vi in the node's firmware and kernel, or remove the device.",
	},
	{
		code:     "mapping-missing",
		patterns: []string{`(?P<bus>PCI|USB) device mapping not found for '(?P<mapping>[^']+)'`},
		cause:    "The {bus} mapping {mapping} has no device on the VM's node.",
		fix:      "Add that node's device under Datacenter > Resource Mappings, or put the VM on a node that has one.",
	},
	{
		code:     "too-many-cores",
		patterns: []string{`MAX (?P<limit>\d+) vcpus allowed per VM on this node`},
		cause:    "The VM has more cores than its node's {limit}, so it did not start and is still off.",
		fix:      "Lower cores times sockets to {limit} or fewer, and apply again.",
	},
	{
		code:     "snippet-missing",
		patterns: []string{`volume '(?P<volume>[^':]+:snippets/[^']+)' does not exist`},
		cause:    "The VM still points at the cloud-init snippet {volume}, which is gone, so it did not start and is still off.",
		fix:      "Restore the snippet, or remove the reference and start the VM: qm set {vmid} --delete cicustom && qm start {vmid}",
	},
	{
		code:     "iso-missing",
		patterns: []string{`volume '(?P<volume>[^':]+:(?:iso|import)/[^']+)' does not exist`},
		cause:    "The guest's node has no file {volume}. A local datastore has its own files on each node.",
		fix:      "Put the file on that node, or correct its name. If the VM no longer needs the ISO, eject it.",
	},
	{
		code:     "out-of-memory",
		patterns: []string{`cannot set up guest memory '[^']+': Cannot allocate memory`, `hugepage allocation failed`},
		cause:    "The node could not give the VM its memory, so the VM is off.",
		fix:      "Lower the VM's memory, stop another guest, or use another node. pvefleet fit shows which has room.",
	},
	{
		code:     "cpu-unsupported",
		patterns: []string{`Host doesn't support requested features`},
		cause:    "The node's processor lacks a feature of the VM's CPU type, so the VM is off.",
		fix:      "Choose an older CPU type, such as x86-64-v2, or host. If the node is itself a VM, give it the type host.",
	},
	{
		code:     "pci-device-busy",
		patterns: []string{`PCI device '(?P<device>[^']+)' already in use by VMID '(?P<holder>\d+)'`},
		cause:    "VM {holder} is running with the PCI device {device}, and only one VM can use it at a time.",
		fix:      "Stop VM {holder}, or give this VM another device.",
	},
	{
		code:     "pci-device-missing",
		patterns: []string{`no PCI device found for '(?P<device>[^']+)'`},
		cause:    "The VM's node has no PCI device {device}. Addresses differ between nodes, and change when a card is added.",
		fix:      "Find the address with lspci on that node, or use a resource mapping.",
	},
	{
		code:     "vlan-needs-port",
		patterns: []string{`no physical interface on bridge '(?P<bridge>[\w.-]+)'`},
		cause:    "The guest has a VLAN tag on {bridge}, which has no physical port and is not VLAN aware.",
		fix:      "Remove the tag, or make the bridge VLAN aware under System > Network.",
	},
	{
		code:     "memory-hotplug-size",
		patterns: []string{`memory size \(\d+\) must be aligned to \d+ for hotplugging`, `minimum memory must be \d+MB`},
		cause:    "The VM has memory in its hotplug list, and its size does not fit the modules that Proxmox plugs in.",
		fix:      "Use at least 1024 MB, in the steps that the error names, or remove memory from hotplug.",
	},
	{
		code:     "template-started",
		patterns: []string{`you can't start a (?:vm|CT) if it's a template`},
		cause:    "The provider tried to start a template, which cannot run.",
		fix:      "Set started = false beside template = true.",
	},
	{
		code:     "hook-script-failed",
		patterns: []string{`hookscript error for (?P<vmid>\d+) on pre-start`, `script '[^']+:snippets/[^']+' is not executable`},
		cause:    "The guest's hook script is missing, is not executable, or failed.",
		fix:      `Check the script on that node. For one that Terraform uploads, set file_mode = "0700".`,
	},
	{
		code:     "start-timeout",
		patterns: []string{`start failed: command '/usr/bin/kvm .*' failed: got timeout`, `timeout waiting on systemd`},
		cause:    "QEMU did not start in time. The node or a datastore is overloaded, or the VM's last process has not ended.",
		fix:      "Look for that process with systemctl status {vmid}.scope on the node. Then apply again with --parallelism 1.",
	},
	{
		code: "start-failed",
		supersededBy: []string{
			"bridge-missing", "ide-slot-on-q35", "out-of-memory", "cpu-unsupported", "pci-device-busy", "pci-device-missing", "vlan-needs-port",
		},
		patterns: []string{`start failed: QEMU exited with code`},
		cause: "QEMU did not start, and this error does not say why. The VM is off. " +
			"If it was being created, it is also tainted, and the next apply replaces it.",
		fix: "Run qm start {vmid} on its node to see QEMU's error. " +
			"Common causes are too little free memory, an unsupported CPU type or a missing device.",
	},
}
