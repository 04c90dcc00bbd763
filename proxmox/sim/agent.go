package sim

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"pvefleet/model"
)

// Agent is how a guest responds to a query for its addresses.
type Agent string

// By default an agent is silent after each start, then reports link-local addresses, then is ready.
const (
	AgentReady Agent = "ready"
	// AgentSilent fails immediately. AgentHanging fails after the 3 s that a real ping waits.
	AgentSilent  Agent = "silent"
	AgentHanging Agent = "hanging"
	// AgentLinkLocal has only 169.254.x.x and fe80:: addresses.
	AgentLinkLocal Agent = "link-local"
	// AgentRefusing has the command disabled, and answers with an error object.
	AgentRefusing Agent = "refusing"
)

const agentPingTimeout = 3 * time.Second

type guestInterface struct {
	Name      string         `json:"name"`
	MAC       string         `json:"hardware-address"`
	Addresses []guestAddress `json:"ip-addresses"`
	// Containers also have the older fields, with the last address of each family.
	OldMAC string `json:"hwaddr,omitempty"`
	Inet   string `json:"inet,omitempty"`
	Inet6  string `json:"inet6,omitempty"`
}

type guestAddress struct {
	Address string `json:"ip-address"`
	Type    string `json:"ip-address-type"`
	Prefix  int    `json:"prefix"`
}

func (c *Cluster) agentOf(guest *Guest) Agent {
	phase := AgentReady
	if up := time.Since(guest.bootedAt); up < c.faults.AgentSilentFor {
		phase = AgentSilent
	} else if up < c.faults.AgentSilentFor+c.faults.LinkLocalFor {
		phase = AgentLinkLocal
	}
	return cmp.Or(c.faults.Agents[guest.VMID], c.faults.AllAgents, phase)
}

func (c *Cluster) agentPing(_ *request, guest *Guest) (any, error) {
	if err := c.require("/vms/"+guest.id(), c.agentPrivileges()...); err != nil {
		return nil, err
	}
	setting, agent := model.Properties(guest.current("agent")), c.agentOf(guest)
	switch {
	case cmp.Or(setting[""], setting["enabled"]) != "1":
		return nil, failed("No QEMU guest agent configured")
	case !guest.Running:
		return nil, fmt.Errorf("%s is not running", guest.title())
	case agent == AgentSilent:
		return nil, failed("QEMU guest agent is not running")
	case agent == AgentHanging:
		return nil, &apiError{status: http.StatusInternalServerError, reason: "QEMU guest agent is not running", delay: agentPingTimeout}
	}
	return object{"result": object{}}, nil
}

func (c *Cluster) agentInterfaces(r *request, guest *Guest) (any, error) {
	if _, err := c.agentPing(r, guest); err != nil {
		return nil, err
	}
	if reply, given := c.faults.AgentReplies[guest.VMID]; given {
		return reply, nil
	}
	if c.agentOf(guest) == AgentRefusing {
		refusal := object{"class": "CommandNotFound", "desc": "Command guest-network-get-interfaces has been disabled"}
		return object{"result": object{"error": refusal}}, nil
	}
	return object{"result": guest.interfaces(c.agentOf(guest) == AgentReady)}, nil
}

func (c *Cluster) containerInterfaces(_ *request, guest *Guest) (any, error) {
	if !guest.Running {
		return nil, nil
	}
	if reply, given := c.faults.AgentReplies[guest.VMID]; given {
		return reply, nil
	}
	// A container needs no agent, so only its own entry in Faults.Agents can delay its address.
	return guest.interfaces(c.faults.Agents[guest.VMID] != AgentLinkLocal), nil
}

func (g Guest) interfaces(configured bool) []guestInterface {
	list := []guestInterface{g.newInterface("lo", "00:00:00:00:00:00", "127.0.0.1/8", "::1/128")}
	for i, nic := range g.Spec().NICs {
		ipv4 := nic.IPv4
		switch {
		case !configured:
			ipv4, nic.IPv6 = fmt.Sprintf("169.254.%d.%d/16", 1+g.VMID/250%250, 1+g.VMID%250), ""
		case ipv4 == "" || ipv4 == "dhcp":
			ipv4 = fmt.Sprintf("10.%d.%d.%d/16", 30+i, g.VMID/250%250, 2+g.VMID%250)
		}
		list = append(list, g.newInterface("eth"+strconv.Itoa(i), nic.MAC, ipv4, nic.IPv6, linkLocalIPv6(nic.MAC)))
	}
	return list
}

func (g Guest) newInterface(name, mac string, prefixes ...string) guestInterface {
	device := guestInterface{Name: name, MAC: strings.ToLower(mac)}
	for _, text := range prefixes {
		prefix, err := netip.ParsePrefix(text)
		if err != nil {
			continue
		}
		address := guestAddress{Address: prefix.Addr().String(), Prefix: prefix.Bits()}
		switch is4 := prefix.Addr().Is4(); {
		case g.Kind == model.KindLXC && is4:
			address.Type, device.Inet, device.OldMAC = "inet", text, device.MAC
		case g.Kind == model.KindLXC:
			address.Type, device.Inet6, device.OldMAC = "inet6", text, device.MAC
		case is4:
			address.Type = "ipv4"
		default:
			address.Type = "ipv6"
		}
		device.Addresses = append(device.Addresses, address)
	}
	return device
}

func linkLocalIPv6(mac string) string {
	b, err := net.ParseMAC(mac)
	if err != nil {
		return ""
	}
	return netip.AddrFrom16([16]byte{0xfe, 0x80, 8: b[0] ^ 2, b[1], b[2], 0xff, 0xfe, b[3], b[4], b[5]}).String() + "/64"
}
