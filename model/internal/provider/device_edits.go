package provider

import (
	"maps"
	"slices"
	"strings"
)

// DeviceAt returns the device list if path points to a whole device, or nil.
func (t *Type) DeviceAt(path string) *DeviceList {
	if t.Refresh == nil {
		return nil
	}
	for i := range t.Refresh.Devices {
		list := &t.Refresh.Devices[i]
		if own, _, matches := matchSteps(path, list.At); matches && own == path && !list.FieldsOnly {
			return list
		}
	}
	return nil
}

// In maps the slot of each declared device to its path.
func (l *DeviceList) In(values Values) map[string]string {
	paths := map[string]string{}
	for _, written := range l.writtenIn(values, "") {
		paths[written.key] = written.path
	}
	return paths
}

// SlotAt returns the slot of the device at a path, or "" if there is none.
func (l *DeviceList) SlotAt(values Values, path string) string {
	for slot, own := range l.In(values) {
		if own == path {
			return slot
		}
	}
	return ""
}

// PathFor converts a device's path in the state to the path it would get if it were added to the files.
// It returns "" if devices are identified by position and appending would put it at another index.
func (l *DeviceList) PathFor(declared Values, path string) string {
	next := l.pathAt(len(l.writtenIn(declared, "")))
	switch {
	case l.Pairing == ByName:
		return path
	case l.SlotField != "" || path == next:
		return next
	}
	return ""
}

// DeviceField is one attribute of a device's block.
type DeviceField struct {
	Name, Text string
	Form       *Form
	// Essential fields identify the device. If one is omitted, the plan replaces the device.
	Essential bool
}

var essentialReadings = []string{sizeKey, volumeKeys, ":bridge", ":tag", ":name", ":mp"}

// FieldsOf returns the fields needed to declare the device at path, essential ones first.
// It returns nil for a gap in a list, and for a VM disk that has no datastore or no size in whole units.
func (t *Type) FieldsOf(l *DeviceList, values Values, path string) (fields []DeviceField) {
	if l.Pairing != ByName && !anyText(values, path+".", l.Marker) {
		return nil
	}
	for name := range strings.FieldsSeq(l.SlotField + " " + l.KeyField) {
		fields = append(fields, DeviceField{Name: name, Text: values.Text(path + "." + l.SlotField), Form: asPinned, Essential: true})
	}
	var others []DeviceField
	for _, reading := range l.Fields {
		field := DeviceField{Name: reading.Path, Text: reading.Form.in(values, path+"."+reading.Path), Form: reading.Form}
		if field.Essential = slices.Contains(essentialReadings, reading.From); !field.Essential {
			others = append(others, field)
			continue
		}
		if l.Noun == diskNoun && t.Kind == VM && IsZero(field.Text) {
			return nil
		}
		if reading.Form == asDatastore {
			field.Text = datastoreIn(field.Text)
		}
		fields = append(fields, field)
	}
	// Clear the image fields, so that a block copied from another disk does not import that disk's image.
	images := map[string]bool{}
	for _, disks := range t.Disks {
		if disks.At == l.At && l.Noun == diskNoun {
			images[disks.ImportFrom], images[disks.UploadFrom] = true, true
		}
	}
	delete(images, "")
	for _, name := range slices.Sorted(maps.Keys(images)) {
		fields = append(fields, DeviceField{Name: name, Form: asText, Essential: true})
	}
	return append(fields, others...)
}
