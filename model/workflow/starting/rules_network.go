package starting

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"pvefleet/model"
	"pvefleet/model/check"
)

const (
	virtualAddressKey = "virtual-address"
	// exampleAddress is the default if no guest shows the bridge's subnet.
	exampleAddress = "10.0.0.50/24"
	// Routers and hosts tend to have a subnet's first addresses, and the cluster does not list them.
	firstSuggestedHost = 50
)

func isKubernetes(d *draft) bool { return d.Blueprint.Starter == Kubernetes }

var networkRules = []rule{
	{
		Topic: Topic{
			virtualAddressKey, "Virtual address",
			"the `ADDRESS/PREFIX` that the Kubernetes control planes share; the nodes take the free ones after it", SettingsStep,
		},
		when:    forKubernetes,
		suggest: suggestVirtualAddress,
		accept:  acceptVirtualAddress,
	},
	{
		Topic: Topic{
			"gateway", "Gateway",
			"the Kubernetes nodes' IPv4 gateway `ADDRESS`; by default that of other guests in the subnet, or its first address", SettingsStep,
		},
		when: withNetwork,
		suggest: func(d *draft) string {
			if subnet, gateway := d.usualNetwork(); subnet == d.network.Masked() {
				return gateway
			}
			return d.network.Masked().Addr().Next().String()
		},
		accept: func(d *draft, answer string) error {
			d.gateway = answer
			if answer == d.network.Addr().String() {
				return fmt.Errorf("%s is the virtual address: use another gateway, or another virtual address", answer)
			}
			return checkGateway(answer, d.network)
		},
	},
	{
		Topic: Topic{
			"ipv6", "First IPv6 address", "the first Kubernetes node's IPv6 `ADDRESS/PREFIX`, which makes the cluster dual-stack", SettingsStep,
		},
		when: forKubernetes,
		accept: func(d *draft, answer string) (err error) {
			if answer == "" {
				return nil
			}
			d.network6, err = parseNetwork(answer, netip.Addr.Is6, "fd00::51/64")
			return err
		},
	},
	{
		Topic: Topic{
			"ipv6-gateway", "IPv6 gateway", "the Kubernetes nodes' IPv6 gateway `ADDRESS`; by default the subnet's first address", SettingsStep,
		},
		when:    withIPv6,
		suggest: func(d *draft) string { return d.network6.Masked().Addr().Next().String() },
		accept: func(d *draft, answer string) error {
			d.gateway6 = answer
			return checkGateway(answer, d.network6)
		},
	},
	{
		Topic: Topic{"nameservers", "DNS servers", "a `LIST` of DNS servers for the guests; by default the node's", FlagOnly},
		when:  forLinux,
		accept: func(d *draft, answer string) error {
			d.Blueprint.Nameservers = splitList(answer)
			for _, server := range d.Blueprint.Nameservers {
				if _, err := netip.ParseAddr(server); err != nil {
					return fmt.Errorf("%q is not an address: write a list such as 10.0.0.1,10.0.0.2", server)
				}
			}
			return nil
		},
	},
}

func parseNetwork(text string, inFamily func(netip.Addr) bool, example string) (netip.Prefix, error) {
	network, err := netip.ParsePrefix(text)
	if err != nil || !inFamily(network.Addr()) || network.Addr() == network.Masked().Addr() {
		return netip.Prefix{}, fmt.Errorf("%q is not a host address with its prefix: write it like %s", text, example)
	}
	if err := check.Address(text); err != nil {
		return netip.Prefix{}, err
	}
	return network, nil
}

func checkGateway(text string, network netip.Prefix) error {
	gateway, err := netip.ParseAddr(text)
	linkLocal := network.Addr().Is6() && gateway.Is6() && gateway.IsLinkLocalUnicast()
	if err != nil || !network.Contains(gateway) && !linkLocal {
		return fmt.Errorf("%q is not an address in %s: write the gateway without a prefix", text, network.Masked())
	}
	return nil
}

// liveNICs returns each live guest's network devices, by the guest's name.
func (d *draft) liveNICs(yield func(string, model.NIC) bool) {
	for _, guest := range d.cluster.Guests {
		for _, nic := range d.cluster.Configs[guest.VMID].Spec(guest).NICs {
			if !yield(guest.Name, nic) {
				return
			}
		}
	}
}

// usualNetwork returns the subnet that most untagged guests on the bridge are in, and its gateway.
func (d *draft) usualNetwork() (netip.Prefix, string) {
	counts, gateways := map[netip.Prefix]int{}, map[netip.Prefix]string{}
	for _, nic := range d.liveNICs {
		if address, err := netip.ParsePrefix(nic.IPv4); err == nil && nic.Bridge == d.Blueprint.Bridge && nic.VLAN == 0 && nic.Gateway != "" {
			counts[address.Masked()]++
			gateways[address.Masked()] = nic.Gateway
		}
	}
	if len(counts) == 0 {
		return netip.Prefix{}, ""
	}
	subnet := slices.MaxFunc(slices.Collect(maps.Keys(counts)), func(a, b netip.Prefix) int {
		return cmp.Or(cmp.Compare(counts[a], counts[b]), b.Compare(a))
	})
	return subnet, gateways[subnet]
}

func suggestVirtualAddress(d *draft) string {
	subnet, _ := d.usualNetwork()
	if !subnet.IsValid() {
		return exampleAddress
	}
	before := subnet.Addr()
	for i := 1; i < firstSuggestedHost && subnet.Contains(before.Next()); i++ {
		before = before.Next()
	}
	address, err := check.NewAllocator(check.Fleet{}, nil, d.Survey).Address(netip.PrefixFrom(before, subnet.Bits()).String())
	if err != nil {
		return exampleAddress
	}
	return address
}

func acceptVirtualAddress(d *draft, answer string) (err error) {
	if d.network, err = parseNetwork(answer, netip.Addr.Is4, exampleAddress); err != nil {
		return err
	}
	d.Blueprint.VirtualAddress = d.network.Addr()
	for name, nic := range d.liveNICs {
		if address, err := netip.ParsePrefix(nic.IPv4); err == nil && address.Addr() == d.network.Addr() {
			return fmt.Errorf("%s has the address %s: choose a free one", name, address.Addr())
		}
	}
	return nil
}
