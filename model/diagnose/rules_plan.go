package diagnose

import "pvefleet/model"

// forced matches the rest of a plan line whose attribute forces a replacement.
const forced = ` = (?:\(known after apply\)|"[^"]*"|\S+)(?: -> (?:\(known after apply\)|"[^"]*"|\S+))? # forces replacement`

// planRules find unintended data loss in a plan's text.
var planRules = []rule{
	{
		code:       "import-replaces-guest",
		severity:   model.Warning,
		guestsOnly: true,
		// After an import, create-only values and the provider's defaults show as added, not changed.
		patterns: []string{`\+ (?:template_file_id|ostemplate|clone|clone_id)` + forced, `~ disk \{[^{}]*\+ file_id` + forced,
			`\(imported from "`, `\+ timeout_(?:clone|create) = \d+`},
		forces: `^(?:clone|clone_id|full_clone|ostemplate|password|ssh_public_keys|initialization\.user_account)\b|(?:template_|\.)file_id$`,
		cause: "{resource} would be destroyed with its disks and created again. An import cannot read the template, password or keys " +
			"back from Proxmox, so the state lacks {attributes}, and Terraform treats that as a change.",
		fix: "Add this to the resource, and apply only once the plan destroys nothing: lifecycle { ignore_changes = [{ignored}] }",
	},
	{
		code:     "snippet-replaces-guest",
		severity: model.Warning,
		patterns: []string{`(?:user|vendor|network|meta)_data_file_id` + forced},
		forces:   `_data_file_id$`,
		cause:    "A changed cloud-init snippet gets a new ID, and a new {attributes} destroys and recreates {resource}.",
		fix: "To keep the guest, undo the change, or add {ignored} to ignore_changes. " +
			"A running guest would not pick up the new content anyway.",
	},
	{
		code:     "image-changed",
		severity: model.Warning,
		patterns: []string{`The file size (?:from URL|in datastore) has changed`},
		cause: "The image behind the URL differs from the stored one, so it is downloaded again. " +
			"That replaces every guest that uses its ID as file_id or template_file_id.",
		fix: "Set overwrite = false on the download, or use a dated URL with a checksum. For VM disks prefer import_from.",
	},
	{
		code:       "image-replaces-guest",
		severity:   model.Warning,
		guestsOnly: true,
		patterns:   []string{`[+~] (?P<attribute>(?:template_)?file_id)` + forced},
		forces:     `(?:^|\.|template_)file_id$`,
		cause:      "The image in {attribute} is replaced or changed, and that destroys and recreates {resource}.",
		fix:        "Set overwrite = false on the download, or add that attribute to ignore_changes. For VM disks prefer import_from.",
	},
	{
		code:     "account-replaces-container",
		severity: model.Warning,
		patterns: []string{`user_account \{[^{}]*# forces replacement`},
		with:     `proxmox_virtual_environment_container`,
		forces:   `user_account`,
		cause:    "A new SSH key or password destroys and recreates {resource}, and its volumes come back empty.",
		fix:      "Make the change inside the container, and add initialization[0].user_account to ignore_changes.",
	},
	{
		code:       "node-replaces-guest",
		severity:   model.Warning,
		guestsOnly: true,
		patterns:   []string{`node_name = "(?P<from>[^"]+)" -> "(?P<to>[^"]+)" # forces replacement`},
		forces:     `^node_name$`,
		cause: "The guest is on {from} but the files say {to}, so {resource} is destroyed and recreated. " +
			"A manual or HA migration causes this too.",
		fix: "Write node_name = \"{from}\", or add node_name to ignore_changes. For a VM, migrate = true moves it instead.",
	},
	{
		code:       "clone-replaces-guest",
		severity:   model.Warning,
		guestsOnly: true,
		patterns:   []string{`clone \{ # forces replacement`, `[+~] clone \{[^{}]*# forces replacement`},
		forces:     `^clone\b`,
		cause: "Any change to the clone block destroys and recreates {resource}. " +
			"An imported VM has no record of its template, so it counts as changed.",
		fix: "Add clone to ignore_changes, and apply only once the plan destroys nothing.",
	},
	{
		code:     "mount-point-replaces-container",
		severity: model.Warning,
		patterns: []string{`mount_point \{[^{}]*# forces replacement`},
		forces:   `^mount_point\b`,
		cause:    "Adding or even growing a mount point destroys and recreates {resource}, and its volumes come back empty.",
		fix:      "Make the change on the node (pct resize, or pct set), then copy it into the files. Take a backup before any replacement.",
	},
	{
		code:       "attribute-replaces-guest",
		severity:   model.Warning,
		guestsOnly: true,
		patterns:   []string{forcedMark},
		with:       `proxmox_`,
		forces:     `.`,
		cause:      "The change to {attributes} replaces {resource}: the guest is destroyed, and all data on its disks is lost.",
		fix: "To keep the guest, undo that change, or make it in Proxmox and add {ignored} to ignore_changes. " +
			"Otherwise take a backup first.",
	},
	{
		code:       "trigger-replaces-guest",
		severity:   model.Warning,
		guestsOnly: true,
		patterns:   []string{`will be replaced due to changes in replace_triggered_by`},
		cause:      "Something in the replace_triggered_by of {resource} changes, so the guest is destroyed, and all data on its disks is lost.",
		fix:        "To keep the guest, undo that change, or remove it from replace_triggered_by.",
	},
	{
		code:       "block-removed",
		severity:   model.Warning,
		guestsOnly: true,
		patterns:   []string{`will be destroyed # \(because \S+ is not in configuration\)`},
		cause:      "The files no longer declare {resource}, so it is destroyed with its disks, even if its block or module was only renamed.",
		fix:        "For a rename, add a moved block. To keep the guest outside Terraform, put the block back and run pvefleet release NAME.",
	},
	{
		code:       "key-removed",
		severity:   model.Warning,
		guestsOnly: true,
		patterns:   []string{`because key \[.*?\] is not in for_each map`, `delete_because_each_key`},
		unless:     `will no longer be managed`,
		cause:      "Terraform identifies a guest by its key, so {resource} is destroyed, even if it was only renamed.",
		fix:        "For a rename, put the old key back and run pvefleet rename OLD NEW, which writes the moved blocks.",
	},
	{
		code:       "list-shifted",
		severity:   model.Warning,
		guestsOnly: true,
		patterns:   []string{`because index \[\d+\] is out of range for count`, `delete_because_count_index`},
		cause: "With count, Terraform identifies a guest by its index. " +
			"Removing one shifts every later guest down by one, and destroys the last.",
		fix: "Remove only the last entry, or key the guests by name with for_each and moved blocks.",
	},
	{
		code:       "tainted",
		severity:   model.Warning,
		guestsOnly: true,
		patterns:   []string{`is tainted, so`, `replace_because_tainted`},
		cause: "An error occurred after {resource} was created, so Terraform marked it as tainted and replaces it, " +
			"even if it is now in use.",
		fix: "Check the guest. If it is complete, keep it: {cli} untaint {address}",
	},
	{
		code:       "disk-detached",
		severity:   model.Warning,
		guestsOnly: true,
		patterns:   []string{`(?:^| )- disk \{`},
		with:       `will be updated in-place`,
		cause:      "This in-place update detaches a disk from {resource}.",
		fix:        "Keep every disk block and its interface unchanged. If a disk was detached by accident, first look for unused0 in qm config.",
	},
	{
		code:       "tags-never-clean",
		severity:   model.Note,
		guestsOnly: true,
		patterns:   []string{`~ tags = \[[^]]*(?:\+|->) "(?P<tag>[^"]*[A-Z][^"]*)"`},
		cause:      "Proxmox stores tags in lower case, so {tag} differs on every plan.",
		fix:        "Write tags in lower case, and each only once.",
	},
	{
		code:       "inherited-nic-removed",
		severity:   model.Warning,
		guestsOnly: true,
		patterns:   []string{`- network_device = \[`, `- network_device \{`},
		with:       `will be updated in-place`,
		cause:      "This update removes a network device from {resource}. A clone inherits devices that the files may not declare.",
		fix:        "Declare each inherited network_device in full.",
	},
	{
		code:       "address-readings",
		severity:   model.Note,
		guestsOnly: true,
		patterns:   []string{`~ ipv4_addresses = \[`},
		with:       `will be updated in-place`,
		cause: "ipv4_addresses and similar attributes only report what the guest agent sees. " +
			"When they become unknown, no network is being removed.",
		fix: "No action is needed, unless the plan also removes a network_device.",
	},
	{
		code:     "password-masked",
		severity: model.Note,
		patterns: []string{`password"? ?[=:] "\*{10}"`},
		cause:    "Proxmox masks a cloud-init password, so the provider sees no difference and never sends a new one.",
		fix:      "Change the password inside the guest, or replace the guest with pvefleet apply --replace NAME.",
	},
	{
		code:     "address-not-usable",
		severity: model.Warning,
		patterns: []string{`(?i)(?:ip|ipv4|ipv6|address)"? = "(?P<ip>169\.254\.[\d.]+|127\.0\.0\.1|172\.17\.0\.1|fe80::[\da-f:]+)"`},
		with:     `Outputs:|^\w+ = "`,
		cause: "{ip} is not the guest's own address. " +
			"The agent lists every interface in no useful order, and the provider stops waiting at the first global address of either family.",
		fix: "Set agent.wait_for_ip.ipv4 = true, and never pick an address by position. pvefleet wait prints the usable one.",
	},
}
