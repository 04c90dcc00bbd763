package model

import (
	"cmp"
	"net/netip"

	"pvefleet/model/guestip"
)

type addressReason struct{ short, long string }

var addressReasons = map[AddressState]addressReason{
	AddressNotAsked: {"not asked yet", "it has not been queried yet"},
	AddressStopped:  {"stopped", "it is not running"},
	AddressAgentOff: {"agent off", "its guest agent is off: enable the agent and install qemu-guest-agent"},
	AddressAgentSilent: {"agent silent",
		"its guest agent does not respond: it is still booting, or qemu-guest-agent is not running in it"},
	AddressLinkLocal: {"link-local only", "it has only a link-local address so far: check DHCP, the bridge and the VLAN"},
	AddressNone:      {"no address yet", "its network device has no address yet: check DHCP, the bridge and the VLAN"},
	AddressNoPermission: {"no permission",
		"the credentials may not read it: grant VM.Audit, and for a VM also VM.GuestAgent.Audit (VM.Monitor on Proxmox VE 8)"},
	AddressNodeOffline: {"node offline", "its node does not respond"},
}

// AskingFailed is the Address of a guest whose query failed, possibly for a reason outside the guest.
func AskingFailed(err error) Address { return Address{State: AddressNotAsked, Detail: err.Error()} }

func (a Address) reason() addressReason {
	switch {
	case a.Detail != "" && a.State == AddressNotAsked:
		return addressReason{"query failed", "the query failed"}
	case a.Detail != "" && a.State == AddressAgentOff:
		return addressReason{addressReasons[a.State].short, "its agent cannot list its interfaces"}
	}
	return addressReasons[cmp.Or(a.State, AddressNotAsked)]
}

// String returns the address, or in two or three words why there is none.
func (a Address) String() string { return cmp.Or(a.IP, a.reason().short) }

// Why returns the cause of a missing address and what to do about it, as a
// clause about the guest. It is empty when there is an address.
func (a Address) Why() string {
	why := a.reason().long
	if why != "" && a.Detail != "" {
		why += " (" + a.Detail + ")"
	}
	return why
}

// DiffersFrom reports whether the guest answers at another address than the
// fixed one that is declared for it in that family.
func (a Address) DiffersFrom(declared Spec) bool {
	ip, err := netip.ParseAddr(a.IP)
	if err != nil {
		return false
	}
	differs := false
	for i, nic := range declared.NICs {
		setting := nic.IPv6
		if ip.Is4() {
			setting = nic.IPv4
		}
		fixed, ok := guestip.Fixed(setting)
		if ok && fixed.Addr() == ip {
			return false
		}
		differs = differs || ok && i == 0
	}
	return differs
}

// Strays reports whether a guest responds at an address other than its configured one. It ignores edits that are not applied yet.
func (m Member) Strays(address Address) bool {
	if m.Recorded != nil {
		return address.DiffersFrom(m.Recorded.Spec)
	}
	return m.Declared != nil && address.DiffersFrom(m.Declared.Spec)
}

// FixedAddress parses an address setting, with or without its prefix.
//
// Deprecated: use guestip.Fixed.
func FixedAddress(setting string) (netip.Prefix, bool) { return guestip.Fixed(setting) }

// EvidentAddress returns why a guest has no address, if that is clear without querying it. The configuration may be nil.
func EvidentAddress(guest LiveGuest, config GuestConfig) (Address, bool) {
	switch {
	case guest.NodeDown:
		return Address{State: AddressNodeOffline}, true
	case guest.Template:
		return Address{State: AddressStopped, Detail: "a template"}, true
	case guest.Status == "stopped":
		return Address{State: AddressStopped}, true
	case !guest.Running() && guest.Status != "unknown":
		return Address{State: AddressStopped, Detail: guest.Status}, true
	case guest.Kind == KindVM && config != nil && !config.agentEnabled():
		return Address{State: AddressAgentOff}, true
	}
	return Address{}, false
}
