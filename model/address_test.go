package model

import (
	"net/netip"
	"slices"
	"strings"
	"testing"
)

const ownMAC, secondMAC, otherMAC = "BC:24:11:00:00:01", "BC:24:11:00:00:02", "7a:10:3c:55:66:77"

// reported reads "NAME MAC ADDRESS…", where the MAC may be "-".
func reported(line string) Interface {
	fields := strings.Fields(line)
	device := Interface{Name: strings.ReplaceAll(fields[0], "~", " "), MAC: strings.ToLower(fields[1])}
	for _, written := range fields[2:] {
		prefix, err := netip.ParsePrefix(written)
		if err != nil {
			device.Addresses = append(device.Addresses, InterfaceAddress{IP: netip.MustParseAddr(written)})
		} else {
			device.Addresses = append(device.Addresses, InterfaceAddress{IP: prefix.Addr(), Bits: prefix.Bits()})
		}
	}
	return device
}

func TestChooseAddress(t *testing.T) {
	dhcp, unset := []NIC{{MAC: ownMAC, IPv4: "dhcp"}}, []NIC{{MAC: ownMAC}}
	fixed := []NIC{{MAC: ownMAC, IPv4: "10.0.0.21/24"}}
	eth0 := "eth0 " + ownMAC + " "
	ok := func(ip string) Address { return Address{IP: ip, State: AddressOK} }
	provisional := func(ip string) Address { return Address{IP: ip, State: AddressOK, Provisional: true} }
	none := Address{State: AddressNone}
	for name, c := range map[string]struct {
		nics    []NIC
		devices []string
		want    Address
	}{
		"a secondary address follows the lease":   {dhcp, []string{eth0 + "10.0.0.7/24 10.0.0.5/24"}, ok("10.0.0.7")},
		"the configured address beats its elders": {fixed, []string{eth0 + "10.0.0.5/24 10.0.0.21/24"}, ok("10.0.0.21")},
		"a configured /32 is the guest's own": {[]NIC{{MAC: ownMAC, IPv4: "203.0.113.9/32"}},
			[]string{eth0 + "10.9.0.1/24 203.0.113.9/32"}, ok("203.0.113.9")},
		"a routed /32 that was set up by hand":  {unset, []string{eth0 + "203.0.113.9/32"}, ok("203.0.113.9")},
		"a floating address alone is none":      {dhcp, []string{eth0 + "10.0.0.9/32"}, none},
		"own IPv6 beats a floating IPv4":        {unset, []string{eth0 + "10.0.0.9/32 2001:db8::5/64"}, provisional("2001:db8::5")},
		"a reserved address with a wide prefix": {dhcp, []string{eth0 + "10.0.0.50/24 10.0.0.7/24"}, ok("10.0.0.7")},
		"a reserved address alone":              {fixed, []string{eth0 + "10.0.0.50/24"}, none},
		"a reserved address that is a router's": {unset, []string{eth0 + "10.0.0.50/24"}, ok("10.0.0.50")},
		"the configured network before another": {fixed, []string{eth0 + "192.168.9.9/24 10.0.0.77/24"}, provisional("10.0.0.77")},
		"the device before its VLANs":           {dhcp, []string{"eth0.30 " + ownMAC + " 10.30.0.7/24", eth0 + "10.0.0.7/24"}, ok("10.0.0.7")},
		"a device with a misleading name": {dhcp,
			[]string{"eth0 02:42:00:00:00:01 172.17.0.2/16", "docker0 " + ownMAC + " 10.0.0.7/24"}, ok("10.0.0.7")},
		"a bridge with a MAC of its own": {dhcp,
			[]string{eth0, "virbr0 52:54:00:00:00:01 192.168.122.1/24", "br0 " + otherMAC + " 10.0.0.7/24"}, ok("10.0.0.7")},
		"a container network under any name": {dhcp, []string{eth0, "backend " + otherMAC + " 172.19.0.1/16"}, none},
		"Docker before the lease": {dhcp, []string{"docker0 " + otherMAC + " 172.17.0.1/16 fe80::1/64",
			eth0 + "fe80::2/64"}, Address{State: AddressLinkLocal, Detail: "fe80::2"}},
		"an overlay beside a waiting device": {dhcp, []string{"mesh " + otherMAC + " 10.147.17.9/24", eth0 + "169.254.7.3/16"},
			Address{State: AddressLinkLocal, Detail: "169.254.7.3"}},
		"a tunnel under any name": {dhcp, []string{eth0, "office - 10.8.0.6/24"}, none},
		"a card that is passed through": {nil,
			[]string{"cni0 " + otherMAC + " 10.42.0.1/24", "enp1s0 " + secondMAC + " 10.0.0.1/24"}, ok("10.0.0.1")},
		"Windows with no configuration at hand": {nil,
			[]string{"vEthernet~(WSL) " + otherMAC + " 172.28.16.9/20", "Ethernet~2 " + ownMAC + " 10.0.0.7/24"}, ok("10.0.0.7")},
		"IPv6 that came before the lease": {unset, []string{eth0 + "2001:db8::5/64 169.254.7.3/16"}, provisional("2001:db8::5")},
		"the lasting IPv6 address": {unset, []string{eth0 + "2001:db8::9f31:2/64 2001:db8::be24:11ff:fe00:1/64"},
			provisional("2001:db8::be24:11ff:fe00:1")},
		"a DHCPv6 lease": {[]NIC{{MAC: ownMAC, IPv6: "dhcp"}},
			[]string{eth0 + "2001:db8::9f31:2/64 2001:db8::7/128"}, ok("2001:db8::7")},
		"a floating IPv6 address": {[]NIC{{MAC: ownMAC, IPv6: "auto"}},
			[]string{eth0 + "2001:db8::7/128 2001:db8::9f31:2/64"}, ok("2001:db8::9f31:2")},
		"the second device while the first waits": {append(dhcp[:1:1], NIC{MAC: secondMAC}),
			[]string{eth0, "eth1 " + secondMAC + " 10.9.0.7/24"}, provisional("10.9.0.7")},
		"the first device's lease before a second": {append(dhcp[:1:1], NIC{MAC: secondMAC, IPv4: "10.9.0.7/24"}),
			[]string{"eth1 " + secondMAC + " 10.9.0.7/24", eth0 + "10.0.0.7/24"}, ok("10.0.0.7")},
		"a VPN adapter while Windows waits": {unset, []string{"Ethernet~2 " + otherMAC + " 10.8.0.6/24",
			"Ethernet " + ownMAC + " 169.254.7.3/16"}, Address{State: AddressLinkLocal, Detail: "169.254.7.3"}},
		"a Windows team over the device": {unset,
			[]string{"Ethernet~3 " + otherMAC + " 10.0.0.1/24", "Ethernet " + ownMAC}, ok("10.0.0.1")},
		"Windows in another language": {nil,
			[]string{"以太网 " + ownMAC + " 10.0.0.7/24", "Pseudo-interface~de~bouclage~1 - 127.0.0.1/8"}, ok("10.0.0.7")},
		"Teredo": {nil,
			[]string{"Teredo~Tunneling~Pseudo-Interface 00:00:00:00:00:00:00:e0 2001:0:5ef5::9/64"}, none},
		"no prefix":     {dhcp, []string{eth0 + "0.0.0.0 10.0.0.7"}, ok("10.0.0.7")},
		"only loopback": {nil, []string{"lo 00:00:00:00:00:00 127.0.0.1/8 10.0.0.9/32"}, none},
	} {
		var devices []Interface
		for _, line := range c.devices {
			devices = append(devices, reported(line))
		}
		for range 2 {
			if got := ChooseAddress(devices, c.nics, []netip.Addr{netip.MustParseAddr("10.0.0.50")}); got != c.want {
				t.Errorf("%s: got %#v, want %#v", name, got, c.want)
			}
			slices.Reverse(devices)
		}
	}
}

func TestAddressDiffersOnlyFromAFixedOneOfItsFamily(t *testing.T) {
	for _, c := range []struct {
		ip   string
		nics []NIC
		want bool
	}{
		{"10.0.0.7", []NIC{{IPv4: "10.0.0.8/24"}}, true},
		{"10.0.0.8", []NIC{{IPv4: "10.0.0.8/24"}}, false},
		{"10.0.0.7", []NIC{{IPv4: "dhcp", IPv6: "2001:db8::1/64"}, {IPv4: "10.9.0.1/24"}}, false},
		{"2001:db8::1", []NIC{{IPv6: "2001:DB8:0::1/64"}}, false},
		{"", []NIC{{IPv4: "10.0.0.8/24"}}, false},
	} {
		if got := (Address{IP: c.ip}).DiffersFrom(Spec{NICs: c.nics}); got != c.want {
			t.Errorf("%s against %v: got %v", c.ip, c.nics, got)
		}
	}
}
