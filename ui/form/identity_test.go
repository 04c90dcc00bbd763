package form

import (
	"strings"
	"testing"

	"pvefleet/model"
)

func (d *desk) allText() string {
	d.reload()
	var text strings.Builder
	for _, name := range d.fleet.Root.Files() {
		text.WriteString(d.read(name))
	}
	return text.String()
}

func TestRenameKeepsTheGuest(t *testing.T) {
	d := newShop(t)
	d.Run(Rename(d.session, d.fleet, d.guest("db-01")))
	d.put(nameSetting, "web-01").Expect("✗").Press("enter").Expect("Rename db-01")
	d.put(nameSetting, "orders-01").Golden("rename")
	if d.save().guest("orders-01").VMID != 121 || !strings.Contains(d.allText(), "moved {") {
		t.Errorf("got:\n%s", d.allText())
	}
}

func TestReleaseKeepsTheGuest(t *testing.T) {
	d := newShop(t)
	d.Run(Release(d.session, d.fleet, d.guest("web-02"))).Expect("FORGET").Press("y")
	if text := d.allText(); !strings.Contains(text, "removed {") || strings.Contains(text, "vm_id = 102") {
		t.Errorf("got:\n%s", text)
	}
}

func TestAdoptWritesTheEntryAndItsImport(t *testing.T) {
	d := newShop(t)
	d.fleet.Live.Configs = map[int]model.GuestConfig{103: {
		"name": "legacy", "cores": "2", "memory": "3072", "agent": "1",
		"net0": "virtio=02:00:00:00:00:01,bridge=vmbr0", "scsi0": "local-lvm:vm-103-disk-0,size=32G",
		"ide2": "local-lvm:vm-103-cloudinit,media=cdrom", "ipconfig0": "ip=10.0.0.30/24,gw=10.0.0.1",
	}}
	d.Run(Adopt(d.session, d.fleet, d.fleet.Live.Snapshot.Guests[0])).Golden("adopt")
	guest := d.put("cores", "6").save().guest("legacy")
	if guest.ImportID != "pve1/103" || guest.Cores != 6 || guest.MemoryMB != 3072 || guest.DiskGB() != 32 {
		t.Errorf("got %+v", guest)
	}
}
