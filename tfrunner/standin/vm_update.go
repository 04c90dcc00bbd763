package standin

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"pvefleet/model"
)

const noAutomaticRestarts = "because this change requires the VM to be powered off, " +
	"but automatic power-offs/reboots are disabled by 'reboot_after_update = false'"

// vmUpdate is one update in progress.
type vmUpdate struct {
	guest
	d             *schema.ResourceData
	before, after values
	config        model.GuestConfig
	on            bool
	needsRestart  bool
}

func updateVM(c *client, d *schema.ResourceData) error {
	u := &vmUpdate{d: d, before: prior(d), after: planned(d)}
	u.guest = guest{client: c, kind: "qemu", node: u.before.text("node_name"), id: d.Id()}
	for _, step := range []func() error{u.move, u.readLive, u.configure, u.changeDisks, u.settlePower} {
		if err := step(); err != nil {
			return err
		}
	}
	var reminder error
	if u.needsRestart {
		reminder = warning("a reboot is required to apply configuration changes, " +
			"but automatic reboots are disabled by 'reboot_after_update = false'. Please reboot the VM manually.")
	}
	return errors.Join(reminder, readVM(c, d))
}

func (u *vmUpdate) move() error {
	source := u.guest
	if u.node = u.after.text("node_name"); u.node == source.node {
		return nil
	}
	return source.migrate(u.node)
}

func (u *vmUpdate) readLive() error {
	config, configErr := u.guest.config()
	on, statusErr := u.running()
	u.config, u.on = config, on
	u.needsRestart = on && (u.memoryNeedsRestart() || u.d.HasChanges(
		"cpu", "agent", "initialization", "bios", "machine", "scsi_hardware", "boot_order", "operating_system", "serial_device"))
	return cmp.Or(configErr, statusErr)
}

func (u *vmUpdate) hotplugs(feature string) bool {
	return strings.Contains(cmp.Or(u.after.text("hotplug"), "network,disk,usb"), feature)
}

func (u *vmUpdate) memoryNeedsRestart() bool {
	shrinks := func(path string) bool { return u.after.whole(path) < u.before.whole(path) }
	return u.d.HasChange("memory") && (!u.hotplugs("memory") || shrinks("memory.0.dedicated") || shrinks("memory.0.floating"))
}

func (u *vmUpdate) configure() error {
	before, after := vmSettings(u.before), vmSettings(u.after)
	if u.d.HasChanges("initialization.#", "initialization.0.datastore_id") {
		maps.Copy(before, cloudInitDrive(u.before))
		maps.Copy(after, cloudInitDrive(u.after))
	}
	if !u.after.has("initialization") {
		// The real provider leaves the VM pointing at its snippet.
		delete(before, "cicustom")
	}
	if u.d.HasChange("disk") {
		for _, slot := range diskSlots(u.config) {
			before[slot] = u.config[slot]
		}
		for _, disk := range u.after.each("disk") {
			slot := disk.text("interface")
			after[slot] = cmp.Or(u.config[slot], newDisk(disk))
		}
		for _, slot := range u.after.texts("boot_order") {
			if slices.Contains(diskSlots(u.config), slot) && after[slot] == "" {
				return fmt.Errorf("cannot delete boot disk %q", slot)
			}
		}
	}
	if err := u.write(before, after); err != nil {
		return failure("All attempts fail:\n#1: %v", err)
	}
	return nil
}

func (u *vmUpdate) changeDisks() error {
	for _, disk := range u.after.each("disk") {
		if slot := disk.text("interface"); u.config[slot] != "" {
			if err := u.changeDisk(slot, liveDisk(u.config[slot]), disk); err != nil {
				return err
			}
		}
	}
	return nil
}

func (u *vmUpdate) changeDisk(slot string, has disk, wants values) error {
	size, datastore := cmp.Or(wants.whole("size"), has.size), wants.text("datastore_id")
	owned := strings.HasPrefix(has.volume, "vm-"+u.id+"-")
	switch {
	case size < has.size:
		return failure("Cannot shrink %s:%s in VM %s, it is not supported!", has.datastore, has.volume, u.id)
	case size > has.size && !owned:
		return failure("Cannot resize %s:%s in VM %s, it is not owned by this VM!", has.datastore, has.volume, u.id)
	case datastore != has.datastore && !owned:
		return failure("Cannot move %s:%s to datastore %s in VM %s configuration, it is not owned by this VM!",
			has.datastore, has.volume, datastore, u.id)
	}
	if datastore != has.datastore {
		if err := u.powerOffFor("move disks between datastores"); err != nil {
			return err
		}
		if err := u.moveDisk(slot, datastore); err != nil {
			return err
		}
	}
	if size == has.size {
		return nil
	}
	if u.needsRestart {
		if err := u.powerOffFor("resize disks"); err != nil {
			return err
		}
	}
	if err := u.resize(slot, size); err != nil || !u.on || u.hotplugs("disk") {
		return err
	}
	if u.after.flag("agent.0.enabled") && u.after.flag("reboot_after_update") {
		return u.power("reboot")
	}
	u.needsRestart = true
	return nil
}

func (u *vmUpdate) powerOffFor(purpose string) error {
	if u.on && !u.after.flag("reboot_after_update") {
		return fmt.Errorf("cannot %s while the VM is running %s", purpose, noAutomaticRestarts)
	}
	return u.powerOff()
}

func (u *vmUpdate) powerOff() error {
	if !u.on {
		return nil
	}
	u.on, u.needsRestart = false, false
	return u.power(vmPowerOff(u.after))
}

func (u *vmUpdate) settlePower() error {
	if u.after.flag("template") {
		if !u.d.HasChange("template") {
			return nil
		}
		if err := u.powerOffFor("convert the VM to a template"); err != nil {
			return err
		}
		return u.do(http.MethodPost, u.path("template"), nil)
	}
	wantsOn := u.after.flag("started")
	if !wantsOn || (u.needsRestart && u.after.flag("reboot_after_update")) {
		if err := u.powerOff(); err != nil {
			return err
		}
	}
	if wantsOn && !u.on {
		return u.power("start")
	}
	return nil
}
