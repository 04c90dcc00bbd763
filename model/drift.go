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

// drift compares only what both sides know, and leaves out what the root ignores.
func drift(member Member, config GuestConfig) []Difference {
	recorded, live := member.Recorded, member.Live
	t := provider.For(recorded.Type)
	var differences []Difference
	compare := func(what, path, was, is string) {
		if was != "" && is != "" && was != is && (member.Declared == nil || !member.Declared.Ignores(path)) {
			differences = append(differences, Difference{What: what, Recorded: was, Live: is})
		}
	}
	compare("node", recorded.FactPath(FactNode), recorded.Node, live.Node)
	compare("name", recorded.FactPath(FactName), recorded.Name, live.Name)
	// The provider records no tags for a clone that only has its template's.
	if len(recorded.Tags) > 0 || recorded.CloneOf == 0 {
		compare("tags", recorded.FactPath(FactTags), tagList(recorded.Tags), tagList(live.Tags))
	}
	// A guest that the provider was not told to start may well have been started by hand.
	if t.Paths.Started != "" && (recorded.Started || !t.OffByDefault) && (live.Running() || live.Status == "stopped") {
		compare("power", t.Paths.Started.In(recorded.Attributes), power(recorded.Started), live.Status)
	}
	if config == nil {
		compare("memory", recorded.FactPath(FactMemory), amount(float64(recorded.MemoryMB), MiB), amount(float64(live.Memory), Byte))
		return differences
	}
	actual := config.Spec(*live)
	compare("cores", recorded.FactPath(FactCores), count(recorded.Cores), count(actual.Cores))
	compare("sockets", t.Paths.Sockets.In(recorded.Attributes), count(recorded.Sockets), count(actual.Sockets))
	compare("memory", recorded.FactPath(FactMemory), amount(float64(recorded.MemoryMB), MiB), amount(float64(actual.MemoryMB), MiB))
	compare("address", recorded.FactPath(FactIP), recorded.IP(), actual.IP())
	// The state does not name its devices, so they can be paired only while none was added or removed.
	if len(recorded.NICs) == len(actual.NICs) {
		nics := t.NICsIn(recorded.Attributes)
		for i, nic := range recorded.NICs {
			if compare("bridge", nics.Bridge.Attribute(i), nic.Bridge, actual.NICs[i].Bridge); nic.Bridge != "" {
				compare("VLAN", nics.VLAN.Attribute(i), cmp.Or(count(nic.VLAN), "none"), cmp.Or(count(actual.NICs[i].VLAN), "none"))
			}
		}
	}
	for _, disk := range recorded.Disks {
		if at := slices.IndexFunc(actual.Disks, func(d Disk) bool { return d.Slot == disk.Slot }); at >= 0 {
			compare("disk "+disk.Slot, t.DiskPath(recorded.Attributes, disk.Slot), amount(disk.SizeGB, GiB), amount(actual.Disks[at].SizeGB, GiB))
			compare("datastore of "+disk.Slot, t.DiskPath(recorded.Attributes, disk.Slot), disk.Datastore, actual.Disks[at].Datastore)
		}
	}
	return differences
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
