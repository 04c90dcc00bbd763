package check

import (
	"errors"
	"net/netip"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
)

const freeAddressFix = "Give it a free address."

// routedHostBits is the size of a routed block from a hosting provider. Its gateway is often outside the block.
const routedHostBits = 3

func (c *guestCheck) network() {
	for i, nic := range c.guest.NICs {
		if err := VLAN(nic.VLAN); err != nil {
			value := strconv.Itoa(nic.VLAN)
			path := provider.For(c.guest.Type).NICsIn(c.guest.Attributes).VLAN.Attribute(i)
			c.report(problem{"invalid-vlan", model.Blocker, path, value, "Use 1 to 4094, or leave it unset."}, "%v", err)
		}
		c.subnet(nic.IPv4, nic.Gateway, 4)
		c.subnet(nic.IPv6, nic.Gateway6, 6)
		for _, setting := range []string{nic.IPv4, nic.IPv6} {
			if ip, ok := staticIP(setting); ok && !c.guest.Template {
				c.conflicts(i, ip, setting)
			}
		}
	}
	if c.lacksAddress() {
		c.report(problem{"no-address", model.Warning, c.guest.FactPath(model.FactIP), "none", "Set an address with its prefix length, or dhcp."},
			"cloud-init is on but has no address")
	}
}

func (c *guestCheck) subnet(setting, gatewayText string, family int) {
	if err := Address(setting); err != nil {
		code := "invalid-address"
		if errors.Is(err, errNoPrefix) {
			code = "address-no-prefix"
		}
		c.report(problem{code, model.Blocker, "", setting, "Write the address, a slash and the subnet's prefix length."}, "%v", err)
		return
	}
	if err := Gateway(gatewayText); err != nil {
		c.report(problem{"invalid-gateway", model.Blocker, "", gatewayText, "Write the router's address with no prefix length."}, "%v", err)
		return
	}
	subnet, err := netip.ParsePrefix(setting)
	if err != nil {
		if setting == "dhcp" && gatewayText != "" {
			c.report(problem{"gateway-with-dhcp", model.Warning, "", gatewayText, "Leave the gateway unset."},
				"a gateway cannot be combined with dhcp")
		}
		return
	}
	ip := subnet.Addr()
	gateway, _ := netip.ParseAddr(gatewayText)
	switch hostBits := ip.BitLen() - subnet.Bits(); {
	case ip.Is4() != (family == 4):
		c.report(problem{"invalid-address", model.Blocker, "", setting, "Put IPv4 and IPv6 addresses in their own settings."},
			"%s is not an IPv%d address", setting, family)
	case !isHost(subnet, ip):
		c.report(problem{"address-not-a-host", model.BlockerIf(ip.Is4()), "", setting, freeAddressFix},
			"%s is the network or broadcast address of its subnet", setting)
	case gateway == ip:
		c.report(problem{"address-is-gateway", model.Warning, "", setting, freeAddressFix}, "%s is also its own gateway", ip)
	case gateway.IsValid() && !subnet.Contains(gateway) && !gateway.IsLinkLocalUnicast() && hostBits > 0:
		const fix = "Use a gateway inside the subnet, or correct the address or its prefix length."
		severity, value := model.BlockerIf(ip.Is4() && hostBits > routedHostBits), gatewayText+" "+subnet.Masked().String()
		c.report(problem{"gateway-outside-subnet", severity, c.pathOf(gatewayText), value, fix},
			"gateway %s is outside %s", gateway, subnet.Masked())
	}
}

func (c *guestCheck) conflicts(index int, ip netip.Addr, setting string) {
	nic := c.guest.NICs[index]
	at := func(code string, sure bool) problem {
		return problem{code, model.BlockerIf(sure), c.pathOf(setting), ip.String(), freeAddressFix}
	}
	if name, reserved := c.Reserved.Holds(ip); reserved {
		c.report(at("address-reserved", true), "%s is reserved by %s", ip, name)
	}
	var duplicate *model.Guest
	var sure bool
	for _, other := range c.byIP[ip] {
		if other == (declaredNIC{c.guest, index}) || other.guest.Template {
			continue
		}
		duplicate, sure = other.guest, sameSegment(nic, other.guest.NICs[other.index]) && !isStandby(c.guest) && !isStandby(other.guest)
		if sure {
			break
		}
	}
	if duplicate != nil {
		c.report(at("duplicate-address", sure), "%s is also used by %s", ip, duplicate.Label())
		return
	}
	for _, other := range c.liveByIP[ip] {
		if c.isOtherGuest(other.guest) {
			foreign := c.state != nil && c.recordedByID[other.guest.VMID] == nil
			c.report(at("address-in-use", foreign && other.guest.Running() && sameSegment(nic, other.nic) && !isStandby(c.guest)),
				"%s is in use by %s", ip, describe(other.guest))
			return
		}
	}
}

// isOtherGuest reports whether a live guest is a different guest from the one being checked.
func (c *guestCheck) isOtherGuest(live model.LiveGuest) bool {
	own, found := c.live(c.guest)
	isImported := strings.HasSuffix("/"+c.guest.ImportID, "/"+strconv.Itoa(live.VMID))
	isSelf := (found && own.VMID == live.VMID) || live.VMID == c.guest.VMID || isImported
	if recorded := c.recordedByID[live.VMID]; recorded != nil && c.byAddress[recorded.Address] == nil {
		// It is about to be destroyed, or is this guest under its old key.
		return false
	}
	return !isSelf && !live.Template
}

// isStandby reports whether the guest is declared as stopped. A standby may share an address with the active guest.
func isStandby(guest *model.Guest) bool {
	return !guest.Started && !provider.For(guest.Type).OffByDefault
}

// sameSegment assumes that a NIC with an unknown bridge is on the same network as any other.
func sameSegment(a, b model.NIC) bool {
	return a.Bridge == "" || b.Bridge == "" || (a.Bridge == b.Bridge && a.VLAN == b.VLAN)
}

func (c *guestCheck) lacksAddress() bool {
	guest := c.guest
	if !guest.CloudInit || guest.Template || guest.IP() != "" || guest.Unknowns[model.FactIP] != "" {
		return false
	}
	t := provider.For(guest.Type)
	for path, value := range guest.Attributes {
		if _, aboutAddress := t.NICs.Addresses.Device(path); aboutAddress && value.Unknown {
			return false
		}
	}
	return !guest.Attributes.Unknown(t.NICs.Addresses.Attribute(0)) && !t.Paths.NetworkSnippet.Has(guest.Attributes)
}
