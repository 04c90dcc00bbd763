package provider

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model/attrpath"
	"pvefleet/model/lists"
)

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
