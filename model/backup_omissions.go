package model

import (
	"maps"
	"slices"
	"strings"
)

// OmissionReason says why a volume is in no backup.
type OmissionReason string

// The reasons, in the words that follow a volume's name.
const (
	OmittedByFlag     OmissionReason = "backup=0"
	OmittedMountPoint OmissionReason = "mount point without backup=1"
	OmittedBindMount  OmissionReason = "bind mount"
	OmittedDevice     OmissionReason = "device mount"
	OmittedShare      OmissionReason = "shared directory"
	OmittedUnused     OmissionReason = "unused disk"
)

// Omission is a volume of a guest that a backup does not hold.
type Omission struct {
	// Slot is such as "scsi1" or "mp0". Path is where a container mounts it.
	Slot, Path string
	Reason     OmissionReason
}

// String writes it as "scsi1 (backup=0)" or "mp0 at /srv (bind mount)".
func (o Omission) String() string {
	if o.Path == "" {
		return o.Slot + " (" + string(o.Reason) + ")"
	}
	return o.Slot + " at " + o.Path + " (" + string(o.Reason) + ")"
}

// NotInBackup lists the volumes that a backup of the guest would leave out.
func (c GuestConfig) NotInBackup(kind Kind) (omissions []Omission) {
	for _, slot := range slices.SortedFunc(maps.Keys(c), c.compareSlots) {
		if reason := whyOmitted(kind, slot, c[slot]); reason != "" {
			omissions = append(omissions, Omission{Slot: slot, Path: Properties(c[slot])["mp"], Reason: reason})
		}
	}
	return omissions
}

func whyOmitted(kind Kind, slot, setting string) OmissionReason {
	switch family := strings.TrimRight(slot, "0123456789"); {
	case family == "unused":
		return OmittedUnused
	case family == "virtiofs":
		return OmittedShare
	case !diskSlot.MatchString(slot):
		return ""
	}
	drive := Properties(setting)
	volume, flag := VolumeIn(setting), strings.ToLower(drive["backup"])
	off := slices.Contains([]string{"0", "no", "off", "false"}, flag)
	switch {
	case kind != KindLXC && off && drive["media"] != "cdrom":
		return OmittedByFlag
	case kind != KindLXC || slot == "rootfs":
		return ""
	case strings.HasPrefix(volume, "/dev/"):
		return OmittedDevice
	case strings.HasPrefix(volume, "/"):
		return OmittedBindMount
	case off || flag == "":
		return OmittedMountPoint
	}
	return ""
}
