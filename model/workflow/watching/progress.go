package watching

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"pvefleet/model"
)

// Target is a guest to wait for.
type Target struct {
	// VMID is 0 for a guest that is still to be created, of which only the name is known.
	VMID int
	Name string
	// Declared is the guest as declared in the files or the plan, if any.
	Declared *model.Spec
}

// Progress is how far one target has come.
type Progress struct {
	Target
	// Guest has no VMID until the cluster lists the guest.
	Guest   model.LiveGuest
	Address model.Address
	// Done is set once the guest has its address, or is known never to report one.
	Done bool
	// Differs is set when the address is not the declared one.
	Differs bool
}

// Ready reports whether the guest has a usable address.
func (p Progress) Ready() bool { return p.Address.IP != "" }

// Label returns the guest's name, or its VMID while it has none.
func (p Progress) Label() string { return cmp.Or(p.Name, "guest "+strconv.Itoa(p.VMID)) }

// Why returns the reason that the guest has no address, or "" if it has one.
func (p Progress) Why() string {
	if !p.Done && p.Guest.VMID == 0 {
		return "the cluster does not list it: " + whyUnlisted
	}
	return p.Address.Why()
}

// Stage returns how far the guest has come, in a few words.
func (p Progress) Stage() string {
	if p.Address.State == model.AddressLinkLocal || p.Address.Provisional {
		return "only " + cmp.Or(p.Address.IP, p.Address.Detail) + " so far"
	}
	return p.Address.String()
}

// NeverReporting returns an error that names the guests that will never report an address, or nil.
func NeverReporting(progress []Progress) error {
	var errs []error
	for _, p := range progress {
		if p.Done && !p.Ready() {
			errs = append(errs, fmt.Errorf("%s will not report an address: %s", p.Label(), p.Why()))
		}
	}
	return errors.Join(errs...)
}
