package check

import (
	"net/netip"
	"strings"
)

// Reserved lists the addresses that no guest may use, such as a cluster's virtual IP.
type Reserved []Reservation

// Reservation is a range of addresses, with the name of what reserves it.
type Reservation struct {
	First, Last netip.Addr
	By          string
}

// parseReservation parses an address, a subnet or a range "first-last". A host address with a prefix length, such as
// 10.0.0.5/24, reserves only that address.
func parseReservation(by, text string) (Reservation, bool) {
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

// Holds reports whether an address is reserved, and by what.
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
