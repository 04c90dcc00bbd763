package diagnose

// clusterRules cover pools, HA, migration, and what a node lacks to run a guest.
var clusterRules = []rule{
	{
		code:  "pool-move",
		signs: []string{`VM (?P<vmid>\d+) belongs already to pool '(?P<pool>[^']+)'`},
		cause: "Guest {vmid} is still in the pool {pool}, which the state does not know. A guest must leave its old pool before it joins another.",
		fix:   "Take it out, then apply again. On a node, as root: pveum pool modify {pool} --vms {vmid} --delete 1",
	},
	{
		code:  "pool-member",
		signs: []string{`VM (?P<vmid>\d+) is already a pool member`},
		cause: "Guest {vmid} is in that pool already, but the provider did not see it there: {who} lacks Pool.Audit, " +
			"or the provider did not read the pool, as after an import.",
		fix: "Run pvefleet doctor. If the rights are fine, upgrade the provider, or add pool_id (pool with Telmate) to ignore_changes.",
	},
	{
		code:  "pool-not-empty",
		signs: []string{`pool '(?P<pool>[^']+)' is not empty \(contains`},
		cause: "The pool {pool} cannot be deleted while it has members.",
		fix:   "Take them out first. Let each guest refer to the pool's resource, so that Terraform knows the order.",
	},
	{
		code:  "ha-groups-removed",
		signs: []string{`ha groups have been migrated to rules`},
		cause: "Proxmox VE 9 has replaced HA groups with HA rules, and refuses any group.",
		fix: "Remove group from the HA resource (hagroup with Telmate), and take the group's own resource out with {cli} state rm. " +
			"Pin guests to nodes with a node-affinity rule, which bpg/proxmox manages since 0.99.0.",
	},
	{
		code:  "ha-resource-missing",
		signs: []string{`no such resource '(?:vm|ct):(?P<vmid>\d+)'`},
		cause: "The provider asked HA about guest {vmid}, which HA does not manage. The guest itself may be fine.",
		fix:   "Upgrade the provider. If the guest was created and is now tainted, keep it: {cli} untaint {address}",
	},
	{
		code:  "ha-blocks-destroy",
		signs: []string{`unable to remove (?:VM|CT) (?P<vmid>\d+) - used in HA resources`},
		cause: "Guest {vmid} is managed by HA, so it was not destroyed. The provider may have shut it down first.",
		fix:   "If it is meant to go, remove its HA resource (ha-manager remove {vmid}) and apply again. If not, start it again.",
	},
	{
		code:  "destroy-while-running",
		signs: []string{`\b(?:VM|CT) (?P<vmid>\d+) is running - destroy failed`, `unable to destroy CT (?P<vmid>\d+) - container is running`},
		cause: "Guest {vmid} still ran when the provider tried to destroy it. Under HA, a stop takes effect some seconds after its task ends.",
		fix:   "If it is meant to go, wait until it is off, then plan and apply again.",
	},
	{
		code:  "already-running",
		signs: []string{`\b(?:VM|CT) (?P<vmid>\d+) already running`},
		cause: "The provider started guest {vmid} when it ran already, as after a start whose reply was lost, or one by HA.",
		fix:   "The guest is probably fine. If the next plan replaces it as tainted, keep it: {cli} untaint {address}",
	},
	{
		code:     "guest-elsewhere",
		signs:    []string{`Configuration file 'nodes/(?P<node>[^/']+)/(?:qemu-server|lxc)/(?P<vmid>\d+)\.conf' does not exist`},
		yieldsTo: []string{"template-elsewhere"},
		cause:    "Guest {vmid} is not on {node}. It is on another node, its migration has not ended, or it was deleted.",
		fix: "See where it is with pvefleet status. Wait for any migration, write that node in the files and plan again. " +
			"Apply no plan that creates it while it exists.",
	},
	{
		code:  "migration-local-resource",
		signs: []string{`can't migrate VM which uses local devices`, `can't migrate local (?:disk|cdrom)`, `can't migrate to '[^']+': missing mapped devices`},
		cause: "The VM uses a device, an ISO or a disk that only its present node has, so it stays there.",
		fix: "Eject the ISO, and remove the device or use a mapping that covers both nodes, in an apply of its own. " +
			"For local disks, upgrade the provider, or run: qm migrate {vmid} NODE --online --with-local-disks",
	},
	{
		code:     "migration-failed",
		signs:    []string{`migration aborted`, `migration problems`},
		with:     `UPID:|TASK ERROR|proxmox_`,
		fallback: true,
		cause:    "The migration failed, and only its task log says why. A datastore or bridge that the target lacks, and a local device, are common.",
		fix:      "Read that task on the Activity tab, and check with pvefleet status which node the guest is on.",
	},
	{
		code:  "worker-failed",
		signs: []string{`got no worker upid - start worker failed`},
		cause: "The node could not start the task, which happens under many requests at once.",
		fix:   "Plan again and apply with --parallelism 1. If a guest that is complete is now tainted, keep it: {cli} untaint {address}",
	},
	{
		code:  "task-warnings",
		signs: []string{`failed to complete with exit code: WARNINGS: \d+`},
		cause: "The task succeeded with warnings, and {provider} took that for a failure. The guest probably exists, and may be outside the state.",
		fix: "Read the task's log; for a container it usually asks for features { nesting = true }. Upgrade bpg/proxmox to 0.101.0 or later. " +
			"If pvefleet status shows the guest as unmanaged, adopt it.",
	},
	{
		code:  "container-release-unsupported",
		signs: []string{`(?i)unsupported (?:and unexpected )?(?P<system>debian|ubuntu|devuan|centos|fedora) (?:version|release) '(?P<release>[^']+)'`},
		cause: "The node's pve-container package does not know {system} {release}.",
		fix:   "Update the node's packages, or use a template of a release that it knows.",
	},
	{
		code:  "container-start-failed",
		signs: []string{`startup for container '(?P<vmid>\d+)' failed`},
		cause: "Container {vmid} did not start, and this error does not say why. A missing bridge, bind mount or device is common.",
		fix:   "Run this on its node to see the reason: pct start {vmid} --debug",
	},
	{
		code:  "numa-needed",
		signs: []string{`NUMA needs to be enabled for memory hotplug`},
		cause: "The VM has memory in its hotplug list, which needs NUMA.",
		fix:   "Set numa = true in the cpu block, or take memory out of hotplug.",
	},
	{
		code:  "no-kvm",
		signs: []string{`KVM virtualisation configured, but not available`},
		cause: "The node has no hardware virtualisation, so the VM did not start.",
		fix:   "Turn on VT-x or AMD-V in the node's firmware. If the node is itself a VM, turn on nested virtualisation for it.",
	},
	{
		code:  "no-iommu",
		signs: []string{`cannot prepare PCI pass-through, IOMMU not present`},
		cause: "The VM has a PCI device, and its node has no active IOMMU.",
		fix:   "Turn on VT-d or AMD-Vi in the node's firmware and kernel, or remove the device.",
	},
	{
		code:  "mapping-missing",
		signs: []string{`(?P<bus>PCI|USB) device mapping not found for '(?P<mapping>[^']+)'`},
		cause: "The {bus} mapping {mapping} has no device on the VM's node.",
		fix:   "Add that node's device under Datacenter > Resource Mappings, or put the VM on a node that has one.",
	},
}
