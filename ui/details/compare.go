package details

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/redact"
	"pvefleet/ui/kit"
)

// property is one line of the comparison. Its text is "" if a view has no value.
type property struct {
	label string
	fact  model.Fact
	text  func(model.Spec) string
	// configured is set if the live value comes only from the guest's configuration.
	configured bool
}

// specs returns the declared, recorded and live views. One that lacks the guest is nil.
func (s *screen) specs() (specs [3]*model.Spec) {
	if s.member.Declared != nil {
		specs[0] = &s.member.Declared.Spec
	}
	if s.member.Recorded != nil {
		specs[1] = &s.member.Recorded.Spec
	}
	if guest := s.member.Live; guest != nil {
		live := s.liveConfig().WithoutPending(s.pending.value).Spec(*guest)
		live.Tags = guest.Tags
		live.MemoryMB = cmp.Or(live.MemoryMB, int(guest.Memory.In(model.MiB)))
		specs[2] = &live
	}
	return specs
}

func number(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func onOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

// mebibytes formats a size exactly, because two different sizes may round to the same text.
func mebibytes(n int) string {
	if n%1024 != 0 {
		return number(n) + "M"
	}
	if n == 0 {
		return ""
	}
	return number(n/1024) + "G"
}

func properties(specs [3]*model.Spec, kind model.Kind) []property {
	list := []property{
		{label: "name", fact: model.FactName, text: func(s model.Spec) string { return s.Name }},
		{label: "VMID", fact: model.FactVMID, text: func(s model.Spec) string { return number(s.VMID) }},
		{label: "node", fact: model.FactNode, text: func(s model.Spec) string { return s.Node }},
		{label: "power", text: func(s model.Spec) string { return onOff(s.Started) }},
		{label: "cores", fact: model.FactCores, text: func(s model.Spec) string { return number(s.VCPUs()) }},
		{label: "memory", fact: model.FactMemory, text: func(s model.Spec) string { return mebibytes(s.MemoryMB) }},
	}
	var slots []string
	devices := 0
	for _, spec := range specs {
		if spec == nil {
			continue
		}
		devices = max(devices, len(spec.NICs))
		for _, disk := range spec.Disks {
			if !slices.Contains(slots, disk.Slot) {
				slots = append(slots, disk.Slot)
			}
		}
	}
	for _, slot := range slots {
		list = append(list, property{label: cmp.Or(slot, "disk"), text: func(s model.Spec) string { return diskText(s, slot) }})
	}
	for i := range devices {
		list = append(list, deviceProperties(i)...)
	}
	list = append(list, property{label: "tags", fact: model.FactTags,
		text: func(s model.Spec) string { return strings.Join(model.CanonicalTags(s.Tags), " ") }})
	if kind == model.KindVM {
		list = append(list, property{label: "agent", configured: true, text: func(s model.Spec) string { return onOff(s.Agent) }})
	}
	return append(list, property{label: "protected", configured: true, text: func(s model.Spec) string { return onOff(s.Protection) }})
}

func diskText(spec model.Spec, slot string) string {
	at := slices.IndexFunc(spec.Disks, func(disk model.Disk) bool { return disk.Slot == slot })
	if at < 0 {
		return ""
	}
	disk := spec.Disks[at]
	return strings.TrimSpace(mebibytes(int(disk.SizeGB*1024)) + " " + disk.Datastore)
}

func deviceProperties(index int) []property {
	of := func(text func(model.NIC) string) func(model.Spec) string {
		return func(s model.Spec) string {
			if index >= len(s.NICs) {
				return ""
			}
			return text(s.NICs[index])
		}
	}
	return []property{
		{label: fmt.Sprintf("net%d", index), text: of(func(nic model.NIC) string {
			if nic.VLAN == 0 {
				return nic.Bridge
			}
			return fmt.Sprintf("%s VLAN %d", nic.Bridge, nic.VLAN)
		})},
		{label: " IPv4", fact: model.FactIP, text: of(func(nic model.NIC) string { return nic.IPv4 })},
		{label: " IPv6", text: of(func(nic model.NIC) string { return nic.IPv6 })},
	}
}

// comparison draws the three views side by side, and marks the lines on which they disagree.
func (s *screen) comparison(width int) []string {
	specs := s.specs()
	cellWidth := min((width-labelWidth-3)/3-1, 32)
	lines := []string{"   " + kit.Dim.Of(kit.Fit("", labelWidth)+kit.Fit("DECLARED", cellWidth+1)+kit.Fit("RECORDED", cellWidth+1)+"LIVE")}
	for _, p := range properties(specs, s.member.Kind()) {
		cells := s.cells(p, specs)
		values := slices.Compact(slices.DeleteFunc(slices.Clone(cells[:]), func(cell string) bool { return cell == "" || cell == unknown }))
		if cells == [3]string{} {
			continue
		}
		mark, style := "  ", kit.Plain
		inOneView := s.liveConfig() != nil && (cells[1] == "") != (cells[2] == "")
		if len(values) > 1 || inOneView && s.changedByHand(p.label) {
			mark, style = kit.Caution.Of("≠ "), kit.Caution
		}
		lines = append(lines, sideBySide(" "+mark+kit.Dim.Of(kit.Fit(redact.Printable(p.label), labelWidth)), cells, style, cellWidth)...)
	}
	return lines
}

// changedByHand tells a device that was added or removed from one that the state never lists, such as a template's.
func (s *screen) changedByHand(device string) bool {
	return slices.ContainsFunc(slices.Concat(s.member.Drift, s.member.ExtraDisks), func(d model.Difference) bool {
		return slices.Contains(strings.Fields(d.What), device)
	})
}

const unknown = "unknown"

func (s *screen) cells(p property, specs [3]*model.Spec) (cells [3]string) {
	for view, spec := range specs {
		if spec != nil {
			cells[view] = redact.Printable(p.text(*spec))
		}
	}
	if declared := s.member.Declared; declared != nil && cells[0] == "" && declared.Unknowns[p.fact] != "" {
		cells[0] = unknown
	}
	switch live := s.member.Live; {
	case live == nil:
	case p.configured && s.liveConfig() == nil:
		cells[2] = unknown
	case p.label == "power" && !live.Running() && live.Status != "stopped":
		cells[2] = redact.Printable(live.Status)
	}
	return cells
}

func sideBySide(label string, cells [3]string, style kit.Style, cellWidth int) []string {
	var wrapped [3][]string
	height := 1
	for view, cell := range cells {
		wrapped[view] = kit.WrapWords(cmp.Or(cell, "–"), cellWidth)
		height = max(height, len(wrapped[view]))
	}
	lines := make([]string, height)
	for i := range lines {
		lines[i] = label
		label = kit.Fit("", kit.Width(label))
		for _, cell := range wrapped {
			text := ""
			if i < len(cell) {
				text = cell[i]
			}
			lines[i] += kit.Fit(style.Of(text), cellWidth) + " "
		}
	}
	return lines
}
