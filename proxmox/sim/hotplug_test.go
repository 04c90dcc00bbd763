package sim

import (
	"maps"
	"strings"
	"testing"
)

// settings reads "key=value key=value".
func settings(text string) map[string]string {
	parsed := map[string]string{}
	for field := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(field, "=")
		parsed[key] = value
	}
	return parsed
}

func TestWhatARunningGuestTakesAtOnce(t *testing.T) {
	const mac, data = "net0=virtio=BC:24:11:00:01:F4,", "scsi1=ceph:vm-500-disk-1"
	vm, container := NewVM(500, "a", "pve1"), NewContainer(500, "a", "pve1")
	c := start(t, Options{})
	for _, test := range []struct {
		guest                Guest
		has, change, pending string
	}{
		{vm, "", "name=b tags=x onboot=0 cpulimit=2 cpuunits=50 ciuser=me ipconfig0=ip=dhcp", ""},
		{vm, "", "cores=4 memory=4096 bios=ovmf serial0=socket vcpus=1", "bios cores memory serial0 vcpus"},
		{vm, "", "cores=2", ""},
		{vm, "hotplug=memory,cpu", "memory=4096 vcpus=1 cores=4", "cores"},
		{vm, "", "hotplug=memory memory=4096", "hotplug memory"},
		{vm, "", "hotplug=disk", ""},
		{vm, "", "balloon=1024", ""},
		{vm, "", "balloon=0", "balloon"},
		{vm, "", "agent=enabled=1,fstrim_cloned_disks=1", ""},
		{vm, "", "agent=1,type=isa", "agent"},
		{vm, "", "usb0=spice tablet=0 net1=virtio,bridge=vmbr1", ""},
		{vm, "ostype=other", "usb0=spice", "usb0"},
		{vm, "hotplug=0", mac + "bridge=vmbr1,tag=20", ""},
		{vm, "hotplug=0", mac + "bridge=vmbr0,mtu=1400 tablet=0 scsi1=ceph:1", "net0 scsi1 tablet"},
		{vm, "", "scsi1=ceph:1 sata0=ceph:1 efidisk0=ceph:1", "efidisk0 sata0"},
		{vm, data, data + ",backup=0,mbps_rd=10", ""},
		{vm, data, data + ",discard=on", "scsi1"},
		{vm, data, "delete=scsi1", ""},
		{vm, "boot=order=scsi0;net0", "delete=net0", "boot"},
		{vm, "", "ide3=none,media=cdrom", "boot ide3"},
		{vm, "ide3=none,media=cdrom boot=order=ide3", "ide3=local:iso/a.iso,media=cdrom", ""},
		{container, "", "hostname=b cores=4 memory=512 swap=0 net0=name=eth0,bridge=vmbr1 mp0=ceph:1,mp=/a", ""},
		{container, "", "nameserver=10.0.0.1 features=nesting=1 tty=1", "features nameserver tty"},
		{container, "mp0=ceph:vm-500-disk-1,mp=/a", "mp0=ceph:vm-500-disk-1,mp=/b", "mp0"},
	} {
		guest := test.guest.copy()
		maps.Copy(guest.Config, settings(test.has))
		c.Add(guest)
		err := c.Configure(500, settings(test.change))
		if changed, _ := c.Guest(500); err != nil || strings.Join(changed.Pending(), " ") != test.pending {
			t.Errorf("%s with %q, given %q: pending %v, want %q; error %v", guest.Kind, test.has, test.change, changed.Pending(), test.pending, err)
		}
	}
}

func TestADiskIsUnusedOnlyOnceItsRemovalTakesEffect(t *testing.T) {
	c := start(t, Options{Guests: 1})
	c.Edit(500, func(g *Guest) { g.Config["sata0"] = "ceph:vm-500-disk-1,size=1G" })
	for _, step := range [][2]string{
		{"PUT " + vm500 + "/config?delete=sata0", "200"},
		{"GET " + vm500 + "/pending", `{"delete":1,"key":"sata0","value":"ceph:vm-500-disk-1,size=1G"}`},
		{"GET " + vm500 + "/config?current=1", `"sata0":"ceph:vm-500-disk-1,size=1G"`},
		{"GET " + vm500 + "/config", `team-ops"}`},
		{"POST " + vm500 + "/status/reset", succeeded},
		{"GET " + vm500 + "/pending", `"delete":1`},
		{"POST " + vm500 + "/status/reboot", succeeded},
		{"GET " + vm500 + "/config", `"unused0":"ceph:vm-500-disk-1"`},
		{"PUT " + vm500 + "/config?scsi1=ceph:vm-500-disk-1", "200"},
		{"GET " + vm500 + "/config", `team-ops"}`},
		{"PUT " + vm500 + "/config?scsi1=none,media=cdrom", "hotplug problem - unable to change media type"},
		{"GET " + vm500 + "/pending", `"pending":"none,media=cdrom"`},
		{"PUT " + vm500 + "/config?delete=scsi0", "can't unplug bootdisk 'scsi0'"},
		{"PUT " + vm500 + "/config?protection=1", "200"},
		{"PUT " + vm500 + "/config?delete=ide2", "can't remove drive 'ide2' - protection mode enabled"},
	} {
		c.expect(step[0], step[1])
	}
}
