package model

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
	// Provisional marks a usable address that a booting guest may yet better,
	// such as IPv6 that came up before the DHCP lease.
	Provisional bool
}
