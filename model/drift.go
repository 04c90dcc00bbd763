package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model/attrpath"
	"pvefleet/model/internal/provider"
)

// Difference is one thing that the cluster has otherwise than the state.
type Difference struct {
	What           string
	Recorded, Live string
}

// driftCheck compares a guest's state with the cluster.
type driftCheck struct {
	Member
	descriptor *provider.Type
	// actual is the guest as the cluster has it.
	actual      Spec
	differences []Difference
	settled     []string
}

// drift compares only what both sides know, and leaves out what the root ignores. A change that the
// files have taken over is no drift, since the next plan changes nothing: its attribute is settled.
func drift(member Member, config GuestConfig) (differences []Difference, settled []string) {
	recorded, live := member.Recorded, member.Live
	c := driftCheck{Member: member, descriptor: provider.For(recorded.Type), actual: Spec{MemoryMB: int(live.Memory / MiB)}}
	if config != nil {
		c.actual = config.Spec(*live)
	}
	c.actual.Node, c.actual.Name, c.actual.Tags, c.actual.Started = live.Node, live.Name, live.Tags, live.Running()
	paths := c.descriptor.Paths
	c.compare("node", recorded.FactPath(FactNode), func(s Spec) string { return s.Node })
	c.compare("name", recorded.FactPath(FactName), func(s Spec) string { return s.Name })
	// The provider records no tags for a clone that only has its template's.
	if len(recorded.Tags) > 0 || recorded.CloneOf == 0 {
		c.compare("tags", recorded.FactPath(FactTags), func(s Spec) string { return tagList(s.Tags) })
	}
	// A release that has no power setting records the guest without one, and leaves it on or off.
	started := paths.Started.In(recorded.Attributes)
	unmanagedPower := started == "" || recorded.Attributes.Has("id") && !recorded.Attributes.Has(started)
	if !unmanagedPower && (live.Running() || live.Status == "stopped") {
		c.compare("power", started, func(s Spec) string { return power(s.Started) })
	}
	c.compare("cores", recorded.FactPath(FactCores), func(s Spec) string { return count(s.Cores) })
	c.compare("sockets", paths.Sockets.In(recorded.Attributes), func(s Spec) string { return count(s.Sockets) })
	c.compare("memory", recorded.FactPath(FactMemory), func(s Spec) string { return amount(float64(s.MemoryMB), MiB) })
	if config != nil {
		c.compare("address", recorded.FactPath(FactIP), Spec.IP)
		c.compareNICs()
		c.compareDisks()
		c.settleOptions(config)
	}
	return c.differences, c.settled
}

func (c *driftCheck) compare(what, path string, read func(Spec) string) {
	switch was, is := read(c.Recorded.Spec), read(c.actual); {
	case is == "" || was == is || c.Declared != nil && c.Declared.Ignores(path):
	case c.Declared != nil && read(c.Declared.Spec) == is && !c.Declared.Attributes.Unknown(path):
		c.settled = append(c.settled, path)
	case was != "":
		c.differences = append(c.differences, Difference{What: what, Recorded: was, Live: is})
	}
}

// compareNICs pairs devices by position, as the state does not name them, and so only while none was added or removed.
func (c *driftCheck) compareNICs() {
	if len(c.Recorded.NICs) != len(c.actual.NICs) {
		return
	}
	for i, recorded := range c.Recorded.NICs {
		nic := func(s Spec) (nic NIC) {
			if i < len(s.NICs) {
				nic = s.NICs[i]
			}
			return nic
		}
		c.compare("bridge", c.descriptor.NICs.Bridge.Attribute(i), func(s Spec) string { return nic(s).Bridge })
		if recorded.Bridge != "" {
			c.compare("VLAN", c.descriptor.NICs.VLAN.Attribute(i), func(s Spec) string { return cmp.Or(count(nic(s).VLAN), "none") })
		}
	}
}

func (c *driftCheck) compareDisks() {
	places := c.descriptor.DisksIn(c.Recorded.Attributes)
	for _, recorded := range c.Recorded.Disks {
		place := provider.Disk{DiskList: &provider.DiskList{}, Slot: recorded.Slot}
		if at := slices.IndexFunc(places, func(d provider.Disk) bool { return d.Slot == recorded.Slot }); at >= 0 {
			place = places[at]
		}
		disk := func(s Spec) (disk Disk) {
			if at := slices.IndexFunc(s.Disks, func(d Disk) bool { return d.Slot == place.Slot }); at >= 0 {
				disk = s.Disks[at]
			}
			return disk
		}
		c.compare("disk "+place.Slot, place.Field(place.Size), func(s Spec) string { return amount(disk(s).SizeGB, GiB) })
		c.compare("datastore of "+place.Slot, place.Field(place.Datastore), func(s Spec) string { return disk(s).Datastore })
	}
}

// settleOptions finds the other settings that the files have taken over from the cluster.
func (c *driftCheck) settleOptions(config GuestConfig) {
	if c.Declared == nil {
		return
	}
	protection := provider.LiveSetting{Path: string(c.descriptor.Paths.Protection), Option: "protection", Flag: true}
	for _, settings := range [][]provider.LiveSetting{c.descriptor.Import.Settings, {protection}} {
		for _, setting := range settings {
			wanted := c.Declared.Attributes.Text(setting.Path)
			if wanted != "" && wanted != c.Recorded.Attributes.Text(setting.Path) && wanted == setting.In(config) {
				c.settled = append(c.settled, setting.Path)
			}
		}
	}
}

// Ignores reports whether ignore_changes covers an attribute path.
func (g Guest) Ignores(path string) bool {
	return slices.ContainsFunc(g.IgnoreChanges, func(ignored string) bool {
		return ignored == "all" || attrpath.Within(path, ignored)
	})
}

func tagList(tags []string) string {
	if len(tags) == 0 {
		return "none"
	}
	return strings.Join(CanonicalTags(tags), " ")
}

func power(started bool) string {
	if started {
		return "running"
	}
	return "stopped"
}

func count(number int) string {
	if number == 0 {
		return ""
	}
	return strconv.Itoa(number)
}

// amount spells a size exactly, since two sizes that round alike still differ.
func amount(number float64, unit Size) string {
	size := Size(number * float64(unit))
	switch {
	case size == 0:
		return ""
	case size%GiB == 0:
		return strconv.Itoa(int(size/GiB)) + "G"
	default:
		return strconv.Itoa(int(size/MiB)) + "M"
	}
}
