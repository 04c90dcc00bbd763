package check

import (
	"net/netip"
	"strings"
)

// Reserved holds the addresses that no guest may have, such as a cluster's virtual address.
type Reserved []Reservation

// Reservation is a run of addresses, with the name of what reserves it.
type Reservation struct {
	First, Last netip.Addr
	By          string
}

// reserve reads an address, a subnet or a range "first-last". An address with
// a prefix length that is not its subnet's first stands for itself alone.
func reserve(by, text string) (Reservation, bool) {
	firstText, lastText, isRange := strings.Cut(text, "-")
	first, ok := staticIP(strings.TrimSpace(firstText))
	last := first
	if isRange {
		last, _ = staticIP(strings.TrimSpace(lastText))
	} else if subnet, err := netip.ParsePrefix(strings.TrimSpace(text)); err == nil && subnet == subnet.Masked() {
		last = lastOf(subnet)
	}
	return Reservation{First: first, Last: last, By: by}, ok && first.BitLen() == last.BitLen()
}

// Holds returns what reserves an address.
func (r Reserved) Holds(ip netip.Addr) (by string, reserved bool) {
	run, reserved := r.find(ip)
	return run.By, reserved
}

func (r Reserved) find(ip netip.Addr) (Reservation, bool) {
	for _, run := range r {
		if run.First.Compare(ip) <= 0 && ip.Compare(run.Last) <= 0 {
			return run, true
		}
	}
	return Reservation{}, false
}

func lastOf(subnet netip.Prefix) netip.Addr {
	bytes := subnet.Addr().AsSlice()
	for bit := subnet.Bits(); bit < len(bytes)*8; bit++ {
		bytes[bit/8] |= 0x80 >> (bit % 8)
	}
	last, _ := netip.AddrFromSlice(bytes)
	return last
}
