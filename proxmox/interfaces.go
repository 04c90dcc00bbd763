package proxmox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	pve "github.com/luthermonson/go-proxmox"

	"pvefleet/model"
	"pvefleet/model/lists"
)

// Proxmox gives an agent 3 s for a ping and 5 s for the command.
const agentTimeout = 10 * time.Second

// getFromAgent is get within the node's limit on agent queries, and with the agent's timeout.
func (c *Client) getFromAgent(ctx context.Context, guest model.LiveGuest, path string, reply any) error {
	return c.limits.askAgent(ctx, guest, func() error {
		ctx, cancel := context.WithTimeout(ctx, agentTimeout)
		defer cancel()
		return c.get(ctx, path, reply)
	})
}

// commandRefused matches a running agent that will never list interfaces: the command is blocked, or the agent is too old.
var commandRefused = regexp.MustCompile(`CommandDisabled|CommandNotFound|Unsupported|` +
	`has been disabled|has not been found|not currently supported`)

// Address returns the address that a user would connect to. config may be nil. A problem with
// this guest is reported in the address's state; an error means that the cluster request failed.
func (c *Client) Address(ctx context.Context, guest model.LiveGuest, config model.GuestConfig) (model.Address, error) {
	_, address, err := c.Interfaces(ctx, guest, config)
	return address, err
}

// Interfaces is Address with every interface that the guest reports.
func (c *Client) Interfaces(
	ctx context.Context, guest model.LiveGuest, config model.GuestConfig,
) ([]model.Interface, model.Address, error) {
	if address, evident := model.EvidentAddress(guest, config); evident {
		return nil, address, nil
	}
	path := guestPath(guest) + "/agent/network-get-interfaces"
	if guest.Kind == model.KindLXC {
		path = guestPath(guest) + "/interfaces"
	}
	var reply json.RawMessage
	err := c.getFromAgent(ctx, guest, path, &reply)
	var interfaces []model.Interface
	address := model.Address{State: model.AddressNotAsked}
	if err == nil {
		interfaces, address = c.readInterfaces(reply, guest, config)
	} else if explained, ok := addressForError(err); ok && ctx.Err() == nil {
		address = explained
	} else {
		return nil, address, c.explain(ctx, "the address of "+nameOf(guest), err)
	}
	c.limits.setSilent(guest.VMID, address.State == model.AddressAgentSilent)
	return interfaces, address, nil
}

// addressForError maps a guest-specific failure to an address state. Proxmox reports every agent problem as a 500.
func addressForError(err error) (model.Address, bool) {
	refusal, refused := pve.AsAPIError(err)
	if !refused {
		silent := model.Address{State: model.AddressAgentSilent, Detail: "no answer in " + agentTimeout.String()}
		return silent, errors.Is(err, context.DeadlineExceeded)
	}
	switch status, reason := refusal.StatusCode, reasonOf(refusal); {
	case status == http.StatusForbidden:
		return model.Address{State: model.AddressNoPermission, Detail: reason}, true
	case status >= firstRelayStatus:
		return model.Address{State: model.AddressNodeOffline, Detail: reason}, true
	case status == http.StatusNotImplemented:
		return model.Address{State: model.AddressAgentOff, Detail: "this version of Proxmox VE cannot list a container's addresses"}, true
	case status != http.StatusInternalServerError:
		return model.Address{}, false
	case strings.Contains(reason, "No QEMU guest agent configured"):
		return model.Address{State: model.AddressAgentOff}, true
	case commandRefused.MatchString(reason):
		return model.Address{State: model.AddressAgentOff, Detail: reason}, true
	case strings.Contains(reason, "guest agent is not running"):
		return model.Address{State: model.AddressAgentSilent}, true
	case strings.Contains(reason, "not running"):
		return model.Address{State: model.AddressStopped}, true
	case pve.IsNotFound(err):
		return model.Address{State: model.AddressNotAsked, Detail: "it has left that node"}, true
	default:
		return model.Address{State: model.AddressAgentSilent, Detail: reason}, true
	}
}

// reportedInterface covers the agent's form and both forms for containers.
type reportedInterface struct {
	Name            text `json:"name"`
	HardwareAddress text `json:"hardware-address"`
	Addresses       []struct {
		IP     text   `json:"ip-address"`
		Prefix number `json:"prefix"`
	} `json:"ip-addresses"`
	HWAddr text `json:"hwaddr"`
	Inet   text `json:"inet"`
	Inet6  text `json:"inet6"`
}

// readInterfaces ignores decoding errors: the guest controls this response, so it uses whatever can be decoded.
func (c *Client) readInterfaces(reply json.RawMessage, guest model.LiveGuest, config model.GuestConfig) ([]model.Interface, model.Address) {
	if guest.Kind == model.KindVM {
		var agent struct{ Result json.RawMessage }
		_ = json.Unmarshal(reply, &agent)
		reply = agent.Result
	}
	var reported []reportedInterface
	_ = json.Unmarshal(reply, &reported)
	if reported == nil {
		return nil, addressForReply(reply, guest.Kind)
	}
	interfaces := lists.Map(reported, reportedInterface.parse)
	return interfaces, model.ChooseAddress(interfaces, config.Spec(guest).NICs, *c.floating.Load())
}

func addressForReply(reply json.RawMessage, kind model.Kind) model.Address {
	if kind == model.KindLXC {
		return model.Address{State: model.AddressStopped}
	}
	var refusal struct{ Error struct{ Class, Desc text } }
	_ = json.Unmarshal(reply, &refusal)
	if commandRefused.MatchString(string(refusal.Error.Class + " " + refusal.Error.Desc)) {
		return model.Address{State: model.AddressAgentOff, Detail: string(refusal.Error.Desc)}
	}
	return model.Address{State: model.AddressAgentSilent, Detail: string(refusal.Error.Desc)}
}

func (r reportedInterface) parse() model.Interface {
	parsed := model.Interface{Name: string(r.Name), MAC: string(cmp.Or(r.HardwareAddress, r.HWAddr))}
	add := func(written text, bits int) {
		host, prefix, hasPrefix := strings.Cut(strings.TrimSpace(string(written)), "/")
		ip, err := netip.ParseAddr(host)
		ip = ip.WithZone("").Unmap()
		if err != nil || slices.ContainsFunc(parsed.Addresses, func(a model.InterfaceAddress) bool { return a.IP == ip }) {
			return
		}
		if hasPrefix {
			bits, _ = strconv.Atoi(prefix)
		}
		if bits < 0 || bits > ip.BitLen() {
			bits = 0
		}
		parsed.Addresses = append(parsed.Addresses, model.InterfaceAddress{IP: ip, Bits: bits})
	}
	for _, address := range r.Addresses {
		add(address.IP, int(address.Prefix))
	}
	add(r.Inet, 0)
	add(r.Inet6, 0)
	return parsed
}
