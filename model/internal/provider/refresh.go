package provider

import (
	"slices"
	"sync"
)

// Refresh describes what the provider reads from Proxmox before a plan. Only those settings can show up as drift.
type Refresh struct {
	Options []OptionGroup
	Devices []DeviceList
	// Pool is set when the provider reads the guest's pool. KeepsPool is set when it does not detect removal from a pool.
	Pool, KeepsPool bool
	// HAState is the attribute that the guest's HA state is read into.
	HAState Path
	// SkipsPower is set when the provider does not read the power state.
	SkipsPower bool
	// SkipsFirstTags is set when the provider reads tags only if the state already has some.
	SkipsFirstTags bool
	// OnlyRecorded is set when the provider refreshes only values already in the state, and misses added or removed devices.
	OnlyRecorded bool

	// byRelease caches the result of at.
	byRelease sync.Map
}

// Reading maps an attribute to the Proxmox value that a refresh reads into it.
type Reading struct {
	// Path is the attribute, or the field of a device.
	Path string
	// From is "option", or "option:key" for one of its properties. With "key|key", the first key present is used.
	// An empty key selects the value without a key. Device fields omit the option, and ":*" selects the whole value.
	From string
	// Unset is the value that the provider assumes when the option is not set in Proxmox, or the constant kept.
	Unset string
	Form  *Form
}

// kept, as Reading.Unset, means the provider keeps the state's value when the option is not set in Proxmox.
const kept = "\x00"

// When is the condition under which the provider reads a group of settings. The zero value means always.
type When struct {
	Span
	// Needs is an attribute that must be set in the state, and Unless one that must not be.
	Needs, Unless Path
	// Imported is set when an import reads the settings, whatever the files have.
	Imported bool
	// Option is an option that the guest must have in Proxmox.
	Option string
	// CloneNeeds is like Needs, but applies only to clones, which inherit undeclared settings from their template.
	CloneNeeds Path
	// CloneSkipsDefault is set when the provider skips a clone's setting if the state has the default value.
	CloneSkipsDefault bool
}

// OptionGroup is a set of settings that are read under the same condition.
type OptionGroup struct {
	When
	Settings []Reading
}

// Pairing is how the devices of a resource are matched with Proxmox's slots.
type Pairing int

// The pairings.
const (
	// ByNumber puts net2 at index 2. InOrder lists the devices in slot order, without gaps.
	ByNumber Pairing = iota
	InOrder
	// With ByField, SlotField contains the slot's name. With ByNumberField, it contains the slot's number.
	ByField
	ByNumberField
	// With ByName, the last * in the path is the slot's name, and any other * is its bus.
	ByName
)

// DeviceList describes where a resource declares one kind of device, and how the provider refreshes it.
type DeviceList struct {
	When
	// Noun names the device in messages. Buses are the slot names without their numbers.
	Noun  string
	Buses []string
	// Holds reports whether a slot's value is this kind of device. Nil matches all.
	Holds func(value string) bool
	// At is the path of a device, with * for its index or slot.
	At        string
	Pairing   Pairing
	SlotField string
	// KeyField is a second field that is set to the slot number when a device is added to the files.
	KeyField string
	// Marker is a field that is always set in the state, used to detect that a device exists. If it is empty, any field will do.
	Marker Path
	Fields []Reading
	// Sees reports whether the provider detects an added device, given the number already in the state. Nil means always.
	Sees func(clone bool, recorded int) bool
	// KeepsLast is set when the provider leaves the state unchanged after the last device is removed in Proxmox.
	KeepsLast bool
	// FieldsOnly is set when only the fields are compared, and no device is reported as added or removed, as for ip_config.
	FieldsOnly bool
	// Skips reports whether a slot is excluded from the comparison, such as one that is marked as ignored.
	Skips func(values Values, slot string) bool
}

const diskNoun = "disk"

func seenOnceRecorded(_ bool, recorded int) bool        { return recorded > 0 }
func seenUnlessInherited(clone bool, recorded int) bool { return !clone || recorded > 0 }
func seenWhileEmpty(clone bool, recorded int) bool      { return !clone && recorded == 0 }
func neverSeen(bool, int) bool                          { return false }

// at returns the tables for one provider version.
func (r *Refresh) at(p *Provider, version string) *Refresh {
	cached, found := r.byRelease.Load(version)
	if !found {
		place := max(p.place(version), 0)
		cached, _ = r.byRelease.LoadOrStore(version, &Refresh{
			Options: slices.DeleteFunc(slices.Clone(r.Options), func(group OptionGroup) bool { return !group.holds(p, place) }),
			Devices: slices.DeleteFunc(slices.Clone(r.Devices), func(list DeviceList) bool { return !list.holds(p, place) }),
		})
	}
	return cached.(*Refresh)
}
