package review

import (
	"pvefleet/model"
	"pvefleet/model/internal/provider"
)

// LossKind says what is lost.
type LossKind int

// The kinds of loss, each with the fields of Loss that it sets.
const (
	// LostDisk is a disk or mount point of the changed guest: Disk.
	LostDisk LossKind = iota + 1
	// LostUnknownDisks stands for the disks of a guest that declares none.
	LostUnknownDisks
	// LostSnapshot, LostBackupJob and LostReplication set Name.
	LostSnapshot
	LostBackupJob
	LostReplication
	LostHA
	// LostStore is a pool, a backup or the like, with all that it holds: Noun, Name.
	LostStore
	// LostGuestDisk is a disk that a guest loses by a change to another resource: Disk, and Name for the guest.
	LostGuestDisk
)

// Loss is one thing that a change deletes or detaches. Equal losses compare equal.
type Loss struct {
	Kind       LossKind
	Disk       model.Disk
	Noun, Name string
}

// Harm is what a resource that is no guest does to guests or to data.
type Harm = provider.Harm

// The harms, as the JSON output spells them.
const (
	Deletes  = provider.Deletes
	Stops    = provider.Stops
	CutsOff  = provider.CutsOff
	Restarts = provider.RestartsGuests
)

// Affected is a guest that is harmed by a change to another resource.
type Affected struct {
	Name string `json:"name"`
	VMID int    `json:"vmid"`
}

func lostDisks(disks []model.Disk) (losses []Loss) {
	for _, disk := range disks {
		losses = append(losses, Loss{Kind: LostDisk, Disk: disk})
	}
	return losses
}
