package provider

var telmateVMImport = Import{
	Unreadable: "clone clone_id full_clone pxe efidisk tpm_state ssh_user os_network_config force_recreate_on_change_of",
	Unkept:     "cipassword", AlwaysUpdates: true,
	Settings: []LiveSetting{
		{Path: "onboot", Option: "onboot", Flag: true},
		{Path: "start_at_node_boot", Option: "onboot", Flag: true},
		{Path: "bios", Option: "bios", Default: "seabios"},
		{Path: "agent", Option: "agent", Keys: []string{"", "enabled"}, Default: "0"},
		{Path: "scsihw", Option: "scsihw", Default: "lsi"},
		{Path: "balloon", Option: "balloon", Default: "0"},
	},
	// An import sets full_clone to false. The default is true, so the next plan replaces the VM even if it is not a clone.
	Extra: func(Values, map[string]string) (path, text string) { return "full_clone", "false" },
}

var telmateContainerImport = Import{
	Unreadable: "clone clone_storage ostemplate password ssh_public_keys rootfs.0.storage",
	Settings: []LiveSetting{
		{Path: "onboot", Option: "onboot", Flag: true},
		{Path: "unprivileged", Option: "unprivileged", Flag: true},
		{Path: "swap", Option: "swap", Default: "512"},
	},
	// The live configuration names the datastore, but the provider does not record it.
	Extra: func(Values, map[string]string) (path, text string) { return "rootfs.0.storage", "" },
}

var telmateGuestImport = Import{
	Unreadable: "clone password ssh_public_keys",
	Settings: []LiveSetting{
		{Path: "start_at_node_boot", Option: "onboot", Flag: true},
		{Path: "swap", Option: "swap", Default: "512"},
	},
}
