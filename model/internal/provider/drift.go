package provider

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model/attrpath"
	"pvefleet/model/lists"
)

// Outcome is what the next plan does with a change made outside Terraform.
type Outcome int

// The outcomes.
const (
	// Undone is drift: the plan reverts the change.
	Undone Outcome = iota
	// Settled means the files already match the change.
	Settled
	// Unnoticed is an added disk that the provider does not refresh, so the plan does not show it.
	Unnoticed
	// Left means the plan keeps the change: the attribute is in ignore_changes, or is computed and not set.
	Left
)

// Outside is a setting or a device that differs between Proxmox and the state.
type Outside struct {
	Outcome Outcome
	// Path is where the attribute or device is in the files, or where it would be added.
	Path, Label string
	// Was is the state's value and Is the live one, both in the attribute's format.
	// For a device they are short descriptions, or "" where it is missing.
	Was, Is string
	Form    *Form
	// Slot is set for a whole device. Fields then contains its live values, keyed by path relative to Path.
	Slot   string
	Fields map[string]string
}

// Comparison contains the state of one guest and its files, to compare with what Proxmox has.
type Comparison struct {
	Type    *Type
	Version string
	// Declared is nil when the files are not known.
	Recorded, Declared Values
	Ignores            func(path string) bool

	config map[string]string
	clone  bool
	found  []Outside
}

// Against returns the changes that a refresh would find in this live configuration.
func (c Comparison) Against(config map[string]string) []Outside {
	if c.Type.Refresh == nil {
		return nil
	}
	c.config, c.Version = config, c.Type.VersionFor(c.Version, c.Recorded)
	c.clone = anyText(c.Recorded, "", c.Type.Paths.CloneOf) || anyText(c.Recorded, "", c.Type.Paths.CloneName)
	refresh := c.Type.Refresh.at(c.Type.Provider, c.Version)
	for i := range refresh.Options {
		if group := &refresh.Options[i]; c.meets(&group.When) {
			c.compareGroup(group)
		}
	}
	slots := numberedSlots(config)
	for i := range refresh.Devices {
		if list := &refresh.Devices[i]; c.meets(&list.When) {
			c.compareDevices(list, slots)
		}
	}
	return c.found
}

// anyText reports whether one of some attributes below a prefix has a value.
func anyText(values Values, prefix string, paths Path) bool {
	for rest := string(paths); rest != ""; {
		var path string
		if path, rest, _ = strings.Cut(rest, " "); values.Text(prefix+path) != "" {
			return true
		}
	}
	return false
}

func (c *Comparison) meets(when *When) bool {
	return (when.Needs == "" || anyText(c.Recorded, "", when.Needs)) && !anyText(c.Recorded, "", when.Unless) &&
		(!c.clone || when.CloneNeeds == "" || anyText(c.Recorded, "", when.CloneNeeds))
}

func (c *Comparison) compareGroup(group *OptionGroup) {
	for i := range group.Settings {
		setting := &group.Settings[i]
		was, is, differs := c.read(setting, setting.Path, "")
		if differs && (!c.clone || !group.CloneSkipsDefault || !setting.Form.same(was, c.defaultOf(setting.Path))) {
			c.note(setting, "", setting.Path, was, is)
		}
	}
}

// read returns a setting's value in the state, and its value after a refresh.
func (c *Comparison) read(setting *Reading, path, device string) (was, is string, differs bool) {
	raw, form := setting.raw(c.config, device), setting.Form
	if was = form.in(c.Recorded, path); raw == "" && (was == "" || setting.Unset == kept) {
		return "", "", false
	}
	if is = setting.spelled(raw); was != "" {
		return was, is, !form.same(was, is)
	}
	was = c.defaultOf(path)
	if c.Type.Refresh.OnlyRecorded || form.same(was, is) {
		return "", "", false
	}
	// If the state has the block but not this always-set attribute, this release does not support the attribute.
	block := attrpath.Parent(path)
	return was, is, !form.Filled || block != "" && !c.Recorded.Has(block)
}

// pattern returns an attribute's key in the rule tables.
func (c *Comparison) pattern(path string) string {
	if respell := c.Type.At(c.Version).Respell; respell != nil {
		if spelling := respell(c.Recorded, path); spelling.To != "" {
			path = spelling.To + strings.TrimPrefix(path, spelling.From)
		}
	}
	return attrpath.Pattern(path)
}

func (c *Comparison) defaultOf(path string) string {
	return c.Type.At(c.Version).Defaults[c.pattern(path)]
}

func (c *Comparison) note(setting *Reading, slot, path, was, is string) {
	if outcome := c.Judge(path, is, setting.Form); outcome != Left {
		c.found = append(c.found, Outside{Outcome: outcome, Path: path, Label: setting.label(slot), Was: was, Is: is, Form: setting.Form})
	}
}

// Leaves reports whether the plan keeps any live value at path, because the attribute is ignored, or computed and not set.
func (c *Comparison) Leaves(path string) bool {
	if c.Declared == nil {
		return false
	}
	rules, pattern := c.Type.At(c.Version), c.pattern(path)
	block, _, _ := strings.Cut(path, ".")
	unset := func(path string) bool {
		return c.Declared.Text(path) == "" && !c.Declared.Has(path+".0") && !c.Declared.Unknown(path)
	}
	computed := slices.ContainsFunc(rules.Computed, func(outer string) bool { return attrpath.Within(pattern, outer) })
	return c.Ignores(path) || c.Ignores(attrpath.Pattern(path)) || computed && unset(path) ||
		slices.Contains(rules.ComputedBlocks, block) && unset(block)
}

// Judge returns what the plan does after a refresh reads this value at path.
func (c *Comparison) Judge(path, is string, form *Form) Outcome {
	switch {
	case c.Leaves(path):
		return Left
	case c.Declared == nil || c.Declared.Unknown(path):
		return Undone
	case form.same(cmp.Or(form.in(c.Declared, path), c.defaultOf(path)), is):
		return Settled
	}
	return Undone
}

// slot is a numbered option of a guest, such as net0.
type slot struct {
	name, bus string
	number    int
}

func slotNamed(name string) (slot, bool) {
	end := len(name)
	for end > 0 && name[end-1] >= '0' && name[end-1] <= '9' {
		end--
	}
	if end == len(name) {
		return slot{}, false
	}
	number, err := strconv.Atoi(name[end:])
	return slot{name: name, bus: name[:end], number: number}, err == nil
}

func numberedSlots(config map[string]string) []slot {
	slots := make([]slot, 0, 8)
	for name := range config {
		if numbered, is := slotNamed(name); is {
			slots = append(slots, numbered)
		}
	}
	slices.SortFunc(slots, func(a, b slot) int { return cmp.Or(cmp.Compare(a.bus, b.bus), cmp.Compare(a.number, b.number)) })
	return slots
}

// device is one entry of a device list. Devices are matched by key: the slot, or the position in an InOrder list.
type device struct{ key, path string }

func (l *DeviceList) pathAt(index int) string {
	return strings.Replace(l.At, "*", strconv.Itoa(index), 1)
}

func (l *DeviceList) keyAt(values Values, path string, index int) string {
	key := strconv.Itoa(index)
	if l.SlotField != "" {
		key = values.Text(path + "." + l.SlotField)
	}
	if attrpath.IsIndex(key) {
		return l.Buses[0] + key
	}
	return key
}

// recordedIn lists the devices in the state. It skips gaps up to index atLeast, the highest slot in Proxmox.
func (l *DeviceList) recordedIn(values Values, atLeast int) (devices []device) {
	if l.Pairing == ByName {
		return l.writtenIn(values, string(l.Marker))
	}
	for i := 0; ; i++ {
		if path := l.pathAt(i); anyText(values, path+".", l.Marker) {
			devices = append(devices, device{l.keyAt(values, path, i), path})
		} else if i >= atLeast {
			return devices
		}
	}
}

// writtenIn finds devices through any attribute whose path has this ending. Pass "" for the files, where every field is optional.
func (l *DeviceList) writtenIn(values Values, ending string) (devices []device) {
	prefix, _, _ := strings.Cut(l.At, "*")
	for path := range values.Paths() {
		if !strings.HasSuffix(path, ending) || !strings.HasPrefix(path, prefix) {
			continue
		}
		own, key, matches := matchSteps(path, l.At)
		if !matches || slices.ContainsFunc(devices, func(d device) bool { return d.path == own }) {
			continue
		}
		if index, err := strconv.Atoi(key); err == nil {
			key = l.keyAt(values, own, index)
		}
		devices = append(devices, device{key, own})
	}
	slices.SortFunc(devices, func(a, b device) int { return lists.CompareNumbered(a.key, b.key) })
	return devices
}

func pathOf(devices []device, key string) string {
	if at := slices.IndexFunc(devices, func(d device) bool { return d.key == key }); at >= 0 {
		return devices[at].path
	}
	return ""
}

// declared returns a device's path in the files, or "".
func (c *Comparison) declared(list *DeviceList, key string) string {
	if c.Declared == nil {
		return ""
	}
	written := list.writtenIn(c.Declared, "")
	// If a block does not set its slot, use the slot that the state has at the same index.
	for i, own := range written {
		if own.key == "" {
			written[i].key = list.keyAt(c.Recorded, own.path, i)
		}
	}
	return pathOf(written, key)
}

func (c *Comparison) compareDevices(list *DeviceList, slots []slot) {
	// The path of a live device is its slot.
	live, reach := make([]device, 0, 4), 0
	for _, s := range slots {
		if !slices.Contains(list.Buses, s.bus) || list.Holds != nil && !list.Holds(c.config[s.name]) {
			continue
		}
		key := s.name
		if list.Pairing == InOrder {
			key = s.bus + strconv.Itoa(len(live))
		}
		if live = append(live, device{key, s.name}); list.Pairing == ByNumber {
			reach = s.number
		}
	}
	recorded := list.recordedIn(c.Recorded, reach)
	for _, actual := range live {
		switch path := pathOf(recorded, actual.key); {
		case path != "":
			c.compareFields(list, actual, path)
		case list.FieldsOnly:
			c.compareFields(list, actual, list.newPath(actual.key, 0))
		default:
			c.noteAdded(list, actual, len(recorded))
		}
	}
	for _, was := range recorded {
		switch {
		case pathOf(live, was.key) != "" || list.KeepsLast && len(live) == 0 || c.Type.Refresh.OnlyRecorded:
		case list.FieldsOnly:
			c.compareFields(list, device{was.key, was.key}, was.path)
		default:
			c.noteRemoved(list, was)
		}
	}
}

// newPath returns the path for a device that is added to a list of count devices.
func (l *DeviceList) newPath(key string, count int) string {
	named, _ := slotNamed(key)
	switch l.Pairing {
	case ByName:
		last := strings.LastIndexByte(l.At, '*')
		return strings.Replace(l.At[:last], "*", named.bus, 1) + key + l.At[last+1:]
	case ByField, ByNumberField:
		return l.pathAt(count)
	default:
		return l.pathAt(named.number)
	}
}

func (c *Comparison) compareFields(list *DeviceList, actual device, path string) {
	value := c.config[actual.path]
	if list.Holds != nil && list.FieldsOnly && !list.Holds(value) {
		value = ""
	}
	for i := range list.Fields {
		field := &list.Fields[i]
		if was, is, differs := c.read(field, path+"."+field.Path, value); differs && !c.skips(list, actual.key) {
			c.note(field, actual.path, cmp.Or(c.declared(list, actual.key), path)+"."+field.Path, was, is)
		}
	}
}

func (c *Comparison) skips(list *DeviceList, slot string) bool {
	return list.Skips != nil && list.Skips(c.Recorded, slot)
}

func (c *Comparison) noteAdded(list *DeviceList, actual device, recorded int) {
	seen := list.Sees == nil || list.Sees(c.clone, recorded)
	// A clone that declares no disks inherits its template's, so those are not drift.
	if !seen && (list.Noun != diskNoun || c.clone && (recorded == 0 || c.Type.Refresh.OnlyRecorded)) || c.skips(list, actual.key) {
		return
	}
	declared := c.declared(list, actual.key)
	added := Outside{Path: declared, Label: list.Noun + " " + actual.path, Slot: actual.path, Form: asText}
	if declared == "" {
		added.Path = list.newPath(actual.key, c.nextIndex(list, recorded))
	}
	if c.Leaves(added.Path) || !seen && declared != "" {
		return
	}
	added.Fields = c.fieldsOf(list, actual)
	added.Is = list.describe(func(field *Reading) string { return added.Fields[field.Path] })
	differs := func(field Reading) bool {
		text, read := added.Fields[field.Path]
		return read && c.Judge(declared+"."+field.Path, text, field.Form) == Undone
	}
	if !seen {
		added.Outcome, added.Label = Unnoticed, actual.path
	} else if declared != "" && !slices.ContainsFunc(list.Fields, differs) {
		added.Outcome = Settled
	}
	c.found = append(c.found, added)
}

// nextIndex returns the next free index in a list, skipping those already assigned to other added devices.
func (c *Comparison) nextIndex(list *DeviceList, recorded int) int {
	if c.Declared != nil {
		recorded = len(list.writtenIn(c.Declared, ""))
	}
	for slices.ContainsFunc(c.found, func(o Outside) bool { return o.Path == list.pathAt(recorded) }) {
		recorded++
	}
	return recorded
}

func (c *Comparison) fieldsOf(list *DeviceList, actual device) map[string]string {
	fields := map[string]string{}
	for i := range list.Fields {
		if raw := list.Fields[i].raw(c.config, c.config[actual.path]); raw != "" || list.Fields[i].Unset != kept {
			fields[list.Fields[i].Path] = list.Fields[i].spelled(raw)
		}
	}
	switch named, _ := slotNamed(actual.path); list.Pairing {
	case ByField:
		fields[list.SlotField] = actual.path
	case ByNumberField:
		fields[list.SlotField] = strconv.Itoa(named.number)
	}
	return fields
}

func (c *Comparison) noteRemoved(list *DeviceList, was device) {
	declared := c.declared(list, was.key)
	removed := Outside{Path: cmp.Or(declared, was.path), Label: list.Noun + " " + was.key, Slot: was.key, Form: asText}
	if c.Leaves(removed.Path) || c.skips(list, was.key) {
		return
	}
	removed.Was = list.describe(func(field *Reading) string { return c.Recorded.Text(was.path + "." + field.Path) })
	if c.Declared != nil && declared == "" && !c.Declared.Unknown(was.path) {
		removed.Outcome = Settled
	}
	c.found = append(c.found, removed)
}

// describe summarizes a device: "20G on ceph", "vmbr1, VLAN 30".
func (l *DeviceList) describe(value func(*Reading) string) string {
	byKey := map[string]string{}
	for i := range l.Fields {
		if text := value(&l.Fields[i]); !IsZero(text) {
			byKey[l.Fields[i].From] = text
		}
	}
	switch size := byKey[sizeKey]; {
	case attrpath.IsIndex(size):
		return size + "G on " + datastoreIn(byKey[volumeKeys])
	case size != "":
		return size + " on " + datastoreIn(byKey[volumeKeys])
	case byKey[":tag"] != "":
		return byKey[":bridge"] + ", VLAN " + byKey[":tag"]
	}
	return cmp.Or(byKey[":bridge"], byKey[volumeKeys], "present")
}
