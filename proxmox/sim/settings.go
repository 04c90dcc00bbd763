package sim

import (
	"cmp"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
)

var (
	dnsName   = regexp.MustCompile(`^([a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?\.)*[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?$`)
	validTag  = regexp.MustCompile(`^(?i)[a-z0-9_][a-z0-9_+.-]*$`)
	nicModels = []string{"virtio", "e1000", "e1000e", "rtl8139", "vmxnet3"}
)

// normalSetting checks a value and returns it as Proxmox stores it. The volumes are those that the guest has had so far.
func (c *Cluster) normalSetting(guest *Guest, key, value string, volumes []string) (string, error) {
	switch {
	case value == "":
		return "", nil
	case isDrive(key):
		return c.attach(guest, key, value, volumes)
	case family(key) == "net":
		return guest.normalNIC(key, value)
	case key == "tags" && slices.ContainsFunc(model.SplitTags(value), func(tag string) bool { return !validTag.MatchString(tag) }):
		return "", badParameter(key, "invalid format - invalid characters in tag")
	case key == "tags":
		return normalTags(value), nil
	case (key == "name" || key == "hostname") && !dnsName.MatchString(value):
		return "", badParameter(key, "invalid format - value does not look like a valid DNS name")
	case key == "memory" && memorySize(value) < 16*model.MiB:
		return "", badParameter(key, "value must have a minimum value of 16")
	case family(key) == "ipconfig":
		return value, checkAddress(key, model.Properties(value))
	}
	if _, err := strconv.Atoi(value); err != nil && slices.Contains(numericSettings, key) {
		return "", badParameter(key, "type check ('integer') failed - got '"+value+"'")
	}
	return value, nil
}

func normalTags(list string) string {
	return strings.Join(model.CanonicalTags(model.SplitTags(list)), ";")
}

func checkAddress(key string, properties map[string]string) error {
	address := properties["ip"]
	prefix, err := netip.ParsePrefix(address)
	if address == "" || address == "dhcp" || address == "manual" || (err == nil && prefix.Addr().Is4()) {
		return nil
	}
	const notIPv4 = "invalid format - value does not look like a valid ipv4 network configuration"
	return badParameter(key, "invalid format - format error\n"+key+".ip: "+notIPv4)
}

// normalNIC gives a device a MAC address unless it has one.
func (g Guest) normalNIC(key, value string) (string, error) {
	properties := model.Properties(value)
	if vlan, tagged := properties["tag"]; tagged && (number(vlan) < 1 || number(vlan) > 4094) {
		return "", badParameter(key, "invalid format - format error\n"+key+".tag: value must be between 1 and 4094")
	}
	mac := cmp.Or(macOf(properties), macAddress(g.VMID, number(strings.TrimPrefix(key, "net"))))
	if g.Kind == model.KindLXC {
		properties["hwaddr"], properties["type"] = mac, "veth"
		return propertyString("name="+properties["name"], properties, "name"), checkAddress(key, properties)
	}
	nicModel := cmp.Or(properties["model"], properties[""], "virtio")
	for _, known := range nicModels {
		if properties[known] != "" {
			nicModel = known
		}
	}
	return propertyString(nicModel+"="+mac, properties, "", "model", "macaddr", nicModel), nil
}

func macOf(device map[string]string) string {
	mac := cmp.Or(device["macaddr"], device["hwaddr"])
	for _, nicModel := range nicModels {
		mac = cmp.Or(mac, device[nicModel])
	}
	return mac
}

// propertyString writes the head, then the properties sorted by name, except the omitted ones.
func propertyString(head string, properties map[string]string, omit ...string) string {
	parts := []string{head}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if !slices.Contains(omit, name) {
			parts = append(parts, name+"="+properties[name])
		}
	}
	return strings.Join(parts, ",")
}

func memorySize(setting string) model.Size {
	return model.Size(number(cmp.Or(strings.TrimPrefix(setting, "current="), "512"))) * model.MiB
}
