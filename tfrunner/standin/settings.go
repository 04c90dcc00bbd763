package standin

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
)

// String writes a property string, without the properties that are empty.
func (p params) String() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(p)) {
		if p[name] != "" {
			parts = append(parts, name+"="+p[name])
		}
	}
	return strings.Join(parts, ",")
}

func addressProperties(ipConfig values) params {
	return params{
		"ip": ipConfig.text("ipv4.0.address"), "gw": ipConfig.text("ipv4.0.gateway"),
		"ip6": ipConfig.text("ipv6.0.address"), "gw6": ipConfig.text("ipv6.0.gateway"),
	}
}

func ipConfigBlock(properties map[string]string) block {
	family := func(address, gateway string) []block {
		return blockIf(address+gateway != "", block{"address": address, "gateway": gateway})
	}
	return block{"ipv4": family(properties["ip"], properties["gw"]), "ipv6": family(properties["ip6"], properties["gw6"])}
}

func dnsSettings(initialization values) params {
	return params{"nameserver": strings.Join(initialization.texts("dns.0.servers"), " "), "searchdomain": initialization.text("dns.0.domain")}
}

func dnsBlocks(config model.GuestConfig) []block {
	servers, domain := config["nameserver"], config["searchdomain"]
	return blockIf(servers+domain != "", block{"domain": domain, "servers": strings.Fields(servers)})
}

func vlanTag(device values) string {
	if device.whole("vlan_id") == 0 {
		return ""
	}
	return device.digits("vlan_id")
}

// slots lists the settings of one family, such as net0 and net1, in order.
func slots(config model.GuestConfig, family string) []string {
	otherFamily := func(key string) bool { return strings.TrimRight(key, "0123456789") != family }
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(config)), otherFamily)
	slices.SortFunc(keys, func(a, b string) int { return cmp.Compare(number(a[len(family):]), number(b[len(family):])) })
	return keys
}

// guestInterface is one interface as an agent or a container reports it.
type guestInterface struct {
	Name      string
	Addresses []struct {
		Address string `json:"ip-address"`
	} `json:"ip-addresses"`
}

func (i guestInterface) byFamily() (ipv4, ipv6 []string) {
	for _, entry := range i.Addresses {
		if strings.Contains(entry.Address, ":") {
			ipv6 = append(ipv6, entry.Address)
		} else {
			ipv4 = append(ipv4, entry.Address)
		}
	}
	return ipv4, ipv6
}
