package provider

import "strings"

var bpg = &Provider{
	Source: "bpg/proxmox", Name: "bpg/proxmox", Login: bpgLogin,
	Releases: strings.Fields(`
		0.60.0 0.60.1 0.61.0 0.61.1 0.62.0 0.63.0 0.64.0 0.65.0 0.66.0 0.66.1 0.66.2 0.66.3 0.67.0 0.67.1 0.68.0 0.68.1 0.69.0 0.69.1
		0.70.0 0.70.1 0.71.0 0.72.0 0.73.0 0.73.1 0.73.2 0.74.0 0.74.1 0.75.0 0.76.0 0.76.1 0.77.0 0.77.1 0.78.0 0.78.1 0.78.2 0.79.0
		0.80.0 0.81.0 0.82.0 0.82.1 0.83.0 0.83.1 0.83.2 0.84.0 0.84.1 0.85.0 0.85.1 0.86.0 0.87.0 0.88.0 0.89.0 0.89.1 0.90.0 0.91.0
		0.92.0 0.93.0 0.93.1 0.94.0 0.95.0 0.96.0 0.97.0 0.97.1 0.98.0 0.98.1 0.99.0 0.100.0 0.101.0 0.101.1 0.102.0 0.103.0 0.104.0
		0.105.0 0.106.0 0.107.0 0.108.0 0.109.0 0.110.0 0.111.0 0.111.1`),
}

const bpgSnippets = "initialization.0.user_data_file_id initialization.0.vendor_data_file_id " +
	"initialization.0.network_data_file_id initialization.0.meta_data_file_id"

const (
	bpgKeys     = "initialization.user_account.keys"
	bpgPassword = "initialization.user_account.password"
)

// bpgLabels are the names that VMs and containers share.
var bpgLabels = map[string]string{
	"vm_id": "VMID", "node_name": "node", "pool_id": "pool", "cpu.cores": "cores", "memory.dedicated": "memory",
	"disk.size": "disk size", "disk.datastore_id": "disk datastore", "clone.vm_id": "template",
	"initialization.ip_config.ipv4.address": "address", "initialization.ip_config.ipv4.gateway": "gateway",
	"initialization.ip_config.ipv6.address": "IPv6 address", "initialization.ip_config.ipv6.gateway": "IPv6 gateway",
	"initialization.dns.servers": "DNS servers", "initialization.dns.domain": "DNS domain",
	bpgKeys: "SSH keys", bpgPassword: "password",
}

var bpgAlwaysShown = []string{"size", "datastore_id", "bridge"}

// bpgNICs builds the NIC paths. The provider matches each NIC to the ip_config block at the same index.
func bpgNICs(list, model NICPath) NICPaths {
	const addresses = "initialization.0.ip_config.#"
	return NICPaths{
		Device: list, Bridge: list + ".bridge", VLAN: list + ".vlan_id", MAC: list + ".mac_address", Firewall: list + ".firewall", Model: model,
		Addresses: addresses, IPv4: addresses + ".ipv4.0.address", Gateway: addresses + ".ipv4.0.gateway",
		IPv6: addresses + ".ipv6.0.address", Gateway6: addresses + ".ipv6.0.gateway",
	}
}

// maskedByProxmox reports whether the state has a masked password (all asterisks). The provider then never plans a change to it.
func maskedByProxmox(before, _ string) bool {
	return before != "" && strings.Trim(before, "*") == ""
}

func refuseShrinking(u *Update, d *Difference) {
	if d.Shrinks {
		u.Refuse(d, "disk-shrink", "a disk cannot shrink", "Use at least "+d.Before+", or recreate the guest to get a smaller disk.")
	}
}

func refuseTemplateToGuest(u *Update, d *Difference) {
	if u.Before.Bool("template", false) && !u.After.Unknown("template") {
		u.Report(Blocker, "template-to-vm", d.Path, "a template cannot be turned back into a VM",
			"Keep template = true, and clone it to get a VM.")
	}
}

func warnOfRemovedNIC(u *Update, d *Difference) {
	if d.Removed {
		u.Report(Warning, "nic-removed", d.Path, d.Slot+" is removed, and the guest leaves that network",
			"To keep a device that a clone inherited, declare it.")
	}
}
