package watching

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/guestip"
	"pvefleet/model/lists"
)

// Only these forms go into an inventory, so no value in it can be a template,
// a host pattern or a line of ssh's configuration.
var (
	plainHost      = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.-]*$`)
	plainWord      = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_+.-]*$`)
	plainAddress   = regexp.MustCompile(`^[0-9A-Fa-f.:/ -]+$`)
	notInGroupName = regexp.MustCompile(`[^a-z0-9_]`)
)

// managedGroup holds the guests that are in the root's state.
const managedGroup = "managed"

// These names are reserved in the inventory.
var takenHostNames = []string{"all", "ungrouped", "localhost", managedGroup}

// Inventory is the guests that can be connected to, as Ansible's hosts and groups.
type Inventory struct {
	Hosts []Host
	// Groups maps tag_TAG, node_NODE, kind_KIND and managed to the names of their hosts.
	Groups map[string][]string
	// Reserved is the root's reserved addresses by name, which playbooks see as reserved_addresses.
	Reserved map[string]string
	// Absent maps each group to the root's own guests that have no address, which playbooks see as absent_hosts.
	// Only an inventory of the root's own guests has it.
	Absent map[string][]string
	// Skipped has the reason for each omitted guest, except stopped ones.
	Skipped []string
}

// Host is one guest of an inventory.
type Host struct {
	Name string
	HostVars
}

// HostVars are the variables of a host.
type HostVars struct {
	IP           string     `json:"ansible_host"`
	User         string     `json:"ansible_user,omitempty"`
	VMID         int        `json:"proxmox_vmid"`
	Node         string     `json:"proxmox_node,omitempty"`
	Kind         model.Kind `json:"proxmox_kind"`
	Tags         []string   `json:"proxmox_tags"`
	DeclaredIPv4 string     `json:"declared_ipv4,omitempty"`
	DeclaredIPv6 string     `json:"declared_ipv6,omitempty"`
	// Root is set in the inventory of all roots.
	Root string `json:"terraform_root,omitempty"`
}

// Inventory lists the guests that have an address: all of them, or only the root's own.
func (c *Census) Inventory(managedOnly bool) Inventory {
	inventory := Inventory{Groups: map[string][]string{}, Absent: map[string][]string{}, Reserved: maps.Clone(c.Written.Reserved)}
	maps.DeleteFunc(inventory.Reserved, func(name, address string) bool {
		return !plainWord.MatchString(name) || !plainAddress.MatchString(address)
	})
	members := slices.DeleteFunc(slices.Clone(c.Members), func(m model.Member) bool {
		return m.Live.Template || managedOnly && !c.owns(m)
	})
	names := c.hostNames(members)
	for i, member := range members {
		config, address := c.Configs[member.VMID()], c.Addresses[member.VMID()]
		ip, _, err := Reach(member, config, address)
		host := Host{Name: names[i], HostVars: hostVars(member, config, ip)}
		if err == nil {
			inventory.Hosts = append(inventory.Hosts, host)
			host.addToGroups(inventory.Groups, c.owns(member))
			continue
		}
		if managedOnly {
			host.addToGroups(inventory.Absent, true)
		}
		if address.State != model.AddressStopped {
			inventory.Skipped = append(inventory.Skipped, err.Error())
		}
	}
	return inventory
}

// owns uses the state, or the files if the state cannot be read.
func (c *Census) owns(member model.Member) bool {
	return member.Recorded != nil || !c.StateKnown && member.Declared != nil
}

// clashing returns a test for the hosts whose name is not unique. A managed one keeps its name if it only clashes with unmanaged ones.
func clashing[T any](hosts []T, nameOf func(T) string, managed func(T) bool) func(T) bool {
	all, owned := map[string]int{}, map[string]int{}
	for _, host := range hosts {
		name := strings.ToLower(nameOf(host))
		if all[name]++; managed(host) {
			owned[name]++
		}
	}
	return func(host T) bool {
		name := strings.ToLower(nameOf(host))
		return all[name] > 1 && (owned[name] > 1 || !managed(host))
	}
}

// hostNames adds the VMID to a name that is not unique.
func (c *Census) hostNames(members []model.Member) []string {
	clashes := clashing(members, func(m model.Member) string { return m.Live.Name }, c.owns)
	names := make([]string, len(members))
	for i, member := range members {
		name := member.Live.Name
		// No name in Proxmox has an underscore, so a suffixed name cannot clash.
		suffix := "_" + strconv.Itoa(member.VMID())
		switch {
		case !plainHost.MatchString(name):
			name = string(member.Kind()) + suffix
		case clashes(member) || slices.Contains(takenHostNames, strings.ToLower(name)):
			name += suffix
		}
		names[i] = name
	}
	return names
}

func hostVars(member model.Member, config model.GuestConfig, ip string) HostVars {
	vars := HostVars{IP: ip, VMID: member.VMID(), Kind: member.Kind(), Tags: []string{}}
	if user := userOf(member, config); plainUser.MatchString(user) {
		vars.User = user
	}
	if plainWord.MatchString(member.Node()) {
		vars.Node = member.Node()
	}
	for _, tag := range member.Tags() {
		if plainWord.MatchString(tag) {
			vars.Tags = append(vars.Tags, tag)
		}
	}
	if nics := config.Spec(*member.Live).NICs; len(nics) > 0 {
		vars.DeclaredIPv4, vars.DeclaredIPv6 = withoutPrefix(nics[0].IPv4), withoutPrefix(nics[0].IPv6)
	}
	return vars
}

func withoutPrefix(setting string) string {
	if fixed, ok := guestip.Fixed(setting); ok {
		return fixed.Addr().String()
	}
	return ""
}

func (h Host) addToGroups(members map[string][]string, managed bool) {
	groups := []string{groupName("kind", string(h.Kind))}
	if h.Node != "" {
		groups = append(groups, groupName("node", h.Node))
	}
	for _, tag := range h.Tags {
		groups = append(groups, groupName("tag", tag))
	}
	if managed {
		groups = append(groups, managedGroup)
	}
	slices.Sort(groups)
	for _, group := range slices.Compact(groups) {
		members[group] = append(members[group], h.Name)
	}
}

// groupName returns a valid Ansible group name: the tag role-web becomes tag_role_web.
func groupName(prefix, value string) string {
	return prefix + "_" + notInGroupName.ReplaceAllString(strings.ToLower(value), "_")
}

// Host finds a host by its name in the inventory.
func (i Inventory) Host(name string) (Host, bool) {
	return lists.Find(i.Hosts, func(host Host) bool { return host.Name == name })
}
