package model

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model/attrpath"
	"pvefleet/model/internal/provider"
)

// Difference is one value that differs between the cluster and the state.
type Difference struct {
	What           string
	Recorded, Live string
}

// LiveValue is a difference, with the value to write to the files in order to accept it.
type LiveValue struct {
	Difference
	// Path is the attribute or the device. Value holds what is at and below it, and is empty for what Proxmox does not have.
	Path  string
	Value Attributes
}

// DriftWith returns the drift that a recorded guest would have with this configuration, such as that of a snapshot.
// Its node and power stay as they are.
func (m Member) DriftWith(config GuestConfig) []Difference {
	if m.Recorded == nil || m.Live == nil {
		return nil
	}
	live := *m.Live
	live.Name, live.Tags = config.Name(), SplitTags(config["tags"])
	m.Live = &live
	return differencesOf(changesOutside(m, config, nil), provider.Undone, m.Recorded)
}

// LiveValues returns the guest's drift and its extra disks, as the values to accept. The configuration may be nil.
func (m Member) LiveValues(config GuestConfig) (values []LiveValue) {
	if m.Recorded == nil || m.Live == nil {
		return nil
	}
	for _, change := range changesOutside(m, config, nil) {
		if change.Outcome == provider.Settled {
			continue
		}
		values = append(values, LiveValue{Difference: differenceOf(change, m.Recorded), Path: change.Path, Value: valueOf(change)})
	}
	return values
}

// Import writes into state what an import would read from this configuration, where that differs from the guest's files and the defaults.
func (g Guest) Import(config GuestConfig, state Attributes) {
	t := provider.For(g.Type)
	comparison := provider.Comparison{
		Type: t, Version: g.ProviderVersion, Recorded: state, Declared: g.Attributes, Ignores: g.Ignores, Importing: true,
	}
	for _, change := range comparison.Against(config) {
		// The files seldom name the slot of the cloud-init drive, so it looks like a second one.
		isOwnDrive := change.Slot != "" && g.CloudInit && t.Paths.CloudInit.Covering(change.Path) != ""
		if change.Outcome == provider.Undone && !isOwnDrive && t.Import.Unreadable.Covering(change.Path) == "" {
			maps.DeleteFunc(state, func(path string, _ Value) bool { return attrpath.Within(path, change.Path) })
			maps.Copy(state, valueOf(change))
			// A device with no settings, such as an empty CD-ROM drive, is recorded too.
			if fields := slices.Collect(maps.Keys(change.Fields)); len(fields) > 0 && !state.Has(change.Path) {
				state[change.Path+"."+slices.Min(fields)] = Value{}
			}
		}
	}
}

func valueOf(change provider.Outside) Attributes {
	value := Attributes{}
	for field, text := range change.Fields {
		value.put(change.Path+"."+field, text, strings.Contains(text, provider.ListSeparator))
	}
	if change.Form.Secret && change.Is != "" {
		value[change.Path] = Value{Sensitive: true}
	} else if change.Slot == "" {
		value.put(change.Path, change.Is, change.Form.List)
	}
	return value
}

func (a Attributes) put(path, text string, isList bool) {
	switch {
	case text == "":
	case isList:
		for i, element := range strings.Split(text, provider.ListSeparator) {
			a[path+"."+strconv.Itoa(i)] = Value{Text: element}
		}
	default:
		a[path] = Value{Text: text}
	}
}

// findDrift sets the member's drift. It returns the attributes whose live value is already in the files. They count as neither
// drift nor an edit, since the next plan changes nothing.
func (m *Member) findDrift(config GuestConfig, memory *DriftMemory) (settled []string) {
	changes := changesOutside(*m, config, memory)
	m.Drift, m.ExtraDisks = differencesOf(changes, provider.Undone, m.Recorded), differencesOf(changes, provider.Unnoticed, m.Recorded)
	for _, change := range changes {
		if change.Outcome == provider.Settled {
			settled = append(settled, change.Path)
		}
	}
	return settled
}

// changesOutside compares the state with the cluster's list, and with the guest's configuration once that is read.
func changesOutside(member Member, config GuestConfig, memory *DriftMemory) []provider.Outside {
	recorded, live := member.Recorded, member.Live
	// Most guests have the tags of their state, and spelling them costs more than all the rest.
	withTags := !slices.Equal(recorded.Tags, live.Tags)
	listed := func(spec Spec) provider.Listed {
		values := provider.Listed{Node: spec.Node, Name: spec.Name, Running: spec.Started, MemoryMB: spec.MemoryMB}
		if withTags {
			values.Tags = strings.Join(CanonicalTags(spec.Tags), " ")
		}
		return values
	}
	comparison := provider.Comparison{Type: provider.For(recorded.Type), Version: recorded.ProviderVersion, Recorded: recorded.Attributes}
	var wanted provider.Listed
	if declared := member.Declared; declared != nil {
		comparison.Declared, comparison.Version = declared.Attributes, cmp.Or(declared.ProviderVersion, recorded.ProviderVersion)
		comparison.Ignores, wanted = func(path string) bool { return declared.Ignores(path) }, listed(declared.Spec)
	}
	listing := provider.Listing{
		Listed: listed(Spec{Node: live.Node, Name: live.Name, Tags: live.Tags, Started: live.Running()}),
		Pool:   live.Pool, HAState: live.HAState, Stopped: live.Status == "stopped", NodeDown: live.NodeDown,
	}
	if config == nil || len(recorded.Attributes) == 0 {
		listing.MemoryMB = int(live.Memory / MiB)
		return comparison.AgainstListing(listed(recorded.Spec), wanted, listing)
	}
	return append(comparison.AgainstListing(listed(recorded.Spec), wanted, listing), memory.against(member, comparison, config)...)
}

func differencesOf(changes []provider.Outside, outcome provider.Outcome, recorded *RecordedGuest) (differences []Difference) {
	for _, change := range changes {
		// Some values are spread over two attributes.
		if change.Outcome == outcome && !slices.ContainsFunc(differences, func(d Difference) bool { return d.What == change.Label }) {
			differences = append(differences, differenceOf(change, recorded))
		}
	}
	return differences
}

func differenceOf(change provider.Outside, recorded *RecordedGuest) Difference {
	was, is := change.Shown(recorded.Attributes[change.Path].Sensitive || recorded.Attributes[change.Path+".0"].Sensitive)
	return Difference{What: change.Label, Recorded: was, Live: is}
}

// Ignores reports whether ignore_changes covers an attribute path.
func (g Guest) Ignores(path string) bool {
	return attrpath.Ignored(g.IgnoreChanges).Covers(path)
}
