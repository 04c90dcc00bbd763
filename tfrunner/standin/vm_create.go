package standin

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"pvefleet/model"
)

const defaultDiskGB = 8

// vmDefaults are the settings that a clone takes from its template, unless the root has other values for them.
var vmDefaults = params{"bios": "seabios", "scsihw": "virtio-scsi-pci", "protection": "0"}

// vmSettings is a VM's configuration in the terms of the API, without its drives.
func vmSettings(v values) params {
	settings := params{
		"name": v.text("name"), "description": v.text("description"), "tags": strings.Join(v.texts("tags"), ";"),
		"onboot": v.bit("on_boot"), "protection": v.bit("protection"), "hotplug": v.text("hotplug"),
		"bios": v.text("bios"), "machine": v.text("machine"), "scsihw": v.text("scsi_hardware"),
		"ostype": v.text("operating_system.0.type"),
	}
	if order := v.texts("boot_order"); len(order) > 0 {
		settings["boot"] = "order=" + strings.Join(order, ";")
	}
	if cpu := v.in("cpu"); v.has("cpu") {
		settings["cores"], settings["sockets"], settings["cpu"] = cpu.digits("cores"), cpu.digits("sockets"), cpu.text("type")
	}
	if memory := v.in("memory"); v.has("memory") {
		settings["memory"], settings["balloon"] = memory.digits("dedicated"), memory.digits("floating")
	}
	if v.has("agent") {
		settings["agent"] = "enabled=" + v.bit("agent.0.enabled")
	}
	for i, device := range v.each("serial_device") {
		settings["serial"+strconv.Itoa(i)] = device.text("device")
	}
	for i, device := range v.each("network_device") {
		settings["net"+strconv.Itoa(i)] = params{
			"model": device.text("model"), "macaddr": device.text("mac_address"),
			"bridge": device.text("bridge"), "firewall": device.bit("firewall"), "tag": vlanTag(device),
		}.String()
	}
	maps.Copy(settings, cloudInitSettings(v.in("initialization")))
	return settings
}

func cloudInitSettings(initialization values) params {
	account, settings := initialization.in("user_account"), dnsSettings(initialization)
	settings["ciuser"], settings["cipassword"] = account.text("username"), account.text("password")
	settings["sshkeys"] = url.PathEscape(strings.Join(account.texts("keys"), "\n"))
	settings["cicustom"] = params{"vendor": initialization.text("vendor_data_file_id")}.String()
	for i, ipConfig := range initialization.each("ip_config") {
		settings["ipconfig"+strconv.Itoa(i)] = addressProperties(ipConfig).String()
	}
	return settings
}

func cloudInitDrive(v values) params {
	if !v.has("initialization") {
		return nil
	}
	return params{cmp.Or(v.text("initialization.0.interface"), "ide2"): v.text("initialization.0.datastore_id") + ":cloudinit"}
}

func newDisk(disk values) string {
	if source := disk.text("import_from"); source != "" {
		return disk.text("datastore_id") + ":0,import-from=" + source
	}
	return fmt.Sprintf("%s:%d", disk.text("datastore_id"), cmp.Or(disk.whole("size"), defaultDiskGB))
}

func createVM(c *client, d *schema.ResourceData) error {
	v := planned(d)
	vm := guest{client: c, kind: "qemu", node: v.text("node_name")}
	build := vm.buildVM
	if v.has("clone") {
		build = vm.cloneVM
	}
	if err := build(d); err != nil {
		return err
	}
	vm.id = d.Id()
	err := vm.fitDisks(v)
	switch {
	case err != nil:
	case v.flag("template"):
		err = vm.do(http.MethodPost, vm.path("template"), nil)
	case v.flag("started"):
		err = vm.power("start")
	}
	if err != nil {
		return err
	}
	return readVM(c, d)
}

func (g guest) buildVM(d *schema.ResourceData) error {
	v := planned(d)
	settings := vmSettings(v)
	maps.Copy(settings, cloudInitDrive(v))
	for _, disk := range v.each("disk") {
		settings[disk.text("interface")] = newDisk(disk)
	}
	settings["boot"] = cmp.Or(settings["boot"], "order="+strings.TrimPrefix(v.text("disk.0.interface")+";net0", ";"))
	id, err := g.spawn(v, "nodes/"+g.node+"/qemu", "vmid", settings)
	d.SetId(id)
	return during("VM create", err)
}

func (g guest) cloneVM(d *schema.ResourceData) error {
	v, clone := planned(d), planned(d).in("clone")
	source := guest{client: g.client, kind: g.kind, node: cmp.Or(clone.text("node_name"), g.node), id: clone.digits("vm_id")}
	request := params{"name": v.text("name"), "full": clone.bit("full"), "storage": clone.text("datastore_id")}
	shared, err := source.onSharedStorage()
	if err != nil {
		return err
	}
	if shared {
		request["target"] = g.node
	}
	if g.id, err = g.spawn(v, source.path("clone"), "newid", request); err != nil {
		return during("VM clone", failure("All attempts fail:\n#1: error cloning VM: %v", err))
	}
	if source.id = g.id; !shared && source.node != g.node {
		if err := source.migrate(g.node); err != nil {
			return err
		}
	}
	d.SetId(g.id)

	inherited, err := g.config()
	if err != nil {
		return err
	}
	settings := vmSettings(v)
	maps.DeleteFunc(settings, func(key, value string) bool { return value == vmDefaults[key] })
	if cloudInitSlot(inherited) == "" {
		maps.Copy(settings, cloudInitDrive(v))
	}
	for _, disk := range v.each("disk") {
		if slot := disk.text("interface"); inherited[slot] == "" {
			settings[slot] = newDisk(disk)
		}
	}
	return g.write(nil, settings)
}

func (g guest) onSharedStorage() (bool, error) {
	config, err := g.config()
	if err != nil {
		return false, fmt.Errorf("error retrieving VM: %w", err)
	}
	for _, disk := range config.Spec(model.LiveGuest{}).Disks {
		status, err := get[struct{ Shared int }](g.client, "nodes/"+g.node+"/storage/"+disk.Datastore+"/status", nil)
		if err != nil || status.Shared == 0 {
			return false, err
		}
	}
	return true, nil
}

func (g guest) migrate(target string) error {
	if err := g.do(http.MethodPost, g.path("migrate"), params{"target": target, "online": "1", "with-local-disks": "1"}); err != nil {
		return during("VM migrate", fmt.Errorf("error migrating VM: %w", err))
	}
	return nil
}

// fitDisks brings a new VM's disks to their planned datastore and size.
func (g guest) fitDisks(v values) error {
	config, err := g.config()
	for _, disk := range v.each("disk") {
		slot, size := disk.text("interface"), disk.whole("size")
		has := liveDisk(config[slot])
		if err == nil && size != 0 && size < has.size {
			err = fmt.Errorf("disk resize failure: requested size (%dG) is lower than current size (%dG)", size, has.size)
		}
		if err == nil && has.datastore != disk.text("datastore_id") {
			err = g.moveDisk(slot, disk.text("datastore_id"))
		}
		if err == nil && size > has.size {
			err = g.resize(slot, size)
		}
	}
	return err
}

func (g guest) moveDisk(slot, datastore string) error {
	return during("VM disk move", g.do(http.MethodPost, g.path("move_disk"), params{"disk": slot, "storage": datastore, "delete": "1"}))
}

func deleteVM(c *client, d *schema.ResourceData) error {
	v := planned(d)
	powerOff := vmPowerOff(v)
	if v.flag("stop_on_destroy") {
		powerOff = "stop"
	}
	return guest{client: c, kind: "qemu", node: v.text("node_name"), id: d.Id()}.destroy(powerOff, "VM")
}

// vmPowerOff cuts the power of a VM that has no agent to shut it down.
func vmPowerOff(v values) string {
	if v.flag("agent.0.enabled") {
		return "shutdown"
	}
	return "stop"
}
