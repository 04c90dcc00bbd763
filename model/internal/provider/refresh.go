package provider

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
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

// Form describes the format of an attribute's value.
type Form struct {
	// Read converts a Proxmox value to the attribute's format. Same compares two attribute values. Either may be nil.
	Read func(text string) string
	Same func(a, b string) bool
	// Unit is the unit of a size that has no suffix.
	Unit Unit
	// List is set for a list of strings, which Read joins with ListSeparator.
	List bool
	// Bit is set for a flag that is written 0 or 1.
	Bit bool
	// Filled is set when the state always has a value, if the release supports the attribute.
	Filled bool
	// Hidden values are long or may contain secrets, so they are never shown.
	Hidden bool
	// Pinned fields must always be written with their device, even if they are 0 or computed.
	Pinned bool
}

var (
	asText    = &Form{}
	asNumber  = &Form{Filled: true, Same: sameNumber}
	asDigits  = &Form{Same: sameNumber}
	asPinned  = &Form{Pinned: true}
	asMiB     = &Form{Filled: true, Unit: MiB}
	asFlag    = &Form{Filled: true, Read: func(text string) string { return strconv.FormatBool(isOn(text)) }}
	asNotFlag = &Form{Filled: true, Read: func(text string) string { return strconv.FormatBool(!isOn(text)) }}
	asBit     = &Form{Bit: true, Read: func(text string) string { return map[bool]string{true: "1", false: "0"}[isOn(text)] }}
	asPresent = &Form{Read: func(text string) string { return strconv.FormatBool(text != "") }}
	asMAC     = &Form{Same: strings.EqualFold}
	asWords   = &Form{Same: sameWords}
	asMembers = &Form{Same: sameMembers(",")}
	asProse   = &Form{Same: sameTrimmed, Hidden: true}
	asKeys    = &Form{Read: unescaped, Same: sameWords, Hidden: true}
	asKeyList = &Form{List: true, Hidden: true, Same: sameKeyLists, Read: func(text string) string {
		return strings.ReplaceAll(strings.TrimSpace(unescaped(text)), "\n", ListSeparator)
	}}
	asDatastore = &Form{Read: datastoreIn, Same: func(a, b string) bool { return datastoreIn(a) == datastoreIn(b) }}
	// asDatastoreOnly reads a passed-through host device as "".
	asDatastoreOnly = &Form{Read: func(volume string) string {
		if strings.HasPrefix(volume, "/") {
			return ""
		}
		return datastoreIn(volume)
	}}
	asMountPath = &Form{Same: func(a, b string) bool { return strings.Trim(a, "/") == strings.Trim(b, "/") }}
	asSize      = &Form{Unit: GiB, Same: sameSize}
	asWholeGiB  = &Form{Unit: GiB, Read: func(text string) string { return strconv.Itoa(int(bytesIn(text, Byte) / float64(GiB))) }}
	// asNICModel extracts the model from a NIC's value, such as "virtio" from "virtio=MAC".
	asNICModel = &Form{Read: func(device string) string { return cmp.Or(property(device, "model"), firstKey(device, nicModels)) }}
	asNICMAC   = &Form{Same: strings.EqualFold, Read: func(device string) string {
		return cmp.Or(property(device, "macaddr"), property(device, firstKey(device, nicModels)))
	}}
)

var nicModels = strings.Fields(`virtio e1000 e1000e e1000-82540em e1000-82544gc e1000-82545em rtl8139 vmxnet3
	i82551 i82557b i82559er ne2k_isa ne2k_pci pcnet`)

func asList(separator string) *Form {
	return &Form{List: true, Read: func(text string) string { return strings.ReplaceAll(text, separator, ListSeparator) }}
}

// asFlagFor reads a boolean that is true for one value, such as "dhcp". asTextBut reads the attribute for all other values.
func asFlagFor(value string) *Form {
	return &Form{Filled: true, Read: func(text string) string { return strconv.FormatBool(text == value) }}
}

func asTextBut(values ...string) *Form {
	return &Form{Read: func(text string) string {
		if slices.Contains(values, text) {
			return ""
		}
		return text
	}}
}

func isOn(text string) bool { return text == "1" || text == "on" || text == "yes" || text == "true" }

// IsZero reports whether a flattened value is one that a provider reads as unset.
func IsZero(text string) bool { return text == "" || text == "0" || text == "false" }

func sameNumber(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return errX == nil && errY == nil && x == y
}

func sameKeyLists(a, b string) bool {
	return sameWords(strings.ReplaceAll(a, ListSeparator, " "), strings.ReplaceAll(b, ListSeparator, " "))
}

func unescaped(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// datastoreIn returns the datastore of a volume ID. A datastore name or host path is returned unchanged.
func datastoreIn(volume string) string {
	if strings.HasPrefix(volume, "/") {
		return volume
	}
	datastore, _, _ := strings.Cut(volume, ":")
	return datastore
}

// property is Properties for one key. It allocates nothing, since drift is computed for every guest at every refresh.
func property(text, key string) string {
	for text != "" {
		var part string
		part, text, _ = strings.Cut(text, ",")
		if key == "" && !strings.Contains(part, "=") {
			return part
		}
		if len(part) > len(key) && part[len(key)] == '=' && part[:len(key)] == key {
			return part[len(key)+1:]
		}
	}
	return ""
}

func firstKey(text string, keys []string) string {
	for part := range strings.SplitSeq(text, ",") {
		if key, _, _ := strings.Cut(part, "="); slices.Contains(keys, key) {
			return key
		}
	}
	return ""
}

// raw returns the setting as Proxmox writes it, from a guest's configuration or the value of a device's slot.
func (s *Reading) raw(config map[string]string, device string) string {
	option, keys, picks := strings.Cut(s.From, ":")
	if option != "" {
		device = config[option]
	}
	if !picks || keys == "*" || device == "" {
		return device
	}
	for more := true; more; {
		var key string
		key, keys, more = strings.Cut(keys, "|")
		if text := property(device, key); text != "" {
			return text
		}
	}
	return ""
}

func (s *Reading) spelled(raw string) string {
	if raw = cmp.Or(raw, s.Unset); s.Form.Read != nil {
		return s.Form.Read(raw)
	}
	return raw
}

func (f *Form) same(a, b string) bool {
	return a == b || IsZero(a) && IsZero(b) || f.Same != nil && f.Same(a, b)
}

// in returns an attribute's value. A list is joined with ListSeparator.
func (f *Form) in(values Values, path string) string {
	if !f.List {
		return values.Text(path)
	}
	text := values.Text(path + ".0")
	for i := 1; text != ""; i++ {
		next := values.Text(path + "." + strconv.Itoa(i))
		if next == "" {
			break
		}
		text += ListSeparator + next
	}
	return text
}

const (
	volumeKeys = ":|file|volume"
	sizeKey    = ":size"
)

func volumeIn(drive string) string {
	return cmp.Or(property(drive, ""), property(drive, "file"), property(drive, "volume"))
}

func isCloudInitDrive(drive string) bool { return strings.Contains(volumeIn(drive), "cloudinit") }

func isCDROM(drive string) bool {
	return property(drive, "media") == "cdrom" && !isCloudInitDrive(drive)
}

func isDisk(drive string) bool {
	return property(drive, "media") != "cdrom" && !isCloudInitDrive(drive) && volumeIn(drive) != "none"
}

func isVolume(drive string) bool { return isDisk(drive) && !strings.HasPrefix(volumeIn(drive), "/") }
