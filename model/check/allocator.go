package check

import (
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/capacity"
)

// Allocator picks names, VMIDs, addresses and nodes that are free in the files, the state and the cluster. It never
// returns a name, VMID or address twice.
type Allocator struct {
	*views
	names     map[string]bool
	vmids     map[int]bool
	addresses map[netip.Addr]bool
	// room is built on first use.
	room *capacity.Cluster
}

// NewAllocator records what is in use. Pass nil for a state or survey that is not available.
func NewAllocator(fleet Fleet, state *model.State, survey *model.Survey) *Allocator {
	a := &Allocator{views: newViews(fleet, state, survey), names: map[string]bool{}, vmids: map[int]bool{}, addresses: map[netip.Addr]bool{}}
	for _, guest := range fleet.Guests {
		a.Take(guest.Spec)
		a.names[strings.ToLower(guest.Key)] = true
		for path, value := range guest.Attributes {
			if strings.Contains(path, "dns") || path == "nameserver" {
				a.takeAddresses(strings.Fields(value.Text)...)
			}
		}
	}
	for _, recorded := range a.recordedAt {
		a.Take(recorded.Spec)
	}
	if survey == nil {
		return a
	}
	for _, live := range survey.Guests {
		a.Take(survey.Configs[live.VMID].Spec(live))
		a.takeAddresses(survey.Addresses[live.VMID].IP)
	}
	for id, taken := range survey.TakenVMIDs {
		a.vmids[id] = a.vmids[id] || taken
	}
	return a
}

// Take marks a guest's name, VMID and addresses as used.
func (a *Allocator) Take(spec model.Spec) {
	a.names[strings.ToLower(spec.Name)] = true
	a.vmids[spec.VMID], a.vmids[spec.CloneOf] = true, true
	for _, nic := range spec.NICs {
		a.takeAddresses(nic.IPv4, nic.IPv6, nic.Gateway, nic.Gateway6)
	}
}

func (a *Allocator) takeAddresses(settings ...string) {
	for _, setting := range settings {
		if ip, ok := staticIP(setting); ok {
			a.addresses[ip] = true
		}
	}
}

// numbered finds the last number that ends a word of a name's first label, so not the 8 of k8s.
var numbered = regexp.MustCompile(`^((?:[^.]*[^.\d])?)(\d{1,9})((?:[-_.].*)?)$`)

// splitName returns the parts around a name's number. A name without a number counts as number 1.
func splitName(name string) (stem, digits, rest string) {
	if match := numbered.FindStringSubmatch(name); match != nil {
		return match[1], match[2], match[3]
	}
	host, _, _ := strings.Cut(name, ".")
	return host + "-", "1", name[len(host):]
}

// NextName returns the next free name in the pattern of another: web-03 after web-01 and web-02.
func (a *Allocator) NextName(like string) string {
	stem, digits, rest := splitName(like)
	number, _ := strconv.Atoi(digits)
	for {
		number++
		name := fmt.Sprintf("%s%0*d%s", stem, len(digits), number, rest)
		if !a.names[strings.ToLower(name)] {
			a.names[strings.ToLower(name)] = true
			return name
		}
	}
}

// Names returns first itself, and then the free names that continue its pattern.
func (a *Allocator) Names(first string, count int) []string {
	a.names[strings.ToLower(first)] = true
	names := []string{first}
	for len(names) < count {
		names = append(names, a.NextName(names[len(names)-1]))
	}
	return names
}

// VMID returns the first free VMID above after, starting from 100 if after is out of range.
func (a *Allocator) VMID(after int) int {
	for id := after + 1; ; id++ {
		if id < minVMID || id > maxVMID {
			id = minVMID
		}
		if !a.vmids[id] {
			a.vmids[id] = true
			return id
		}
	}
}

// Address returns the next free address in the subnet of like, in the same notation. A setting that is not an address,
// such as dhcp, is returned unchanged.
func (a *Allocator) Address(like string) (string, error) {
	start, static := staticIP(like)
	if !static {
		return like, nil
	}
	subnet, err := netip.ParsePrefix(like)
	if err != nil || subnet.IsSingleIP() {
		// Without a prefix length, only the last byte varies.
		subnet = netip.PrefixFrom(start, start.BitLen()-8)
	}
	a.addresses[start] = true
	for _, from := range []netip.Addr{start, subnet.Masked().Addr()} {
		for ip := from; subnet.Contains(ip); ip = ip.Next() {
			if run, reserved := a.Reserved.find(ip); reserved {
				ip = run.Last
			} else if isHost(subnet, ip) && !a.addresses[ip] {
				a.addresses[ip] = true
				return ip.String() + like[len(strings.Split(like, "/")[0]):], nil
			}
		}
	}
	return "", model.Errorf(model.ErrRefused, "%s has no free address left: put the new guest in another subnet", subnet.Masked())
}

// Room returns the memory that a node will have free after an apply. It reports false if the cluster returned no data.
func (a *Allocator) Room(name string) (model.Size, bool) {
	free, known := a.cluster().Free(name)
	return max(free, 0), known
}

// Node picks the node for one more guest like this one. It reports false when none has room.
func (a *Allocator) Node(like model.Spec) (string, bool) {
	node := a.cluster().Add(capacity.Guest{Spec: like})[0]
	return node, node != ""
}

func (a *Allocator) cluster() *capacity.Cluster {
	if a.room == nil {
		views := model.Views{Declared: a.Guests, AllDeclared: true, State: a.state}
		if a.survey != nil {
			views.Snapshot = &a.survey.Snapshot
		}
		a.room = capacity.Of(a.survey, model.Join(views))
	}
	return a.room
}
