package diagnose

import "pvefleet/model"

// forced is what follows an attribute's name on a plan's line that forces a replacement.
const forced = ` = (?:\(known after apply\)|"[^"]*"|\S+)(?: -> (?:\(known after apply\)|"[^"]*"|\S+))? # forces replacement`

// planRules cover the signs in a plan's text of a loss that nobody asked for.
var planRules = []rule{
	{
		code:     "snippet-replaces-guest",
		severity: model.Warning,
		signs:    []string{`(?P<attribute>(?:user|vendor|network|meta)_data_file_id)` + forced},
		cause:    "A changed cloud-init snippet gets a new id, and a new {attribute} destroys and recreates {resource}.",
		fix:      "To keep the guest, undo the change, or add initialization[0].{attribute} to ignore_changes. A running guest would not pick up the new content anyway.",
	},
	{
		code:     "image-changed",
		severity: model.Warning,
		signs:    []string{`The file size (?:from URL|in datastore) has changed`},
		cause:    "The image behind the URL differs from the stored one, so it is downloaded again. That recreates each guest which takes its id as file_id or template_file_id.",
		fix:      "Set overwrite = false on the download, or use a dated URL with a checksum. For VM disks prefer import_from.",
	},
	{
		code:       "node-replaces-guest",
		severity:   model.Warning,
		guestsOnly: true,
		signs:      []string{`node_name = "(?P<from>[^"]+)" -> "(?P<to>[^"]+)" # forces replacement`},
		cause:      "The guest is on {from} and the files say {to}, so {resource} is destroyed and recreated. A migration by hand or by HA has this effect too.",
		fix:        "Write node_name = \"{from}\", or add node_name to ignore_changes. For a VM, migrate = true moves it instead.",
	},
	{
		code:       "clone-replaces-guest",
		severity:   model.Warning,
		guestsOnly: true,
		signs:      []string{`clone \{ # forces replacement`, `[+~] clone \{[^{}]*# forces replacement`},
		cause:      "Any change to the clone block destroys and recreates {resource}. An imported VM has no record of its template, so it counts as changed.",
		fix:        "Add clone to ignore_changes, and apply only once the plan destroys nothing.",
	},
	{
		code:     "mount-point-replaces-container",
		severity: model.Warning,
		signs:    []string{`mount_point \{[^{}]*# forces replacement`},
		cause:    "Adding or even growing a mount point destroys and recreates {resource}, and its volumes come back empty.",
		fix:      "Make the change on the node (pct resize, or pct set), then copy it into the files. Take a backup before any replacement.",
	},
	{
		code:       "key-removed",
		severity:   model.Warning,
		guestsOnly: true,
		signs:      []string{`because key \[.*?\] is not in for_each map`, `delete_because_each_key`},
		unless:     `will no longer be managed`,
		cause:      "Terraform knows a guest by its key, so {resource} is destroyed, even if it was only renamed.",
		fix:        "For a rename, put the old key back and run pvefleet rename OLD NEW, which writes the moved blocks.",
	},
	{
		code:       "list-shifted",
		severity:   model.Warning,
		guestsOnly: true,
		signs:      []string{`because index \[\d+\] is out of range for count`, `delete_because_count_index`},
		cause:      "With count, a guest is known by its position. Removing one shifts each later guest into another's place, and destroys the last.",
		fix:        "Remove only the last entry, or key the guests by name with for_each and moved blocks.",
	},
	{
		code:       "tainted",
		severity:   model.Warning,
		guestsOnly: true,
		signs:      []string{`is tainted, so`, `replace_because_tainted`},
		cause:      "An error came after {resource} had been created, so Terraform distrusts it and replaces it, even if it is in use by now.",
		fix:        "Look at the guest. If it is complete, keep it: {cli} untaint {address}",
	},
	{
		code:       "disk-detached",
		severity:   model.Warning,
		guestsOnly: true,
		signs:      []string{`(?:^| )- disk \{`},
		with:       `will be updated in-place`,
		cause:      "This in-place update takes a disk off {resource}.",
		fix:        "Keep each disk block and its interface as they were. After an accident, look for unused0 in qm config before anything else.",
	},
	{
		code:       "tags-never-clean",
		severity:   model.Note,
		guestsOnly: true,
		signs:      []string{`~ tags = \[[^]]*(?:\+|->) "(?P<tag>[^"]*[A-Z][^"]*)"`},
		cause:      "Proxmox stores tags in lower case, so {tag} differs on every plan.",
		fix:        "Write tags in lower case, and each only once.",
	},
	{
		code:       "inherited-nic-removed",
		severity:   model.Warning,
		guestsOnly: true,
		signs:      []string{`- network_device = \[`, `- network_device \{`},
		with:       `will be updated in-place`,
		cause:      "This update takes a network device off {resource}. A clone inherits devices that the files may not declare.",
		fix:        "Declare each inherited network_device in full.",
	},
	{
		code:       "address-readings",
		severity:   model.Note,
		guestsOnly: true,
		signs:      []string{`~ ipv4_addresses = \[`},
		with:       `will be updated in-place`,
		cause:      "ipv4_addresses and its like are only readings from the guest agent. That they become unknown does not mean that a network is removed.",
		fix:        "Nothing needs doing, unless a network_device is removed as well.",
	},
	{
		code:     "password-masked",
		severity: model.Note,
		signs:    []string{`password"? ?[=:] "\*{10}"`},
		cause:    "Proxmox masks a cloud-init password, so the provider sees no difference and never sends a new one.",
		fix:      "Change the password inside the guest, or rebuild it on purpose with pvefleet apply --replace NAME.",
	},
	{
		code:     "address-not-usable",
		severity: model.Warning,
		signs:    []string{`(?i)\b\w*(?:ip|ipv4|ipv6|address)"? = "(?P<ip>169\.254\.[\d.]+|127\.0\.0\.1|172\.17\.0\.1|fe80::[\da-f:]+)"`},
		with:     `Outputs:|^\w+ = "`,
		cause:    "{ip} is not the guest's own address. The agent lists every interface in no useful order, and the provider stops waiting at the first global address of either family.",
		fix:      "Set agent.wait_for_ip.ipv4 = true, and never pick an address by position. pvefleet wait gives the usable one.",
	},
}
