// Package check runs the guardrails on declared guests, and picks free names, VMIDs, addresses and nodes.
package check

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	"pvefleet/model"
)

// The limits that Proxmox sets.
const (
	minVMID, maxVMID = 100, 999_999_999
	maxVLAN          = 4094
	maxHostName      = 255
	minMemoryMB      = 16
)

var (
	nameLabel = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?$`)
	validTag  = regexp.MustCompile(`^\w[\w+.-]*$`)
)

// errNoPrefix marks an address that is valid except for its missing prefix length.
var errNoPrefix = errors.New("lacks its prefix length")

// Name returns why Proxmox would reject a guest's name, or nil.
func Name(kind model.Kind, name string) error {
	if kind == model.KindLXC && len(name) > maxHostName {
		return fmt.Errorf("a container's host name has at most %d characters, not %d", maxHostName, len(name))
	}
	for label := range strings.SplitSeq(name, ".") {
		if !nameLabel.MatchString(label) {
			return fmt.Errorf("%q is not a valid name: use letters, digits and inner hyphens, joined by dots", name)
		}
	}
	return nil
}

// Tag returns why Proxmox would reject a tag, or nil.
func Tag(tag string) error {
	if !validTag.MatchString(tag) {
		return fmt.Errorf("%q is not a valid tag: use letters, digits and _, plus - + and . after the first character", tag)
	}
	return nil
}

// VLAN returns why Proxmox would reject a VLAN, or nil. Zero means untagged.
func VLAN(id int) error {
	if id < 0 || id > maxVLAN {
		return fmt.Errorf("VLAN %d is not between 1 and %d", id, maxVLAN)
	}
	return nil
}

// VMID returns why Proxmox would reject a VMID, or nil. Zero and -1 leave the choice to the provider.
func VMID(id int) error {
	if id != 0 && id != -1 && (id < minVMID || id > maxVMID) {
		return fmt.Errorf("VMID %d is not between %d and %d", id, minVMID, maxVMID)
	}
	return nil
}

// Address returns why Proxmox would reject a NIC's address setting, or nil.
func Address(text string) error {
	switch text {
	case "", "dhcp", "auto", "manual":
		return nil
	}
	if _, err := netip.ParsePrefix(text); err == nil {
		return nil
	}
	ip, err := netip.ParseAddr(text)
	if err != nil {
		return fmt.Errorf("%q must be an address with a prefix length, or dhcp", text)
	}
	usual := 24
	if ip.Is6() {
		usual = 64
	}
	return fmt.Errorf("%s %w, as in %s/%d", text, errNoPrefix, ip, usual)
}

// Gateway returns why Proxmox would reject a gateway, or nil.
func Gateway(text string) error {
	if _, err := netip.ParseAddr(text); err != nil && text != "" {
		return fmt.Errorf("gateway %q must be an address without a prefix length", text)
	}
	return nil
}

// staticIP reads the address out of a NIC's setting, with or without its prefix.
func staticIP(setting string) (netip.Addr, bool) {
	bare, _, _ := strings.Cut(setting, "/")
	ip, err := netip.ParseAddr(bare)
	return ip, err == nil
}

// isHost reports whether a host can use ip. The first and last addresses of an IPv4 subnet are not host addresses.
func isHost(subnet netip.Prefix, ip netip.Addr) bool {
	if subnet.Bits() >= ip.BitLen()-1 {
		return subnet.Contains(ip)
	}
	return subnet.Contains(ip) && ip != subnet.Masked().Addr() && (ip.Is6() || subnet.Contains(ip.Next()))
}
