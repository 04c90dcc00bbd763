package form

import (
	"fmt"
	"strings"
	"testing"

	"pvefleet/model"
)

// handMade puts running VMs from 700 up on the cluster. The last one differs in what the resource fixes, and so will restart.
func (d *desk) handMade(count int) (guests []model.LiveGuest) {
	d.fleet.Live.Configs = map[int]model.GuestConfig{}
	for i := range count {
		live := model.LiveGuest{VMID: 700 + i, Kind: model.KindVM, Name: fmt.Sprint("old-", i+1), Node: "pve1", Status: "running"}
		d.fleet.Live.Configs[live.VMID] = model.GuestConfig{
			"name": live.Name, "cores": "2", "memory": "3072", "agent": "1",
			"net0":  fmt.Sprintf("virtio=02:00:00:00:00:%02d,bridge=vmbr0", i),
			"scsi0": fmt.Sprintf("local-lvm:vm-%d-disk-0,size=32G", live.VMID), "ide2": "local-lvm:cloudinit,media=cdrom",
			"ipconfig0": fmt.Sprintf("ip=10.0.0.%d/24,gw=10.0.0.1", 70+i),
		}
		guests = append(guests, live)
	}
	d.fleet.Live.Configs[700+count-1]["ipconfig0"] += ",ip6=auto"
	d.fleet.Live.Snapshot.Guests = append(d.fleet.Live.Snapshot.Guests, guests...)
	return guests
}

func TestAdoptingManyShowsARestartFirstAndSavesOneEdit(t *testing.T) {
	d := newShop(t)
	d.Run(AdoptMany(d.session, d.fleet, d.handMade(4))).Golden("adopt-many")
	if first := strings.Split(d.Screen(80, 24), "\n")[1]; !strings.Contains(first, "RESTART") || !strings.Contains(first, "old-4") {
		t.Errorf("the first line is %q", first)
	}
	d.Press("y")
	for i := range 4 {
		if guest := d.guest(fmt.Sprint("old-", i+1)); guest.ImportID != fmt.Sprint("pve1/", 700+i) {
			t.Errorf("got %+v", guest)
		}
	}
}

func TestTheAdoptionFormOpensOnKeepingTheGuest(t *testing.T) {
	d := newDesk(t, "../../testdata/fleets/tfvars-map").withCluster()
	d.Run(Adopt(d.session, d.fleet, d.handMade(2)[0]))
	if screen := d.Screen(160, 45); strings.Contains(screen, "RECREATE") || !strings.Contains(screen, "now ignored") {
		t.Errorf("the form opens on\n%s", screen)
	}
	if screen := d.put(keepSetting, "false").Screen(160, 45); !strings.Contains(screen, "RECREATE") {
		t.Errorf("without keep it shows\n%s", screen)
	}
}
