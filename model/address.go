package model

import (
	"net/netip"

	"pvefleet/model/guestip"
)

// AddressState says that a guest has a usable address, or why it has none.
type AddressState string

// The states, as ip_state spells them.
const (
	AddressOK           AddressState = "ok"
	AddressNotAsked     AddressState = "not_asked"
	AddressStopped      AddressState = "stopped"
	AddressAgentOff     AddressState = "agent_off"
	AddressAgentSilent  AddressState = "agent_silent"
	AddressLinkLocal    AddressState = "link_local"
	AddressNone         AddressState = "no_address"
	AddressNoPermission AddressState = "no_permission"
	AddressNodeOffline  AddressState = "node_offline"
)

// Address is the one address that a person would connect to, or the reason for having none.
type Address struct {
	// IP has no prefix or zone, and is set only in the state AddressOK.
	IP    string
	State AddressState
	// Detail adds to the state: the link-local address seen so far, or the cluster's refusal.
	Detail string
	// Provisional marks a usable address that a booting guest may still replace with a better one, such as IPv6 that came up
	// before the DHCP lease.
	Provisional bool
}

// Interface is a network interface as a guest reports it.
type Interface struct {
	Name, MAC string
	Addresses []InterfaceAddress
}

// InterfaceAddress is one address of an interface. Bits is 0 when the guest gives no prefix.
type InterfaceAddress struct {
	IP   netip.Addr
	Bits int
}

func (a InterfaceAddress) String() string {
	if a.Bits == 0 {
		return a.IP.String()
	}
	return netip.PrefixFrom(a.IP, a.Bits).String()
}

// ChooseAddress is guestip.Choose for this package's types.
func ChooseAddress(interfaces []Interface, nics []NIC, floating []netip.Addr) Address {
	reported, configured := make([]guestip.Interface, len(interfaces)), make([]guestip.NIC, len(nics))
	for i, device := range interfaces {
		reported[i] = guestip.Interface{Name: device.Name, MAC: device.MAC}
		for _, address := range device.Addresses {
			reported[i].Addresses = append(reported[i].Addresses, guestip.Address(address))
		}
	}
	for i, nic := range nics {
		configured[i] = guestip.NIC{MAC: nic.MAC, IPv4: nic.IPv4, IPv6: nic.IPv6}
	}
	switch choice := guestip.Choose(reported, configured, floating); {
	case choice.IP.IsValid():
		return Address{IP: choice.IP.String(), State: AddressOK, Provisional: choice.Provisional}
	case choice.LinkLocal.IsValid():
		return Address{State: AddressLinkLocal, Detail: choice.LinkLocal.String()}
	}
	return Address{State: AddressNone}
}
