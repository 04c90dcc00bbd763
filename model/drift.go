package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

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
		value := Attributes{}
		for field, text := range change.Fields {
			value.put(change.Path+"."+field, text, strings.Contains(text, provider.ListSeparator))
		}
		if change.Slot == "" {
			value.put(change.Path, change.Is, change.Form.List)
		}
		values = append(values, LiveValue{Difference: differenceOf(change, m.Recorded), Path: change.Path, Value: value})
	}
	return values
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
	recorded := member.Recorded
	c := listedCheck{Member: member, comparison: provider.Comparison{
		Type: provider.For(recorded.Type), Version: recorded.ProviderVersion, Recorded: recorded.Attributes,
	}}
	if declared := member.Declared; declared != nil {
		c.comparison.Declared, c.comparison.Version = declared.Attributes, cmp.Or(declared.ProviderVersion, recorded.ProviderVersion)
		c.comparison.Ignores = func(path string) bool { return declared.Ignores(path) }
	}
	if c.comparison.Type.Refresh == nil {
		return nil
	}
	c.compareNames()
	c.comparePower()
	if config == nil || len(recorded.Attributes) == 0 {
		c.compareMemory()
		return c.changes
	}
	return append(c.changes, memory.against(member, c.comparison, config)...)
}

// listedCheck compares what the cluster's list says of every guest.
type listedCheck struct {
	Member
	comparison provider.Comparison
	changes    []provider.Outside
}

var plainText = &provider.Form{}

// note records a difference. wanted reports whether the files already have the cluster's value.
func (c *listedCheck) note(change provider.Outside, wanted func(*Guest) bool) {
	if change.Form = cmp.Or(change.Form, plainText); c.comparison.Leaves(change.Path) {
		return
	}
	if c.Declared != nil && wanted(c.Declared) && !c.Declared.Attributes.Unknown(change.Path) {
		change.Outcome = provider.Settled
	}
	c.changes = append(c.changes, change)
}

func (c *listedCheck) compareNames() {
	recorded, live, t := c.Recorded, c.Live, c.comparison.Type
	path := func(paths provider.Path) string {
		if c.Declared != nil {
			return paths.In(c.Declared.Attributes)
		}
		return paths.In(recorded.Attributes)
	}
	if recorded.Node != live.Node && recorded.Node != "" && live.Node != "" {
		c.note(provider.Outside{Label: "node", Path: path(t.Paths.Node), Was: recorded.Node, Is: live.Node}, func(g *Guest) bool {
			return g.Node == live.Node || slices.Contains(g.Attributes.Texts(attrpath.Parent(path(t.Paths.Node))), live.Node)
		})
	}
	if recorded.Name != live.Name && recorded.Name != "" && live.Name != "" {
		c.note(provider.Outside{Label: "name", Path: path(t.Paths.Name), Was: recorded.Name, Is: live.Name},
			func(g *Guest) bool { return g.Name == live.Name })
	}
	readsTags := len(recorded.Tags) > 0 || !t.Refresh.SkipsFirstTags
	if readsTags && !slices.Equal(recorded.Tags, live.Tags) && tagList(recorded.Tags) != tagList(live.Tags) {
		c.note(provider.Outside{Label: "tags", Path: path(t.Paths.Tags), Was: tagList(recorded.Tags), Is: tagList(live.Tags)},
			func(g *Guest) bool { return tagList(g.Tags) == tagList(live.Tags) })
	}
	text := func(label string, attribute provider.Path, is string) {
		if was := attribute.Text(recorded.Attributes); was != is && attribute != "" && !live.NodeDown {
			c.note(provider.Outside{Label: label, Path: string(attribute), Was: was, Is: is},
				func(g *Guest) bool { return attribute.Text(g.Attributes) == is })
		}
	}
	if t.Refresh.Pool && (live.Pool != "" || !t.Refresh.KeepsPool) {
		text("pool", t.Paths.Pool, live.Pool)
	}
	text("HA state", t.Refresh.HAState, live.HAState)
}

func (c *listedCheck) comparePower() {
	recorded, running, t := c.Recorded, c.Live.Running(), c.comparison.Type
	if recorded.Started == running || t.Refresh.SkipsPower || !running && c.Live.Status != "stopped" {
		return
	}
	// A release that has no power setting records the guest without one, and leaves it on or off.
	path := t.Paths.Started.In(recorded.Attributes)
	if path == "" || recorded.Attributes.Has("id") && !recorded.Attributes.Has(path) {
		return
	}
	change := provider.Outside{Label: powerLabel, Path: path, Was: strconv.FormatBool(!running), Is: strconv.FormatBool(running)}
	if was := recorded.Attributes.Text(path); was != "" && was != change.Was {
		change.Was, change.Is = power(!running), power(running)
	}
	c.note(change, func(g *Guest) bool { return g.Started == running || g.Attributes.Text(path) == "started" })
}

func (c *listedCheck) compareMemory() {
	was, is := c.Recorded.MemoryMB, int(c.Live.Memory/MiB)
	if was != is && was != 0 && is != 0 {
		c.note(provider.Outside{
			Label: "memory", Path: c.Recorded.FactPath(FactMemory), Was: strconv.Itoa(was), Is: strconv.Itoa(is),
			Form: &provider.Form{Unit: provider.MiB},
		}, func(g *Guest) bool { return g.MemoryMB == is })
	}
}

const powerLabel = "power"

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
	hidden := change.Form.Hidden || recorded.Attributes[change.Path].Sensitive || recorded.Attributes[change.Path+".0"].Sensitive
	show := func(text, inPlaceOfHidden string) string {
		size, err := ParseSize(text, Size(change.Form.Unit))
		switch {
		case change.Form.Bit:
			return map[bool]string{true: "on", false: "off"}[text == "1"]
		case text == "" || text == "0" || text == "-1":
			return "none"
		case hidden:
			return inPlaceOfHidden
		case change.Label == powerLabel:
			return power(text == "true" || text == "running")
		case text == "true" || text == "false":
			return map[string]string{"true": "on", "false": "off"}[text]
		case change.Form.Unit != 0 && err == nil:
			return amount(size)
		}
		return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }), " ")
	}
	return Difference{What: change.Label, Recorded: show(change.Was, "as applied"), Live: show(change.Is, "changed")}
}

// Ignores reports whether ignore_changes covers an attribute path.
func (g Guest) Ignores(path string) bool {
	return slices.ContainsFunc(g.IgnoreChanges, func(ignored string) bool {
		return ignored == "all" || attrpath.Within(path, ignored)
	})
}

func tagList(tags []string) string { return strings.Join(CanonicalTags(tags), " ") }

func power(started bool) string {
	if started {
		return "running"
	}
	return "stopped"
}

// amount formats a size exactly, since two sizes that round alike still differ.
func amount(size Size) string {
	if size%GiB == 0 {
		return strconv.Itoa(int(size/GiB)) + "G"
	}
	return strconv.Itoa(int(size/MiB)) + "M"
}
