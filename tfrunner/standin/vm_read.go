package standin

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"pvefleet/model"
)

func readVM(c *client, d *schema.ResourceData) error {
	type listing struct {
		VMID               int
		Node, Type, Status string
	}
	all, err := get[[]listing](c, "cluster/resources", params{"type": "vm"})
	if err != nil {
		return fmt.Errorf("failed to get resources list of type (\"vm\") for cluster: %w", err)
	}
	at := slices.IndexFunc(all, func(l listing) bool { return l.VMID == number(d.Id()) && l.Type == "qemu" })
	if at < 0 {
		d.SetId("")
		return nil
	}
	vm := guest{client: c, kind: "qemu", node: all[at].Node, id: d.Id()}
	config, err := vm.config()
	running, statusErr := vm.running()
	if err = cmp.Or(err, statusErr); err != nil {
		return fmt.Errorf("error retrieving VM: %w", err)
	}
	v := planned(d)
	attributes := vmAttributes(v, config)
	attributes["node_name"], attributes["vm_id"] = vm.node, all[at].VMID
	if config["template"] != "1" {
		attributes["started"] = running
	}
	if v.text("bios") == "" {
		// An imported VM has no state yet, so attributes that Proxmox does not store get their defaults.
		attributes["migrate"], attributes["stop_on_destroy"], attributes["reboot_after_update"] = false, false, true
	}
	vm.addAddresses(attributes, running && v.flag("agent.0.enabled") && !v.flag("agent.0.wait_for_ip.0.disabled"))
	return record(d, attributes)
}

// vmAttributes reads a configuration. For a clone it reads only what the root declares, as the real provider does.
func vmAttributes(v values, config model.GuestConfig) block {
	spec, cloned := config.Spec(model.LiveGuest{}), v.has("clone")
	tracked := func(name string, unusual bool) bool { return v.has(name) || (!cloned && unusual) }
	cpuType := cmp.Or(model.Properties(config["cpu"])[""], "qemu64")
	cores, sockets, memory := max(spec.Cores, 1), max(spec.Sockets, 1), cmp.Or(spec.MemoryMB, 512)
	customCPU := cores*sockets > 1 || cpuType != "qemu64"
	attributes := block{
		"name": config["name"], "on_boot": config["onboot"] == "1", "template": spec.Template,
		"boot_order": model.SplitTags(model.Properties(config["boot"])["order"]),
		"disk":       diskBlocks(v, config),
		"cpu":        blockIf(tracked("cpu", customCPU), block{"cores": cores, "sockets": sockets, "type": cpuType}),
		"memory":     blockIf(tracked("memory", memory != 512), block{"dedicated": memory, "floating": spec.BalloonMB}),
		"agent": blockIf(tracked("agent", spec.Agent), block{
			"enabled": spec.Agent, "timeout": cmp.Or(v.text("agent.0.timeout"), "15m"), "wait_for_ip": v("agent.0.wait_for_ip"),
		}),
		"operating_system": blockIf(tracked("operating_system", config["ostype"] != ""), block{"type": cmp.Or(config["ostype"], "other")}),
		"initialization":   blockIf(spec.CloudInit && tracked("initialization", true), initializationBlock(v, config)),
	}
	configKeys := map[string]string{
		"bios": "bios", "scsi_hardware": "scsihw", "machine": "machine", "description": "description", "hotplug": "hotplug",
	}
	for name, key := range configKeys {
		if !cloned || v.text(name) != vmDefaults[key] {
			attributes[name] = cmp.Or(config[key], vmDefaults[key])
		}
	}
	if !cloned || v.flag("protection") {
		attributes["protection"] = spec.Protection
	}
	if tracked("tags", true) {
		attributes["tags"] = spec.Tags
	}
	var serials, devices []block
	var macs []string
	for _, slot := range slots(config, "serial") {
		serials = append(serials, blockIf(tracked("serial_device", true), block{"device": config[slot]})...)
	}
	for _, slot := range slots(config, "net") {
		device := model.Properties(config[slot])
		nicModel, _, _ := strings.Cut(config[slot], "=")
		macs = append(macs, device[nicModel])
		devices = append(devices, block{
			"bridge": device["bridge"], "enabled": true, "firewall": device["firewall"] == "1",
			"mac_address": device[nicModel], "model": nicModel, "vlan_id": number(device["tag"]),
		})
	}
	attributes["serial_device"], attributes["network_device"], attributes["mac_addresses"] = serials, devices, macs
	return attributes
}

type disk struct {
	datastore, volume string
	size              int
}

func liveDisk(setting string) disk {
	datastore, volume, _ := strings.Cut(model.VolumeIn(setting), ":")
	size, _ := model.ParseSize(model.Properties(setting)["size"], model.Byte)
	return disk{datastore: datastore, volume: volume, size: int(size / model.GiB)}
}

func diskSlots(config model.GuestConfig) []string {
	var list []string
	for _, disk := range config.Spec(model.LiveGuest{}).Disks {
		list = append(list, disk.Slot)
	}
	return list
}

// diskBlocks keeps the order of the state. A disk that a clone got elsewhere stays unseen.
func diskBlocks(v values, config model.GuestConfig) []block {
	var order []string
	sources := map[string]string{}
	for _, declared := range v.each("disk") {
		order = append(order, declared.text("interface"))
		sources[declared.text("interface")] = declared.text("import_from")
	}
	for _, slot := range diskSlots(config) {
		if !v.has("clone") && !slices.Contains(order, slot) {
			order = append(order, slot)
		}
	}
	var list []block
	for _, slot := range order {
		has := liveDisk(config[slot])
		list = append(list, blockIf(config[slot] != "", block{
			"interface": slot, "datastore_id": has.datastore, "size": has.size,
			"path_in_datastore": has.volume, "file_format": "raw", "import_from": sources[slot],
		})...)
	}
	return list
}

func cloudInitSlot(config model.GuestConfig) string {
	for slot, setting := range config {
		if strings.HasSuffix(model.VolumeIn(setting), "-cloudinit") {
			return slot
		}
	}
	return ""
}

func initializationBlock(v values, config model.GuestConfig) block {
	var ipConfigs []block
	for _, slot := range slots(config, "ipconfig") {
		// A device without an address keeps its place.
		for len(ipConfigs) < number(strings.TrimPrefix(slot, "ipconfig")) {
			ipConfigs = append(ipConfigs, ipConfigBlock(nil))
		}
		ipConfigs = append(ipConfigs, ipConfigBlock(model.Properties(config[slot])))
	}
	keys, _ := url.PathUnescape(config["sshkeys"])
	hasAccount := config["ciuser"]+config["cipassword"]+keys != "" || v.has("initialization.0.user_account")
	slot := cloudInitSlot(config)
	return block{
		"interface": slot, "datastore_id": liveDisk(config[slot]).datastore,
		"vendor_data_file_id": model.Properties(config["cicustom"])["vendor"],
		"ip_config":           ipConfigs, "dns": dnsBlocks(config),
		"user_account": blockIf(hasAccount, block{
			"username": config["ciuser"], "password": config["cipassword"],
			"keys": strings.FieldsFunc(keys, func(r rune) bool { return r == '\n' }),
		}),
	}
}

// addAddresses asks the agent once. The starters turn the real provider's wait off, so there is none here.
func (g guest) addAddresses(attributes block, ask bool) {
	var names []string
	var ipv4, ipv6 [][]string
	if ask {
		reply, _ := get[struct{ Result []guestInterface }](g.client, g.path("agent/network-get-interfaces"), nil)
		for _, device := range reply.Result {
			four, six := device.byFamily()
			names, ipv4, ipv6 = append(names, device.Name), append(ipv4, four), append(ipv6, six)
		}
	}
	attributes["network_interface_names"], attributes["ipv4_addresses"], attributes["ipv6_addresses"] = names, ipv4, ipv6
}
