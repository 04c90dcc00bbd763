package adding

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/edit"
	"pvefleet/model/internal/provider"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/input"
	"pvefleet/model/workflow/editing/internal/iptext"
	"pvefleet/model/workflow/editing/internal/lookup"
	"pvefleet/model/workflow/editing/internal/solve"
)

const (
	// codeCopyDiffers reports what a copy got instead of the original's value, and codeCopyShares what it still shares.
	codeCopyDiffers = "copy-differs"
	codeCopyShares  = "copy-shares"
)

// original is the guest that is copied, with the volumes, MACs and devices that it and other guests use.
type original struct {
	model.Guest
	// files is the root before the copy.
	files *draft.Draft
	// holders counts the guests that have each thing, by its ID in lower case.
	holders map[string]int
	// adopting is set when the new guest already exists, so no value may be invented for it.
	adopting bool
}

func originalOf(d *draft.Draft, like model.Guest, request Request) original {
	from := original{Guest: like, files: d.Base.NewDraft(), holders: map[string]int{}, adopting: request.vmid != 0}
	for _, guest := range from.files.Root.Guests() {
		var ids []string
		for _, claim := range lookup.ClaimsOf(guest) {
			if id := strings.ToLower(claim.ID); !slices.Contains(ids, id) {
				ids = append(ids, id)
				from.holders[id]++
			}
		}
	}
	return from
}

// exclusive returns what a copy must not share, in reverse order, so that removing a block does not shift those still to come.
// If several guests already share something that can be shared, that is assumed to be intended.
func (o original) exclusive() []provider.Claim {
	claims := slices.DeleteFunc(lookup.ClaimsOf(o.Guest), func(claim provider.Claim) bool {
		if claim.ID == "" {
			return len(o.files.Root.References(o.Address, claim.Path)) == 0
		}
		return claim.Shareable && o.holders[strings.ToLower(claim.ID)] > 1
	})
	slices.Reverse(claims)
	return claims
}

// sharedWith returns a copy's claim on the same thing. Two unknown values are the same if they come from the same resource.
func (o original) sharedWith(d *draft.Draft, copied model.Guest, claim provider.Claim) (provider.Claim, bool) {
	for _, own := range slices.Backward(lookup.ClaimsOf(copied)) {
		elsewhere := claim.What == provider.OwnDevice && copied.Node != o.Node
		if own.What == claim.What && own.ID == claim.ID && !elsewhere &&
			(claim.ID != "" || slices.Equal(d.Root.References(copied.Address, own.Path), o.files.Root.References(o.Address, claim.Path))) {
			return own, true
		}
	}
	return provider.Claim{}, false
}

// separate removes from the new guests what belongs to the original alone. With attached set, it drops disks and devices.
// Otherwise it gives the copies their own volumes, MACs, UUIDs and serial numbers.
func separate(d *draft.Draft, from original, attached bool, asked []input.Assignment) (*draft.Draft, error) {
	for _, claim := range from.exclusive() {
		value := from.Attributes.Text(claim.Path)
		isAsked := slices.ContainsFunc(asked, func(a input.Assignment) bool { return strings.TrimSpace(a.Text) == value })
		if claim.Attached != attached || attached && isAsked {
			continue
		}
		fresh := map[string]string{}
		pathOf := func(model.Guest) string { return claim.Path }
		next, err := solve.Copies(d, draft.Addresses(d.Added()), pathOf, func(d *draft.Draft, guest model.Guest) (solve.Edit, error) {
			own, shares := from.sharedWith(d, guest, claim)
			switch {
			case !shares:
				return solve.Edit{}, nil
			case attached:
				return detachEdit(d, guest, own, from)
			}
			fresh[guest.Address] = cmp.Or(fresh[guest.Address], from.freshValue(guest, own))
			return renewEdit(d, guest, own, fresh[guest.Address], from)
		})
		if err != nil {
			return nil, err
		}
		d = next
	}
	return d, nil
}

// freshValue returns the copy's replacement for the original's value, or "" to let Proxmox choose.
func (o original) freshValue(copied model.Guest, claim provider.Claim) string {
	text := copied.Attributes.Text(claim.Path)
	switch {
	case claim.What == provider.OwnVolume:
		return claim.Datastore
	case o.adopting || text == "" || claim.What == provider.OwnMAC:
		return ""
	case claim.What == provider.OwnUUID:
		// Derived, so that the diff that is shown is the one that is saved.
		return uuid.NewSHA1(uuid.NameSpaceOID, []byte(text+copied.Address+copied.Name)).String()
	}
	serial := strings.NewReplacer(cmp.Or(o.Name, "\x00"), copied.Name, "="+strconv.Itoa(o.VMID), "="+strconv.Itoa(copied.VMID)).Replace(text)
	if len(text) <= maxSerial && len(serial) > maxSerial {
		serial = text
	}
	for o.holders[strings.ToLower(serial)] > 0 {
		serial = nextSerial(serial)
	}
	o.holders[strings.ToLower(serial)]++
	return serial
}

// maxSerial is the maximum length of a disk's serial number.
const maxSerial = 20

var serialParts = regexp.MustCompile(`(?s)^(0x[\da-fA-F]{8})([\da-fA-F]{8})$|^(.*?)(\d{0,9})$`)

// nextSerial increments the number at the end of a serial or a WWN. A serial with no number counts as the first.
func nextSerial(text string) string {
	parts := serialParts.FindStringSubmatch(text)
	if low, err := strconv.ParseUint(parts[2], 16, 32); err == nil {
		return fmt.Sprintf("%s%08x", parts[1], uint32(low+1))
	}
	number, _ := strconv.Atoi(cmp.Or(parts[4], "1"))
	stem, digits := parts[3], fmt.Sprintf("%0*d", len(parts[4]), number+1)
	if len(text) <= maxSerial {
		stem = stem[:min(len(stem), maxSerial-len(digits))]
	}
	return stem + digits
}

// renewEdit gives an attribute a fresh value, or unsets it.
func renewEdit(d *draft.Draft, guest model.Guest, claim provider.Claim, fresh string, from original) (change solve.Edit, err error) {
	if fresh != "" {
		change, err = solve.ScalarEdit(d, guest, claim.Path, edit.String(fresh), false)
	} else if change, err = solve.ClearEdit(d, guest, claim.Path, false); err == nil {
		change.Attempts = append(solve.Deletions(d, guest, claim.Path, true), change.Attempts...)
		change.Verify = func(after *draft.Draft) bool {
			edited, kept := after.Guest(guest.Address)
			return kept && len(edited.Attributes) >= len(guest.Attributes)-1 && edited.Attributes.Text(claim.Path) == "" &&
				!edited.Attributes.Unknown(claim.Path) && !after.Breaks(d)
		}
	}
	if claim.What == provider.OwnVolume {
		change.Notes = append(change.Notes, model.Finding{
			Code: codeCopyDiffers, Severity: model.Note,
			Message: fmt.Sprintf("a copy gets a new volume, without the data of %s, which stays with %s",
				describeClaim(claim), from.Label()),
		})
	}
	return change, err
}

// detachEdit removes one disk or device from a guest, and nothing else.
func detachEdit(d *draft.Draft, guest model.Guest, claim provider.Claim, from original) (solve.Edit, error) {
	list := attrpath.Parent(claim.Device)
	outside := func(g model.Guest) (count int) {
		for path := range g.Attributes {
			if !attrpath.Within(path, list) {
				count++
			}
		}
		return count
	}
	return solve.Edit{
		Attempts: slices.Concat(solve.Deletions(d, guest, claim.Path, false), solve.SwitchOffs(d, guest, list)),
		Failure:  model.ErrRefused,
		Verify: func(after *draft.Draft) bool {
			edited, kept := after.Guest(guest.Address)
			_, shares := from.sharedWith(after, edited, claim)
			return kept && !shares && outside(edited) >= outside(guest) && !edited.Attributes.Unknown(list) &&
				len(edited.Attributes.Elements(list)) == len(guest.Attributes.Elements(list))-1 && !after.Breaks(d)
		},
		Notes: []model.Finding{{
			Code: codeCopyDiffers, Severity: model.Note, Path: claim.Path,
			Message: fmt.Sprintf("%s stays with %s, and is left out of a copy", describeClaim(claim), from.Label()),
		}},
	}, nil
}

func describeClaim(claim provider.Claim) string {
	if claim.ID == "" {
		return fmt.Sprintf("the %s in %s", claim.What, claim.Path)
	}
	return fmt.Sprintf("the %s %s", claim.What, claim.ID)
}

// noteShared warns about what the new guests still share with their original because they have no field of their own for it.
func noteShared(d *draft.Draft, from original, asked []input.Assignment) {
	copied := d.Added()[0]
	warn := func(path, what string) {
		isAsked := slices.ContainsFunc(asked, func(a input.Assignment) bool { return a.Text != "" && a.Text == copied.Attributes.Text(path) })
		if origins := d.Base.Root.Origins(from.Address, path); !isAsked && len(origins) > 0 {
			d.AddNotes(model.Finding{
				Code: codeCopyShares, Severity: model.Warning, Address: copied.Address, Path: path,
				Message: fmt.Sprintf("%s has no field of its own for %s, so it shares it with %s",
					copied.Label(), what, from.Label()),
				Fix: fmt.Sprintf("Make %s differ for each guest, at %s.", attrpath.Pattern(path), origins[0].Location),
			})
		}
	}
	if copied.VMID > 0 && copied.VMID == from.VMID {
		warn(copied.FactPath(model.FactVMID), "its VMID")
	}
	for _, path := range provider.For(copied.Type).AddressPaths(copied.Attributes) {
		setting := solve.AddressSetting(d, copied, path)
		if len(iptext.Static(setting)) > 0 && setting == solve.AddressSetting(from.files, from.Guest, path) {
			warn(path, "its address")
		} else if setting == "" && hasSameSources(d, copied, from, path) {
			d.AddNotes(model.Finding{
				Code: "copy-address-unknown", Severity: model.Warning, Address: copied.Address, Path: path,
				Message: fmt.Sprintf("the files do not show the address of %s, and it is read from the same place as that of %s",
					copied.Label(), from.Label()),
				Fix: "Unless that is dhcp, give the copy its own, as in ip=10.0.0.12/24.",
			})
		}
	}
	for _, claim := range from.exclusive() {
		if own, shares := from.sharedWith(d, copied, claim); shares {
			warn(own.Path, describeClaim(own))
		}
	}
	ownName := regexp.MustCompile(`(^|[^[:alnum:]])` + regexp.QuoteMeta(from.Label()) + `([^[:alnum:]]|$)`)
	for _, path := range provider.For(from.Type).OpaqueClaims(from.Attributes, ownName) {
		if copied.Attributes[path] == from.Attributes[path] {
			d.AddNotes(model.Finding{
				Code: "copy-keeps", Severity: model.Warning, Address: copied.Address, Path: path,
				Message: fmt.Sprintf("%s has the same %s as %s, which seems to be meant for that guest alone",
					copied.Label(), attrpath.Last(path), from.Label()),
				Fix: "Give the copy a value of its own, or unset it.",
			})
		}
	}
}
