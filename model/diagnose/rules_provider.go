package diagnose

import "pvefleet/model"

const telmateUpgrade = `Pin an exact 3.0 release, such as version = "3.0.2-rc07", and run {cli} init -upgrade. ` +
	"Version 3 changes the disk and network blocks and detaches disks that the files do not declare, so review that plan carefully."

// providerRules cover provider bugs, and settings that the provider or Proxmox rejects.
var providerRules = []rule{
	{
		code:     "provider-too-old",
		patterns: []string{`terraform-provider-proxmox_v2\.\S+ plugin: panic: interface conversion: interface \{\} is string, not float64`},
		cause: "Telmate 2.9 crashes on Proxmox VE 8.1 and later, which sends a VM's memory as text. " +
			"A VM that it was creating may be outside the state.",
		fix: telmateUpgrade,
	},
	{
		code:     "provider-crashed-on-list",
		patterns: []string{`interface \{\} is nil, not \[\]interface \{\} goroutine \d+ \[running\]: \S+\.(?:GetVmRefsByName|GetVmInfo)\(`},
		cause: "The provider could not list the cluster's guests, and crashed instead of reporting why. " +
			"The login, the URL or the certificate is wrong.",
		fix: "Run pvefleet doctor to see which. Newer releases of the provider print the real error.",
	},
	{
		code:        "provider-crashed",
		proxmoxOnly: true,
		fallback:    true,
		patterns:    []string{`Plugin did not respond`, `terraform-provider-proxmox\S* plugin crashed`},
		cause:       "The provider crashed or was killed. A guest that it was creating may exist outside the state.",
		fix: "Look for such a guest with pvefleet status before you apply again. Upgrade the provider; " +
			"if it still crashes, report the stack trace to its maintainers.",
	},
	{
		code:     "provider-inconsistent",
		patterns: []string{`Provider produced inconsistent (?:result after apply|final plan)`},
		with:     `(?i)/proxmox\\?"`,
		fallback: true,
		cause:    "The provider's result differs from its own plan, which is a bug in {provider}. The change may still have been applied.",
		fix: "Plan again: the second apply often works. If a complete guest is now tainted, untaint it. " +
			"If the error returns, set the attribute that it names explicitly, or upgrade the provider.",
	},
	{
		code:     "provider-unknown-reply",
		patterns: []string{`proxmox API returned new (?:disk |network )?parameter '(?P<name>[^']+)' we cannot process`},
		cause:    "The guest has the setting {name}, which {provider} does not support.",
		fix:      "Upgrade the provider, or remove that setting from the guest or its template.",
	},
	{
		code:     "provider-version-missing",
		patterns: []string{`(?i)/proxmox: no available releases match the given constraints`},
		cause: "No published release of the provider meets all the version constraints. A range never selects a release candidate, " +
			"and Telmate's 3.0 releases up to 3.0.2-rc07 are all candidates.",
		fix: "List each module's constraint with {cli} providers, and pin one exact version that exists.",
	},
	{
		code:     "provider-downgraded",
		patterns: []string{`Resource instance managed by newer provider version`},
		with:     `proxmox`,
		cause:    "A newer release than {provider} wrote the state, and this one cannot read it.",
		fix:      "Allow that release in required_providers, and run {cli} init -upgrade. Do not edit the state.",
	},
	{
		code:     "provider-checksum",
		patterns: []string{`/proxmox \S+ (?:that )?(?:doesn't|does not) match any of the checksums`},
		cause:    "The provider's package is not one that the lock file records. Usually that was made on another platform.",
		fix: "Record each platform that you use: {cli} providers lock -platform=linux_amd64 -platform=darwin_arm64. " +
			"If this one was already recorded, do not trust the package.",
	},
	{
		code:     "something-missing",
		patterns: []string{`error (?:updating|creating|cloning|starting) (?:VM|container)[^:]*: the requested resource does not exist`},
		fallback: true,
		cause: "Proxmox said that something does not exist, and the provider did not report what. " +
			"Usually it is the datastore local-lvm, which each block without datastore_id uses, including initialization.",
		fix: "Set datastore_id in every disk, initialization and efi_disk block. pvefleet plan checks datastores, bridges and templates.",
	},
	{
		code:     "provisioner-ssh",
		patterns: []string{`timeout - last error: (?:dial tcp|SSH authentication failed|ssh: handshake failed)`},
		with:     `with \S*proxmox_`,
		cause:    "The guest was created, but a provisioner could not log in to it. It is now tainted, so the next apply replaces it.",
		fix:      "Check the address, user and key in the connection block. To keep the guest, without provisioning it: {cli} untaint {address}",
	},
	{
		code: "argument-unknown",
		patterns: []string{`An argument named "(?P<name>[\w-]+)" is not expected here`, `Blocks of type "(?P<name>[\w-]+)" are not expected here`,
			`Invalid resource type.{0,300}does not support resource type "(?P<name>proxmox_\w+)"`},
		with: `(?:resource|data|provider) "proxmox|resource type "proxmox_`,
		cause: "{name} is not supported by {provider}. " +
			"It is misspelt, is in the wrong block, or belongs to another version or the other Proxmox provider.",
		fix: "Correct it at {place}, using the documentation for the version in the lock file. " +
			"Telmate 3 changed the disk, network and cpu settings.",
	},
	{
		code:     "argument-missing",
		patterns: []string{`The argument "(?P<name>[\w-]+)" is required, but no definition was found`},
		with:     `(?:resource|data|provider) "proxmox`,
		cause:    "The block needs {name}. An upgrade can add such a setting, as Telmate 3 did with a network's id and a disk's slot.",
		fix:      "Add {name} at {place}.",
	},
	{
		code:     "parameter-unknown",
		patterns: []string{`(?P<name>[\w.-]+)"?: ?"?property is not defined in schema`},
		cause:    "The provider sent {name}, which this version of Proxmox does not accept in that request.",
		fix:      "Upgrade whichever is older, the cluster or the provider. Until then, remove that setting from the files.",
	},
	{
		code:     "parameter-refused",
		patterns: []string{`Parameter verification failed.{0,120}?(?:\(|"errors":\{")(?P<name>[\w.-]+)"?: ?"?(?P<reason>[^"()]*[^"() ])`},
		unless:   `Parameter verification failed[^{]*\(params:`,
		fallback: true,
		cause:    "Proxmox rejected the value of {name}: {reason}",
		fix:      "Correct the setting behind {name}. man qm.conf and man pct.conf list the valid values.",
	},
	{
		code:     "parameter-unnamed",
		patterns: []string{`Parameter verification failed`},
		fallback: true,
		cause: "Proxmox rejected a setting, and the provider did not report which. " +
			"Common causes are an underscore in the name, an address used as the node name, or a disk without a size or datastore.",
		fix: "Run pvefleet check. To see the full response, set pm_debug = true and pm_log_enable = true; " +
			"that log contains the credentials.",
	},
	{
		code:     "ssh-key-invalid",
		patterns: []string{`SSH public key validation error`, `sshkeys"?: ?"?invalid format`, `ssh: no key found`},
		with:     `SSH public key|sshkeys|proxmox_(?:vm_qemu|lxc)`,
		// A provisioner's private key causes the same error.
		unless: `provisioner|private key`,
		cause: "An SSH key for the guest is not a public key on one line. " +
			"A private key, a file's path and an empty line are the usual mistakes.",
		fix: `Pass trimspace(file("KEY.pub")), one key per line. With Telmate 2.9, also remove any colon from the key's comment.`,
	},
	{
		code:     "template-name",
		patterns: []string{`\b[Vv]m '(?P<name>[^']*[^'\d][^']*)' not found`},
		cause:    "The provider sees no VM or template named {name}. clone needs the exact name, and only finds guests that {who} can see.",
		fix: "Compare the name with pvefleet status. If the template is missing there too, run pvefleet doctor: " +
			"the login needs VM.Audit on it.",
		unless: `vsphere`,
	},
	{
		code:     "name-taken",
		patterns: []string{`duplicate VM name \((?P<name>[^)]+)\) with vmId: (?P<vmid>\d+)`},
		cause:    "VM {vmid} already has the name {name}.",
		fix: "Choose another name, or run pvefleet adopt {vmid}. Do not just set force_create = false: " +
			"the provider then overwrites that VM's settings.",
	},
	{
		code:        "create-timeout",
		proxmoxOnly: true,
		fallback:    true,
		patterns: []string{
			`context deadline exceeded`, `vm locked, could not obtain config`, `timeout while waiting for task`, `Wait timeout for:`,
		},
		with:  `UPID:|vm locked|creating Guest|(?:with|clon\w+|creating|updating) (?:VM|container|\S*proxmox_)`,
		cause: "The provider timed out. A task that it started, such as a slow clone, may still be running.",
		fix: "Wait for that task, and look for a partly created guest. Then raise timeout_clone or timeout_create " +
			"(a timeouts block and pm_timeout with Telmate), or apply with --parallelism 1.",
	},
	{
		code: "import-not-found",
		patterns: []string{
			`Cannot import non-existent remote object`, `unexpected format of ID \([^)]*\), expected node/id`, `Must be <node>/<type>/<vmid>`,
		},
		with: `proxmox_(?:virtual_environment_(?:vm|container)|vm_qemu|lxc)\b|expected node/id|<vmid>`,
		cause: "The provider found no guest with that ID. " +
			"The format is NODE/VMID for bpg, and NODE/qemu/VMID or NODE/lxc/VMID for Telmate. A guest that {who} cannot see counts as missing.",
		fix: "pvefleet adopt VMID writes the import block. If pvefleet status does not show the guest, run pvefleet doctor.",
	},
	{
		code:     "address-list-empty",
		patterns: []string{`ipv[46]_addresses is empty list`, `Invalid index.{0,600}ipv[46]_addresses is list of`},
		cause:    "The files pick an address by position, and the guest agent has not reported one there. The list is empty for a stopped VM.",
		fix: "Enable and install the agent, set agent.wait_for_ip.ipv4 = true, and wrap the expression in try(). " +
			"pvefleet wait prints the address.",
	},
	{
		code:     "agent-no-address",
		severity: model.Warning,
		patterns: []string{`Qemu Guest Agent is enabled but no IP(?:v[46])? (?:config|address) is found`},
		cause:    "The guest agent reported no address, or none of one family, before agent_timeout expired.",
		fix:      "Check that the guest gets an address, and raise agent_timeout. On a network without IPv6, set skip_ipv6 = true.",
	},
}
