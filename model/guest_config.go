package model

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model/internal/provider"
	"pvefleet/model/lists"
)

// GuestConfig is a guest's configuration as Proxmox holds it: net0, scsi0, cicustom and the rest.
type GuestConfig map[string]string

var (
	diskSlot = regexp.MustCompile(`^(rootfs|(scsi|virtio|sata|ide|mp)\d+)$`)
	nicSlot  = regexp.MustCompile(`^net\d+$`)
	macValue = regexp.MustCompile(`^([0-9A-Fa-f]{2}:){5}[0-9A-Fa-f]{2}$`)
)

// Spec describes the live guest that has this configuration.
func (c GuestConfig) Spec(guest LiveGuest) Spec {
	memory := Properties(c["memory"])
	spec := Spec{
		Kind:       guest.Kind,
		Name:       cmp.Or(c.Name(), guest.Name),
		VMID:       guest.VMID,
		Node:       guest.Node,
		Template:   c["template"] == "1",
		Cores:      atoi(c["cores"]),
		Sockets:    atoi(c["sockets"]),
		MemoryMB:   atoi(cmp.Or(memory[""], memory["current"])),
		BalloonMB:  atoi(c["balloon"]),
		Tags:       SplitTags(c["tags"]),
		Agent:      c.agentEnabled(),
		Started:    guest.Running(),
		Protection: c["protection"] == "1",
		User:       c["ciuser"],
		Snippets:   slices.Sorted(maps.Values(Properties(c["cicustom"]))),
	}
	notASlot := func(key string) bool { return !nicSlot.MatchString(key) && !diskSlot.MatchString(key) }
	slots := slices.DeleteFunc(slices.Collect(maps.Keys(c)), notASlot)
	slices.SortFunc(slots, c.compareSlots)
	for _, slot := range slots {
		switch {
		case nicSlot.MatchString(slot):
			spec.NICs = append(spec.NICs, c.nic(slot))
		case diskSlot.MatchString(slot):
			drive, volume := Properties(c[slot]), VolumeIn(c[slot])
			if strings.Contains(volume, "cloudinit") {
				spec.CloudInit = true
			} else if drive["media"] != "cdrom" {
				size, _ := ParseSize(drive["size"], Byte)
				spec.Disks = append(spec.Disks, Disk{Slot: slot, Datastore: datastoreOf(volume), SizeGB: size.In(GiB), MountPath: drive["mp"]})
			}
		}
	}
	return spec
}

// Name returns the name of a VM or the host name of a container, which the cluster's list lacks for a new guest.
func (c GuestConfig) Name() string { return cmp.Or(c["name"], c["hostname"]) }

// agentEnabled reports whether a VM has the guest agent's device.
func (c GuestConfig) agentEnabled() bool {
	agent := Properties(c["agent"])
	return provider.IsOn(strings.ToLower(cmp.Or(agent[""], agent["enabled"])))
}

// RunsWindows reports whether a VM is marked as Windows: its type is win11, w2k8, wxp or the like.
func (c GuestConfig) RunsWindows() bool { return strings.HasPrefix(c["ostype"], "w") }

// HasSerialPort reports whether a VM has a serial port that a console can connect to.
func (c GuestConfig) HasSerialPort() bool {
	return slices.Contains([]string{c["serial0"], c["serial1"], c["serial2"], c["serial3"]}, "socket")
}

// WithoutPending returns the settings that a running guest has now.
func (c GuestConfig) WithoutPending(pending []PendingChange) GuestConfig {
	current := GuestConfig{}
	maps.Copy(current, c)
	for _, change := range pending {
		if current[change.Key] = change.Current; change.Current == "" {
			delete(current, change.Key)
		}
	}
	return current
}

// compareSlots puts boot devices first, and scsi2 before scsi10.
func (c GuestConfig) compareSlots(a, b string) int {
	bootOrder := append(strings.Split(Properties(c["boot"])["order"], ";"), "rootfs")
	rank := func(slot string) int {
		if at := slices.Index(bootOrder, slot); at >= 0 && !nicSlot.MatchString(slot) {
			return at
		}
		return len(bootOrder)
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), lists.CompareNumbered(a, b))
}

func (c GuestConfig) nic(slot string) NIC {
	// A VM keeps its addresses in ipconfigN, a container in the device itself.
	device := Properties(c[slot] + "," + c["ipconfig"+strings.TrimPrefix(slot, "net")])
	nic := NIC{
		Bridge: device["bridge"], VLAN: atoi(device["tag"]),
		IPv4: device["ip"], Gateway: device["gw"], IPv6: device["ip6"], Gateway6: device["gw6"],
	}
	// A VM's MAC is the value of whichever key names its model.
	for _, value := range device {
		if macValue.MatchString(value) {
			nic.MAC = value
		}
	}
	return nic
}

func atoi(text string) int {
	number, _ := strconv.Atoi(text)
	return number
}

// Properties parses a Proxmox property string such as
// "local-lvm:vm-101-disk-0,size=20G". A leading bare value gets the key "".
func Properties(text string) map[string]string {
	return provider.Properties(text)
}

// IsNICSlot reports whether a configuration key is a network device, such as net0.
func IsNICSlot(key string) bool { return nicSlot.MatchString(key) }

// VolumeIn returns the volume that a disk or mount point setting names.
func VolumeIn(drive string) string { return provider.VolumeIn(drive) }
