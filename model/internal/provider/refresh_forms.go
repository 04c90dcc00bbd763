package provider

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Form describes the format of an attribute's value.
type Form struct {
	// Read converts a Proxmox value to the attribute's format. Same compares two attribute values. Either may be nil.
	Read func(text string) string
	Same func(a, b string) bool
	// Unit is the unit of a size that has no suffix.
	Unit Unit
	// List is set for a list of strings, which Read joins with ListSeparator.
	List bool
	// Map is set for a map of strings, which is read as KEY=VALUE words.
	Map bool
	// Bit is set for a flag that is written 0 or 1.
	Bit bool
	// Filled is set when the state always has a value, if the release supports the attribute.
	Filled bool
	// Hidden values are long or may contain secrets, so they are never shown.
	Hidden bool
	// Secret values are never copied to the files.
	Secret bool
	// Pinned fields must always be written with their device, even if they are 0 or computed.
	Pinned bool
}

var (
	asText    = &Form{}
	asNumber  = &Form{Filled: true, Same: sameNumber}
	asDigits  = &Form{Same: sameNumber}
	asPinned  = &Form{Pinned: true}
	asMiB     = &Form{Filled: true, Unit: MiB}
	asFlag    = &Form{Filled: true, Read: func(text string) string { return strconv.FormatBool(IsOn(text)) }}
	asNotFlag = &Form{Filled: true, Read: func(text string) string { return strconv.FormatBool(!IsOn(text)) }}
	asBit     = &Form{Bit: true, Read: func(text string) string { return map[bool]string{true: "1", false: "0"}[IsOn(text)] }}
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
	// asFormat reads a drive's format. A device of the node has none.
	asFormat = &Form{Read: formatOf, Same: func(a, b string) bool { return a == "" || b == "" }}
	// asPassword only notices a removal, since Proxmox does not return a password.
	asPassword    = &Form{Hidden: true, Secret: true, Same: func(_, live string) bool { return live != "" }}
	asEnvironment = &Form{Map: true, Hidden: true, Secret: true, Same: sameMembers(" ")}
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

// asWord reads one word of a value. The words map, if any, translates it.
func asWord(index int, words map[string]string) *Form {
	return &Form{Pinned: true, Read: func(text string) string {
		if all := strings.Fields(text); index < len(all) {
			return cmp.Or(words[all[index]], all[index])
		}
		return ""
	}}
}

// smbiosReadings returns the text fields of SMBIOS, which Proxmox stores in base64.
func smbiosReadings() (settings []Reading) {
	decoded := &Form{Read: func(text string) string {
		if plain, err := base64.StdEncoding.DecodeString(text); err == nil {
			return string(plain)
		}
		return text
	}}
	for field := range strings.FieldsSeq("family manufacturer product serial sku version") {
		settings = append(settings, Reading{"smbios.0." + field, "smbios1:" + field, "", decoded})
	}
	return settings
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

// IsOn reports whether a value is one of Proxmox's spellings of true, in lower case.
func IsOn(text string) bool { return text == "1" || text == "on" || text == "yes" || text == "true" }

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
	if f.Map {
		return pairsIn(values, path+".")
	}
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

func pairsIn(values Values, prefix string) string {
	var pairs []string
	for path := range values.Paths() {
		if key, below := strings.CutPrefix(path, prefix); below {
			pairs = append(pairs, key+"="+values.Text(path))
		}
	}
	slices.Sort(pairs)
	return strings.Join(pairs, " ")
}

const (
	volumeKeys = ":|file|volume"
	sizeKey    = ":size"
)

// VolumeIn returns the volume that a disk or mount point setting names.
func VolumeIn(drive string) string {
	return cmp.Or(property(drive, ""), property(drive, "file"), property(drive, "volume"))
}

func formatOf(drive string) string {
	volume := VolumeIn(drive)
	if format := property(drive, "format"); format != "" || strings.HasPrefix(volume, "/") {
		return format
	}
	if extension := volume[strings.LastIndexByte(volume, '.')+1:]; extension == "qcow2" || extension == "vmdk" {
		return extension
	}
	return "raw"
}

func isCloudInitDrive(drive string) bool { return strings.Contains(VolumeIn(drive), "cloudinit") }

func isCDROM(drive string) bool {
	return property(drive, "media") == "cdrom" && !isCloudInitDrive(drive)
}

func isDisk(drive string) bool {
	return property(drive, "media") != "cdrom" && !isCloudInitDrive(drive) && VolumeIn(drive) != "none"
}

func isHostDisk(drive string) bool { return isDisk(drive) && !isVolume(drive) }

func isVolume(drive string) bool { return isDisk(drive) && !strings.HasPrefix(VolumeIn(drive), "/") }
