package provider

import (
	"strconv"
	"strings"
	"unicode"

	"pvefleet/model/attrpath"
)

// optionLabels has labels for the options whose Proxmox names are unclear. Any other setting uses its option and key.
var optionLabels = map[string]string{
	"acpi": "ACPI", "affinity": "CPU affinity", "agent:|enabled": "agent", "agent:fstrim_cloned_disks": "agent trim",
	"arch": "architecture", "args": "KVM arguments", "bios": "BIOS", "boot": "boot order", "boot:order": "boot order",
	"cicustom": "cloud-init snippets", "cicustom:meta": "meta data", "cicustom:network": "network data", "cicustom:user": "user data",
	"cicustom:vendor": "vendor data", "citype": "cloud-init type", "ciupgrade": "cloud-init upgrade", "ciuser": "cloud-init user",
	"cipassword": "cloud-init password", "entrypoint": "entry point", "env": "environment", "smbios1:uuid": "SMBIOS UUID",
	"cmode": "console mode", "cpu:|cputype": "CPU type", "cpu:flags": "CPU flags", "cpulimit": "CPU limit", "cpuunits": "CPU units",
	"hookscript": "hook script", "ivshmem:size": "shared memory", "keephugepages": "keep hugepages", "kvm": "KVM",
	"memory:|current": "memory", "nameserver": "DNS servers", "numa": "NUMA", "onboot": "start at boot", "ostype": "OS type",
	"scsihw": "SCSI controller", "searchdomain": "DNS domain", "sshkeys": "SSH keys", "startup:|order": "start order",
	"startup:up": "startup delay", "startup:down": "shutdown timeout", "tty": "TTY count", "vcpus": "vCPUs",
	"vga:|type": "display", "vga:memory": "display memory", "vga:clipboard": "clipboard", "watchdog:|model": "watchdog model",
	"rootfs:size": "disk rootfs", "rootfs" + volumeKeys: "datastore of rootfs", "ipconfig0": "address",
	":tag": "VLAN", ":hwaddr": "MAC", ":mtu": "MTU", ":link_down": "disconnected", ":rate": "rate limit", ":ro": "read-only", ":mp": "path",
	":ip": "address", ":gw": "gateway", ":ip6": "IPv6 address", ":gw6": "IPv6 gateway", volumeKeys: "volume",
}

// label returns a setting's display name, with the slot if it belongs to a device.
func (s *Reading) label(slot string) string {
	label := optionLabels[s.From]
	switch _, keys, _ := strings.Cut(s.From, ":"); {
	case s.From == sizeKey:
		return diskNoun + " " + slot
	case (s.Form == asDatastore || s.Form == asDatastoreOnly) && slot != "":
		return "datastore of " + slot
	case s.Form == asNICMAC:
		label = "MAC"
	case s.Form == asFormat:
		label = "format"
	case label != "":
	case strings.HasPrefix(s.From, "smbios1:"):
		label = "SMBIOS " + keys
	case strings.HasPrefix(s.From, "ipconfig"):
		return "net" + strings.TrimPrefix(s.From, "ipconfig") + " address"
	case slot == "":
		label = strings.Replace(s.From, ":", " ", 1)
	case keys == "*":
		label = attrpath.Last(s.Path)
	default:
		label = keys[strings.LastIndexByte(keys, '|')+1:]
	}
	// Most guests have one network device, so the first needs no name.
	if slot = strings.Replace(slot, "ipconfig", "net", 1); slot == "" || slot == "net0" {
		return label
	}
	return slot + " " + label
}

// Shown returns the two values of a change as the user sees them.
func (o Outside) Shown(sensitive bool) (was, is string) {
	show := func(text, inPlaceOfHidden string) string {
		switch size := int64(bytesIn(text, o.Form.Unit)); {
		case o.Form.Bit:
			return onOrOff(text == "1")
		case text == "" || text == "0" || text == "-1":
			return "none"
		case sensitive || o.Form.Hidden:
			return inPlaceOfHidden
		case o.Label == powerLabel:
			return powerWord(text == "true" || text == "running")
		case text == "true" || text == "false":
			return onOrOff(text == "true")
		case o.Form.Unit != 0 && size > 0:
			return exactSize(Unit(size))
		}
		return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }), " ")
	}
	return show(o.Was, "as applied"), show(o.Is, "changed")
}

func onOrOff(on bool) string { return map[bool]string{true: "on", false: "off"}[on] }

func powerWord(running bool) string {
	return map[bool]string{true: "running", false: "stopped"}[running]
}

// exactSize does not round, since two sizes that round alike still differ.
func exactSize(size Unit) string {
	if size%GiB == 0 {
		return strconv.Itoa(int(size/GiB)) + "G"
	}
	return strconv.Itoa(int(size/MiB)) + "M"
}
