// Package guestip picks the IP address to connect to from those that a guest reports.
package guestip

import (
	"bytes"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// Interface is a network interface as a guest reports it.
type Interface struct {
	Name, MAC string
	Addresses []Address
}

// Address is one address of an interface. Bits is 0 if the guest reports no prefix.
type Address struct {
	IP   netip.Addr
	Bits int
}

// NIC is a network device as Proxmox has it configured. IPv4 and IPv6 are a CIDR, "dhcp", "auto" or "".
type NIC struct{ MAC, IPv4, IPv6 string }

// Choice is the result of Choose.
type Choice struct {
	// IP is zero if no address is usable. LinkLocal is then the guest's link-local address, if it has one.
	IP, LinkLocal netip.Addr
	// Provisional is set if a booting guest may still get a better address.
	Provisional bool
}

// Fixed parses an address setting, with or without its prefix. It reports false for "dhcp" and the like.
func Fixed(setting string) (netip.Prefix, bool) {
	setting = strings.TrimSpace(setting)
	if ip, err := netip.ParseAddr(setting); err == nil {
		return netip.PrefixFrom(ip, ip.BitLen()), true
	}
	prefix, err := netip.ParsePrefix(setting)
	return prefix, err == nil
}

// Names decide only for an interface whose MAC the configuration does not know.
var (
	internalName = regexp.MustCompile(`(?i)^(lo\d*$|loopback|docker|br-[0-9a-f]{12}$|veth[0-9a-f]|cni|flannel|cali|cilium|lxc|lxd|` +
		`incus|virbr|podman|kube|nodelocal|weave|antrea|ovn|genev|vxlan|dummy|vrrp|tun|tap|utun|wg|tailscale|zt|zerotier|nebula|ppp|gre|sit|` +
		`hassio|vmnet|vboxnet|vethernet \((wsl|default switch|nat|docker))|vpn|wireguard|virtualbox|vmware|teredo|isatap|6to4|hamachi`)
	uplinkName = regexp.MustCompile(`(?i)^(eth\d|en[a-z]\w*\d|enx|bond\d|team\d|vmbr\d|vtnet\d)`)
)

// Choose picks the address that a user would connect to: the guest's own, on its first network device. It skips loopback,
// link-local, container bridges, tunnels and floating addresses. nics may be empty if the configuration cannot be read.
func Choose(interfaces []Interface, nics []NIC, floating []netip.Addr) Choice {
	var best *candidate
	for _, device := range interfaces {
		for _, address := range device.Addresses {
			c := newCandidate(device, address, nics)
			c.reserved = slices.Contains(floating, c.IP)
			if c.usable(interfaces, nics) && (best == nil || slices.Compare(c.rank(), best.rank()) < 0) {
				best = &c
			}
		}
	}
	if best == nil {
		return Choice{LinkLocal: linkLocal(interfaces, nics)}
	}
	return Choice{IP: best.IP, Provisional: best.provisional(interfaces, nics)}
}

// candidate is a reported address, with the network device that it belongs to.
type candidate struct {
	Address
	device Interface
	// slot is the index of nic, or past the last one when no device matches.
	slot       int
	nic        NIC
	configured bool
	// reserved is set for an address that the root keeps from its guests.
	reserved bool
}

func newCandidate(device Interface, address Address, nics []NIC) candidate {
	c := candidate{Address: address, device: device}
	c.slot = slices.IndexFunc(nics, func(nic NIC) bool {
		fixed, ok := Fixed(c.setting(nic))
		return ok && fixed.Addr() == c.IP
	})
	c.configured = c.slot >= 0
	if !c.configured {
		c.slot = slotOf(device, nics)
	}
	if c.slot < 0 {
		c.slot = len(nics)
	} else {
		c.nic = nics[c.slot]
	}
	return c
}

func slotOf(device Interface, nics []NIC) int {
	return slices.IndexFunc(nics, func(nic NIC) bool {
		return len(parseMAC(nic.MAC)) > 0 && bytes.Equal(parseMAC(nic.MAC), parseMAC(device.MAC))
	})
}

// parseMAC returns nil for the empty or all-zero MAC of a tunnel or loopback.
func parseMAC(mac string) net.HardwareAddr {
	parsed, _ := net.ParseMAC(mac)
	if len(bytes.Trim(parsed, "\x00")) == 0 {
		return nil
	}
	return parsed
}

func (c candidate) setting(nic NIC) string {
	if c.IP.Is4() {
		return nic.IPv4
	}
	return nic.IPv6
}

// hostOnly reports a /32 or /128, which is how floating addresses are announced.
func (c candidate) hostOnly() bool { return c.Bits == c.IP.BitLen() }

func (c candidate) usable(interfaces []Interface, nics []NIC) bool {
	switch {
	case !c.IP.IsGlobalUnicast():
		return false
	case c.configured:
		return true
	case c.reserved && (c.hostOnly() || c.setting(c.nic) != ""):
		return false
	case c.slot == len(nics):
		return c.looksLikeUplink(interfaces, nics)
	case !c.hostOnly():
		return true
	case c.IP.Is4():
		// A routed /32 is set up by hand, so it can be the guest's own only where nothing is configured.
		return c.nic.IPv4 == "" && c.nic.IPv6 == ""
	}
	// A DHCPv6 lease is a /128 too.
	return c.nic.IPv6 == "" || c.nic.IPv6 == "dhcp" || c.nic.IPv6 == "auto"
}

// looksLikeUplink judges an interface with a MAC of its own: a bridge or bond
// over the guest's device, a card that is passed through, or something internal.
func (c candidate) looksLikeUplink(interfaces []Interface, nics []NIC) bool {
	if internalName.MatchString(c.device.Name) || c.hostOnly() && c.IP.Is4() {
		return false
	}
	// A guest is the gateway of its own container networks, and takes their first address.
	gateway := c.IP == netip.PrefixFrom(c.IP, c.Bits).Masked().Addr().Next()
	// A device that is part of a bridge or bond has no address at all.
	deviceInUse := slices.ContainsFunc(interfaces, func(device Interface) bool {
		return slotOf(device, nics) >= 0 && len(device.Addresses) > 0
	})
	switch {
	case uplinkName.MatchString(c.device.Name):
		return true
	case strings.HasPrefix(strings.ToLower(c.device.Name), "ethernet"):
		// Windows gives this name to the adapters of VPNs and hypervisors too.
		return !deviceInUse
	}
	return parseMAC(c.device.MAC) != nil && !gateway && !deviceInUse && !c.hostOnly()
}

// rank orders candidates, lowest first. Equals keep the guest's order, in which a secondary address follows its primary.
func (c candidate) rank() []int {
	unless := func(good bool) int {
		if good {
			return 0
		}
		return 1
	}
	fixed, _ := Fixed(c.setting(c.nic))
	leased := c.IP.Is6() && c.nic.IPv6 == "dhcp"
	return []int{
		c.slot,
		unless(c.configured),
		unless(!c.reserved),
		unless(!c.hostOnly() || leased),
		unless(c.IP.Is4()),
		unless(fixed.Contains(c.IP) || leased && c.hostOnly()),
		unless(!strings.ContainsAny(c.device.Name, ".:") && !strings.Contains(strings.ToLower(c.device.Name), "vlan")),
		unless(c.derivedFromMAC()),
	}
}

// derivedFromMAC tells a lasting IPv6 address from the temporary ones beside it.
func (c candidate) derivedFromMAC() bool {
	mac, ip := parseMAC(c.device.MAC), c.IP.As16()
	return c.IP.Is6() && len(mac) == 6 && bytes.Equal(ip[13:], mac[3:])
}

func (c candidate) provisional(interfaces []Interface, nics []NIC) bool {
	if c.slot > 0 && c.slot < len(nics) {
		return nics[0].IPv4 != "" || nics[0].IPv6 != ""
	}
	if c.configured {
		return false
	}
	_, fixed := Fixed(c.nic.IPv4)
	// A guest that is given no settings, such as Windows without cloud-init, mostly asks DHCP.
	awaitsIPv4 := c.nic.IPv4 == "dhcp" || c.nic.IPv4 == "" && c.nic.IPv6 == "" || linkLocal(interfaces, nics).Is4()
	return fixed || c.IP.Is6() && awaitsIPv4
}

// linkLocal returns a link-local address of the guest's own devices, IPv4 if there is one.
func linkLocal(interfaces []Interface, nics []NIC) (found netip.Addr) {
	for _, device := range interfaces {
		if slotOf(device, nics) < 0 && internalName.MatchString(device.Name) {
			continue
		}
		for _, address := range device.Addresses {
			if address.IP.IsLinkLocalUnicast() && (!found.IsValid() || found.Is6() && address.IP.Is4()) {
				found = address.IP
			}
		}
	}
	return found
}
