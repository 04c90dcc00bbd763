package check

import (
	"cmp"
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
		// Only single addresses count: a sibling may reserve a range for this root.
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
			c := clash{guestCheck{guest: &guests[i]}, sibling}
			if others := theirs.byVMID[c.guest.VMID]; len(others) > 0 {
				at := problem{"vmid-in-other-root", model.BlockerIf(sibling.Certain), c.guest.FactPath(model.FactVMID), "", FreeVMIDFix}
				c.with(others[0], at, "VMID", strconv.Itoa(c.guest.VMID))
			}
			for _, nic := range c.guest.NICs {
				for _, ip := range staticIPs(nic) {
					c.address(nic, ip, theirs.byIP[ip])
				}
				if other := macs[strings.ToLower(nic.MAC)]; nic.MAC != "" && other != nil {
					severity := model.BlockerIf(c.bothRunOn(nic, other, nicWith(other, nic.MAC)))
					at := problem{"mac-in-other-root", severity, "", "", freeMACOrUUIDFix}
					c.with(other, at, "the MAC", nic.MAC)
				}
			}
			findings = append(findings, c.findings...)
		}
	}
	return findings
}

// clash collects what one guest shares with one sibling root.
type clash struct {
	guestCheck
	sibling roots.Sibling
}

func (c *clash) address(nic model.NIC, ip netip.Addr, claims []declaredNIC) {
	if at := slices.IndexFunc(claims, func(other declaredNIC) bool { return !other.guest.Template }); at >= 0 && !c.guest.Template {
		other, setting := claims[at].guest, nic.IPv4
		if !ip.Is4() {
			setting = nic.IPv6
		}
		severity := model.BlockerIf(c.bothRunOn(nic, other, other.NICs[claims[at].index]))
		c.with(other, problem{"address-in-other-root", severity, c.pathOf(setting), "", freeAddressFix}, "the address", ip.String())
	}
}

func (c *clash) bothRunOn(nic model.NIC, other *model.Guest, its model.NIC) bool {
	return c.sibling.Certain && sameSegment(nic, its) && !isStandby(c.guest) && !isStandby(other)
}

func (c *clash) with(other *model.Guest, at problem, what, value string) {
	at.value = value
	c.report(at, "%s %s is also used by %s in the root %s", what, value, other.Label(), c.sibling.Label())
}

// Adoption reports why this root should not adopt these guests: a sibling root manages them, or might.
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
				Message: fmt.Sprintf("the root %s cannot be read, and may already declare these guests", sibling.Name),
				Fix:     "Fix its files first: pvefleet check -C " + sibling.Name,
			})
		}
	}
	return findings
}

// DoubtfulAdoption warns about guests that a root with another endpoint declares. It may reach the same cluster.
func DoubtfulAdoption(guests []model.LiveGuest, doubtful roots.Siblings) (findings []model.Finding) {
	owners := doubtful.Owners(guests)
	for _, live := range guests {
		if owner, owned := owners[live.VMID]; owned {
			findings = append(findings, model.Finding{
				Code: "guest-of-other-root", Severity: model.Warning, Subject: strconv.Itoa(live.VMID),
				Message: fmt.Sprintf("the root %s also declares %s, at %s. If that is this cluster, either root could destroy it",
					owner.Label(), describe(live), cmp.Or(roots.ClusterOf(owner.Root).Name(), "an unknown endpoint")),
				Fix: "If it is the same guest, release it in that root first.",
			})
		}
	}
	return findings
}
