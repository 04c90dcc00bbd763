package diagnose

// clusterRules cover pools, HA, migration, tasks and other objects of the cluster.
var clusterRules = []rule{
	{
		code:     "pool-move",
		patterns: []string{`VM (?P<vmid>\d+) belongs already to pool '(?P<pool>[^']+)'`},
		cause: "Guest {vmid} is still in the pool {pool}, but the state does not record that. " +
			"A guest must leave its old pool before it joins another.",
		fix: "Remove it from the pool, then apply again. On a node, as root: pveum pool modify {pool} --vms {vmid} --delete 1",
	},
	{
		code:     "pool-member",
		patterns: []string{`VM (?P<vmid>\d+) is already a pool member`},
		cause: "Guest {vmid} is already in that pool, but the provider did not see it there. " +
			"Either {who} lacks Pool.Audit, or the provider did not read the pool, for example after an import.",
		fix: "Run pvefleet doctor. If the privileges are fine, upgrade the provider, or add pool_id (pool with Telmate) to ignore_changes.",
	},
	{
		code:     "pool-not-empty",
		patterns: []string{`pool '(?P<pool>[^']+)' is not empty \(contains`},
		cause:    "The pool {pool} cannot be deleted while it has members.",
		fix:      "Remove its members first. Reference the pool's resource from each guest, so that Terraform gets the order right.",
	},
	{
		code:        "pool-missing",
		patterns:    []string{`(?:^|[^\w])pool '(?P<pool>[\w./-]+)' does not exist`},
		proxmoxOnly: true,
		cause:       "The cluster has no pool {pool}. A pool groups guests; it is not a datastore.",
		fix: "If this root declares it, reference that resource from the guest. Otherwise correct the name, or run: " +
			"pveum pool add {pool}",
	},
	{
		code: "object-exists",
		patterns: []string{
			`create (?:pool|user|role|group) failed: (?P<object>\w+ '[^']+') already exists`, `(?P<object>storage ID '[^']+') already defined`,
		},
		cause: "The cluster already has the {object}, and the state does not.",
		fix:   "Add an import block for {address}, or choose another name.",
	},
	{
		code:     "firewall-rules-exist",
		patterns: []string{`Existing rules detected\. Aborting`},
		cause:    "That firewall already has rules, and the provider manages either all of them or none. A clone inherits its template's.",
		fix:      "Import the rules into this resource, or delete them in Proxmox first. Use one rules resource for each firewall.",
	},
	{
		code:     "config-changed",
		patterns: []string{`checksum miss?match \(file change by other user\?\)`, `detected modified configuration - file changed by other user`},
		cause:    "Something else changed the same configuration during the request, so Proxmox refused it.",
		fix:      "Plan again. If two resources of this root write to it, apply with --parallelism 1.",
	},
	{
		code:     "ha-groups-removed",
		patterns: []string{`ha groups have been migrated to rules`},
		cause:    "Proxmox VE 9 has replaced HA groups with HA rules, and rejects any group.",
		fix: "Remove group from the HA resource (hagroup with Telmate), and remove the group's resource with {cli} state rm. " +
			"Pin guests to nodes with a node-affinity rule, which bpg/proxmox manages since 0.99.0.",
	},
	{
		code:     "ha-resource-missing",
		patterns: []string{`no such resource '(?:vm|ct):(?P<vmid>\d+)'`},
		cause:    "The provider queried HA for guest {vmid}, which HA does not manage. The guest itself may be fine.",
		fix:      "Upgrade the provider. If the guest was created and is now tainted, keep it: {cli} untaint {address}",
	},
	{
		code:     "ha-blocks-destroy",
		patterns: []string{`unable to remove (?:VM|CT) (?P<vmid>\d+) - used in HA resources`},
		cause:    "Guest {vmid} is managed by HA, so it was not destroyed. The provider may have shut it down first.",
		fix:      "To destroy it, remove its HA resource (ha-manager remove {vmid}) and apply again. To keep it, start it again.",
	},
	{
		code:     "destroy-while-running",
		patterns: []string{`\b(?:VM|CT) (?P<vmid>\d+) is running - destroy failed`, `unable to destroy CT (?P<vmid>\d+) - container is running`},
		cause: "Guest {vmid} was still running when the provider tried to destroy it. " +
			"Under HA, a stop takes effect some seconds after its task ends.",
		fix: "To destroy it, wait until it has stopped, then plan and apply again.",
	},
	{
		code:     "already-running",
		patterns: []string{`\b(?:VM|CT) (?P<vmid>\d+) already running`},
		cause: "The provider tried to start guest {vmid}, but it was already running. " +
			"HA may have started it, or the response to an earlier start was lost.",
		fix: "The guest is probably fine. If the next plan replaces it as tainted, keep it: {cli} untaint {address}",
	},
	{
		code:         "guest-elsewhere",
		patterns:     []string{`Configuration file 'nodes/(?P<node>[^/']+)/(?:qemu-server|lxc)/(?P<vmid>\d+)\.conf' does not exist`},
		supersededBy: []string{"template-elsewhere"},
		cause:        "Guest {vmid} is not on {node}. It is on another node, it is still migrating, or it was deleted.",
		fix: "Find it with pvefleet status. Wait for any migration, set that node in the files and plan again. " +
			"Do not apply a plan that creates it while it exists.",
	},
	{
		code: "migration-local-resource",
		patterns: []string{
			`can't migrate VM which uses local devices`, `can't migrate VM with local (?:cdrom|CD/DVD)`,
			`can't migrate local (?:disk|cdrom)`, `can't migrate to '[^']+': missing mapped devices`,
		},
		cause: "The VM cannot migrate: it uses a device, an ISO or a disk that exists only on its current node.",
		fix: "Eject the ISO, and remove the device or use a mapping that covers both nodes, in a separate apply. " +
			"For local disks, upgrade the provider, or run: qm migrate {vmid} NODE --online --with-local-disks",
	},
	{
		code:     "migration-ssh",
		patterns: []string{`Can't connect to destination address using public key`},
		cause:    "One node could not log in to the other over SSH, usually because a node was reinstalled and has a new host key.",
		fix:      "Run pvecm updatecerts on both nodes, and apply again.",
	},
	{
		code:     "migration-failed",
		patterns: []string{`migration aborted`, `migration problems`},
		with:     `UPID:|TASK ERROR|proxmox_`,
		fallback: true,
		cause: "The migration failed; the reason is in its task log. " +
			"Common causes are a datastore or bridge missing on the target, or a local device.",
		fix: "Read that task on the Activity tab, and check with pvefleet status which node the guest is on.",
	},
	{
		code:     "worker-failed",
		patterns: []string{`got no worker upid - start worker failed`},
		cause:    "The node could not start the task, which happens under many parallel requests.",
		fix:      "Plan again and apply with --parallelism 1. If a complete guest is now tainted, keep it: {cli} untaint {address}",
	},
	{
		code:     "task-warnings",
		patterns: []string{`failed to complete with exit code: WARNINGS: \d+`},
		cause: "The task succeeded with warnings, but {provider} treated that as a failure. " +
			"The guest probably exists, and may be outside the state.",
		fix: "Read the task's log; for a container it usually asks for features { nesting = true }. Upgrade bpg/proxmox to 0.101.0 or later. " +
			"If pvefleet status shows the guest as unmanaged, adopt it.",
	},
	{
		code: "container-release-unsupported",
		patterns: []string{
			`(?i)unsupported (?:and unexpected )?(?P<system>debian|ubuntu|devuan|centos|fedora) (?:version|release) '(?P<release>[^']+)'`,
		},
		cause: "The node's pve-container package does not support {system} {release}.",
		fix:   "Update the node's packages, or use a template of a supported release.",
	},
}
