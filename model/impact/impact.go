// Package impact applies a provider's rules to a change: whether it applies live, restarts or replaces the guest, or is
// refused. The form and the plan review both use it. Anything that the rules do not list is unknown.
package impact

import (
	"slices"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
)

// Impact is what a change does to a resource.
type Impact string

// The impacts, as written in the JSON output. None means that nothing changes.
const (
	None     Impact = ""
	Destroy  Impact = "destroy"
	Recreate Impact = "recreate"
	Unknown  Impact = "unknown"
	Stop     Impact = "stop"
	Restart  Impact = "restart"
	Update   Impact = "update"
	Create   Impact = "create"
	Move     Impact = "move"
	Import   Impact = "import"
	Forget   Impact = "forget"
)

// WorstFirst lists the impacts in the order that a review shows them.
var WorstFirst = []Impact{Destroy, Recreate, Unknown, Stop, Restart, Update, Create, Move, Import, Forget}

// Rank is the impact's place in WorstFirst, with None last.
func (i Impact) Rank() int {
	if at := slices.Index(WorstFirst, i); at >= 0 {
		return at
	}
	return len(WorstFirst)
}

// Deletes reports whether the existing resource is deleted.
func (i Impact) Deletes() bool { return i == Destroy || i == Recreate }

// Interrupts reports whether a guest that is kept goes down, or may.
func (i Impact) Interrupts() bool { return i == Restart || i == Stop || i == Unknown }

// Effect is what the change of one attribute requires.
type Effect string

// The effects.
const (
	Live Effect = "live"
	// MayRestart is for a restart that only the cluster could confirm or rule out.
	MayRestart Effect = "may-restart"
	// NeedsRestart can wait for a restart by hand; NeedsPowerOff cannot be written while the VM runs.
	NeedsRestart  Effect = "restart"
	NeedsPowerOff Effect = "power-off"
	NotKnown      Effect = "unknown"
	Replaces      Effect = "replace"
)

var effectsWorstFirst = []Effect{Replaces, NotKnown, NeedsPowerOff, NeedsRestart, MayRestart, Live}

func (e Effect) rank() int { return slices.Index(effectsWorstFirst, e) }

// Sides says where the two resources that are compared come from.
type Sides int

// The kinds of comparison.
const (
	// Edited compares two versions of the files. Unset values have the provider's default.
	Edited Sides = iota
	// Pending compares the state with the files. Values that are unknown in the files count as unchanged.
	Pending
	// Planned compares the two sides of a change in a plan, which overrides the rules on replacement.
	Planned
)

// Options says how to read the two resources.
type Options struct {
	Sides Sides
	// IgnoreChanges contains dotted attribute paths, or the one word "all".
	IgnoreChanges []string
	// Replaced and ReplacePaths are the plan's verdict. In an edit, Replaced means that a trigger fired, and ReplacePaths
	// names the attributes that take the id of a file that is replaced.
	Replaced     bool
	ReplacePaths []string
	Cluster      Cluster
	// Imported is set when before is what an import will record.
	Imported bool
}

// Cluster is the guest's data from Proxmox. The zero value means that it was not queried.
type Cluster struct {
	// Config is the guest's configuration, and Pending holds the next value of each option that waits for a restart.
	// Each is nil unless it was read.
	Config  model.GuestConfig
	Pending map[string]string
	// Failed is set if the query failed. The impact of an update that needs this data is then unknown.
	Failed bool
	// Running is set for a guest that runs, whatever the state says.
	Running bool
}

// Assessment is what a change does to one resource.
type Assessment struct {
	Impact Impact
	// HardStop is set when a restart or stop cuts the power, with no clean shutdown.
	HardStop bool
	// Uncertain is set for a restart that may not happen.
	Uncertain bool
	// Differences come worst first.
	Differences []Difference
	// Lost contains the disks and mount points that are deleted or detached.
	Lost     []model.Disk
	Findings []model.Finding
}

// Difference is one changed setting, formatted for display.
type Difference struct {
	// Path is the attribute on the new side, or on the old side once it is gone.
	Path string `json:"path"`
	// Label names the setting for display: "memory", "scsi0 size".
	Label string `json:"label"`
	// Before is empty for a device that is added, and After for one that is removed.
	Before string `json:"before"`
	After  string `json:"after"`
	// Delta is set for a list of tags or keys, and names only what comes and goes: "+canary -legacy".
	Delta  string `json:"delta,omitempty"`
	Effect Effect `json:"effect"`
	// RerunsCloudInit marks a setting whose change makes cloud-init run again at the next start.
	RerunsCloudInit bool `json:"reruns_cloud_init,omitempty"`
	// FirstBootOnly is never set, since a new instance ID makes cloud-init apply each of its settings again.
	FirstBootOnly bool `json:"first_boot_only,omitempty"`

	// Slot names the device that the setting belongs to, such as "scsi1".
	Slot string `json:"-"`
	// WasUnset is set when there was no old value, Unknown when the new one is known only after the apply,
	// and Sensitive when either is a secret.
	WasUnset  bool `json:"-"`
	Unknown   bool `json:"-"`
	Sensitive bool `json:"-"`

	// pattern is Path without its indexes, and oldPath the attribute on the old side.
	pattern, oldPath string
}

// Added reports whether a device or another block is added.
func (d Difference) Added() bool { return d.Before == "" }

// Removed reports whether a device or another block is removed.
func (d Difference) Removed() bool { return d.After == "" }

// OldPath is the attribute on the old side, where a disk may have another index.
func (d Difference) OldPath() string { return d.oldPath }

func (d Difference) String() string {
	switch {
	case d.Delta != "":
		return d.Label + " " + d.Delta
	case d.Before == shownWithheld && d.After == shownWithheld:
		return d.Label + " changes"
	case d.Added():
		return d.Label + " added: " + d.After
	case d.Removed():
		return d.Label + " removed: " + d.Before
	}
	return d.Label + " " + d.Before + " → " + d.After
}

// IsGuest reports whether deleting a resource of this type deletes a VM or container.
func IsGuest(resourceType string) bool { return model.IsGuestType(resourceType) }

// IsFile reports whether resources of this type are snippets, images or other files in a datastore.
func IsFile(resourceType string) bool { return provider.For(resourceType).IsFile() }

// IsDownload reports whether resources of this type are files that a node fetches from a URL.
func IsDownload(resourceType string) bool {
	return provider.For(resourceType).Kind == provider.Download
}
