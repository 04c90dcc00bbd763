package check

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/roots"
)

// TakeSiblings marks the VMIDs and addresses that other roots on the cluster declare. Their names stay free.
func (a *Allocator) TakeSiblings(siblings roots.Siblings) {
	for _, sibling := range siblings {
		for _, guest := range sibling.Guests {
			guest.Name = ""
			a.Take(guest.Spec)
		}
		if sibling.Root == nil {
			continue
		}
		// A range that a sibling reserves may well be this root's own.
		for _, run := range ReservedIn(sibling.Root) {
			a.addresses[run.First] = a.addresses[run.First] || run.First == run.Last
		}
	}
}

// Clashes finds the VMIDs, addresses and MACs that these guests share with those of other roots on the cluster.
func Clashes(guests []model.Guest, siblings roots.Siblings) (findings []model.Finding) {
	for _, sibling := range siblings {
		theirs := newViews(Fleet{Guests: sibling.Guests}, nil, nil)
		macs := map[string]*model.Guest{}
		for i, guest := range sibling.Guests {
			for _, nic := range guest.NICs {
				macs[strings.ToLower(nic.MAC)] = &sibling.Guests[i]
			}
		}
		for i := range guests {
			c := clash{inspection{guest: &guests[i]}, sibling}
			if others := theirs.byVMID[c.guest.VMID]; len(others) > 0 {
				at := flaw{"vmid-in-other-root", blockerIf(sibling.Certain), c.guest.FactPath(model.FactVMID), "", freeVMIDFix}
				c.with(others[0], at, "VMID", strconv.Itoa(c.guest.VMID))
			}
			for _, nic := range c.guest.NICs {
				for _, ip := range staticIPs(nic) {
					c.address(nic, ip, theirs.byIP[ip])
				}
				if other := macs[strings.ToLower(nic.MAC)]; nic.MAC != "" && other != nil {
					severity := blockerIf(c.bothRunOn(nic, other, nicWith(other, nic.MAC)))
					at := flaw{"mac-in-other-root", severity, "", "", "Give it another one, or leave it to Proxmox."}
					c.with(other, at, "the MAC", nic.MAC)
				}
			}
			findings = append(findings, c.findings...)
		}
	}
	return findings
}

// clash gathers what one guest shares with one sibling.
type clash struct {
	inspection
	sibling roots.Sibling
}

func (c *clash) address(nic model.NIC, ip netip.Addr, claims []claim) {
	if at := slices.IndexFunc(claims, func(other claim) bool { return !other.guest.Template }); at >= 0 && !c.guest.Template {
		other, setting := claims[at].guest, nic.IPv4
		if !ip.Is4() {
			setting = nic.IPv6
		}
		severity := blockerIf(c.bothRunOn(nic, other, other.NICs[claims[at].index]))
		c.with(other, flaw{"address-in-other-root", severity, c.pathOf(setting), "", freeAddressFix}, "the address", ip.String())
	}
}

func (c *clash) bothRunOn(nic model.NIC, other *model.Guest, its model.NIC) bool {
	return c.sibling.Certain && sameSegment(nic, its) && !standsBy(c.guest) && !standsBy(other)
}

func (c *clash) with(other *model.Guest, at flaw, what, value string) {
	at.value = value
	c.report(at, "%s %s is also given to %s in the root %s", what, value, label(other), c.sibling.Label())
}

// Adoption says why live guests should not be brought under this root: a sibling has them, or may have.
func Adoption(guests []model.LiveGuest, siblings roots.Siblings) (findings []model.Finding) {
	owners := siblings.Owners(guests)
	for _, live := range guests {
		if owner, owned := owners[live.VMID]; owned {
			findings = append(findings, model.Finding{
				Code: "guest-of-other-root", Severity: model.Blocker, Subject: strconv.Itoa(live.VMID),
				Message: fmt.Sprintf("%s belongs to the root %s, and either root could then destroy it", describe(live), owner.Label()),
				Fix:     "Release it in that root and apply there. Then adopt it here.",
			})
		}
	}
	for _, sibling := range siblings {
		if sibling.Root == nil && len(owners) < len(guests) {
			findings = append(findings, model.Finding{
				Code: "other-root-not-read", Severity: model.Warning, Subject: sibling.Name,
				Message: fmt.Sprintf("the root %s cannot be read, and may already declare what is adopted here", sibling.Name),
				Fix:     "Fix its files first: pvefleet check -C " + sibling.Name,
			})
		}
	}
	return findings
}
