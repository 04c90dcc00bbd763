package editing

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
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/internal/provider"
)

const (
	// codeCopyDiffers tells what a copy was given in place of its original's, and codeCopyShares what it could not be.
	codeCopyDiffers = "copy-differs"
	codeCopyShares  = "copy-shares"
)

// original is the guest that is copied, with all that is taken by it or by others.
type original struct {
	model.Guest
	// files is the root before the copy.
	files *draft
	// holders counts the guests that have each thing, by its ID in lower case.
	holders map[string]int
	// adopting is set when the new guest exists already, so that nothing may be made up for it.
	adopting bool
}

func (d *draft) originalOf(like model.Guest, request AddRequest) original {
	from := original{Guest: like, files: d.editor.newDraft(), holders: map[string]int{}, adopting: request.vmid != 0}
	for _, guest := range from.files.root.Guests() {
		var ids []string
		for _, claim := range claimsOf(guest) {
			if id := strings.ToLower(claim.ID); !slices.Contains(ids, id) {
				ids = append(ids, id)
				from.holders[id]++
			}
		}
	}
	return from
}

func claimsOf(guest model.Guest) []provider.Claim {
	return provider.For(guest.Type).Claims(guest.Attributes)
}

// exclusive returns what no copy may have too, the last first, so that taking a block out moves none that is still to come.
// What the files already give to several guests, and can be shared, is taken to be meant so.
func (o original) exclusive() []provider.Claim {
	claims := slices.DeleteFunc(claimsOf(o.Guest), func(claim provider.Claim) bool {
		if claim.ID == "" {
			return len(o.files.root.References(o.Address, claim.Path)) == 0
		}
		return claim.Shareable && o.holders[strings.ToLower(claim.ID)] > 1
	})
	slices.Reverse(claims)
	return claims
}

// sharedWith returns a copy's claim on the same thing. A value that is not known is the same if it is read from the same resource.
func (o original) sharedWith(d *draft, copied model.Guest, claim provider.Claim) (provider.Claim, bool) {
	for _, own := range slices.Backward(claimsOf(copied)) {
		elsewhere := claim.What == provider.OwnDevice && copied.Node != o.Node
		if own.What == claim.What && own.ID == claim.ID && !elsewhere &&
			(claim.ID != "" || slices.Equal(d.root.References(copied.Address, own.Path), o.files.root.References(o.Address, claim.Path))) {
			return own, true
		}
	}
	return provider.Claim{}, false
}

// separate takes from the new guests what is the original's alone. With attached set, those are the disks and devices that
// a copy does without. Otherwise they are the volumes, MACs, UUIDs and serial numbers of which it gets its own.
func (d *draft) separate(from original, attached bool, asked []Assignment) (*draft, error) {
	for _, claim := range from.exclusive() {
		isAsked := slices.ContainsFunc(asked, func(a Assignment) bool { return strings.TrimSpace(a.Text) == from.Attributes.Text(claim.Path) })
		if claim.Attached != attached || attached && isAsked {
			continue
		}
		fresh := map[string]string{}
		pathOf := func(model.Guest) string { return claim.Path }
		next, err := d.solveCopies(addresses(d.added()), pathOf, func(d *draft, guest model.Guest) (goal, error) {
			own, shares := from.sharedWith(d, guest, claim)
			switch {
			case !shares:
				return goal{}, nil
			case attached:
				return d.detachGoal(guest, own, from)
			}
			fresh[guest.Address] = cmp.Or(fresh[guest.Address], from.freshValue(guest, own))
			return d.renewGoal(guest, own, fresh[guest.Address], from)
		})
		if err != nil {
			return nil, err
		}
		d = next
	}
	return d, nil
}

// freshValue returns what a copy gets in place of the original's value, or "" to leave it to Proxmox.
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

// maxSerial is the longest serial number that a disk takes.
const maxSerial = 20

var serialParts = regexp.MustCompile(`(?s)^(0x[\da-fA-F]{8})([\da-fA-F]{8})$|^(.*?)(\d{0,9})$`)

// nextSerial counts up the number that ends a serial, or a WWN. One with no number counts as the first.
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

// renewGoal gives an attribute a fresh value, or unsets it.
func (d *draft) renewGoal(guest model.Guest, claim provider.Claim, fresh string, from original) (want goal, err error) {
	if fresh != "" {
		want, err = d.attributeGoal(guest, scalarAim(guest, claim.Path, edit.String(fresh)), false)
	} else if want, err = d.clearGoal(guest, claim.Path, false); err == nil {
		want.attempts = append(d.deletions(guest, claim.Path, true), want.attempts...)
		want.met = func(after *draft) bool {
			edited, kept := after.guest(guest.Address)
			return kept && len(edited.Attributes) >= len(guest.Attributes)-1 && edited.Attributes.Text(claim.Path) == "" &&
				!edited.Attributes.Unknown(claim.Path) && !after.breaks(d)
		}
	}
	if claim.What == provider.OwnVolume {
		want.notes = append(want.notes, model.Finding{
			Code: codeCopyDiffers, Severity: model.Note,
			Message: fmt.Sprintf("a copy gets a new volume, without the data of %s, which stays with %s", describeClaim(claim), label(from.Guest)),
		})
	}
	return want, err
}

// detachGoal takes a disk or a device out of a guest, and nothing else.
func (d *draft) detachGoal(guest model.Guest, claim provider.Claim, from original) (goal, error) {
	list := attrpath.Parent(claim.Device)
	outside := func(g model.Guest) (count int) {
		for path := range g.Attributes {
			if !attrpath.Within(path, list) {
				count++
			}
		}
		return count
	}
	return goal{
		attempts: slices.Concat(d.deletions(guest, claim.Path, false), d.switchOffs(guest, list)),
		failure:  model.ErrRefused,
		met: func(after *draft) bool {
			edited, kept := after.guest(guest.Address)
			_, shares := from.sharedWith(after, edited, claim)
			return kept && !shares && outside(edited) >= outside(guest) && !edited.Attributes.Unknown(list) &&
				len(edited.Attributes.Elements(list)) == len(guest.Attributes.Elements(list))-1 && !after.breaks(d)
		},
		notes: []model.Finding{{
			Code: codeCopyDiffers, Severity: model.Note, Path: claim.Path,
			Message: fmt.Sprintf("%s stays with %s, and is left out of a copy", describeClaim(claim), label(from.Guest)),
		}},
	}, nil
}

// deletions are the ways to delete what a guest's own entry writes for an attribute:
// the field alone, or also what holds it, the outermost first.
func (d *draft) deletions(guest model.Guest, path string, fieldOnly bool) (attempts []attempt) {
	entry, _ := d.root.Entry(guest.Address)
	for _, origin := range d.root.Origins(guest.Address, path) {
		node, err := d.Node(origin.Node)
		if _, own := ownKeys(origin); err != nil || !own || origin.Role == config.Selects || len(origin.Absent) > 0 || len(entry.Guests) > 1 {
			continue
		}
		top, _ := d.Node(entry.Node)
		var inward []attempt
		for ; node != top && node.Owner != nil && (!fieldOnly || len(inward) == 0); node = node.Owner.Parent {
			if splices, err := node.Owner.Remove(); err == nil {
				inward = slices.Insert(inward, 0, attempt{splices: splices})
			}
		}
		attempts = append(attempts, inward...)
	}
	return attempts[:min(len(attempts), maxAttempts)]
}

// switchOffs are the ways to empty the fields of a guest's entry that decide whether it has the blocks at a path.
func (d *draft) switchOffs(guest model.Guest, path string) (attempts []attempt) {
	entry, _ := d.root.Entry(guest.Address)
	for _, origin := range d.root.Origins(guest.Address, path) {
		keys, own := ownKeys(origin)
		fields := follow(nil, entry.Fields, keys)
		if !own || len(fields) == 0 || len(entry.Guests) > 1 {
			continue
		}
		where, err := d.placeIn(entry, fields)
		empties := map[edit.Type][]edit.Value{
			edit.BoolType: {edit.Bool(false)}, edit.ListType: {edit.ListOf()}, edit.StringType: {{}, edit.String("")}, edit.ObjectType: {{}},
		}
		for _, empty := range empties[where.inForce.Type] {
			if splices, putErr := where.put(empty); err == nil && putErr == nil && len(attempts) < maxAttempts {
				attempts = append(attempts, attempt{splices: splices})
			}
		}
	}
	return attempts
}

func describeClaim(claim provider.Claim) string {
	if claim.ID == "" {
		return fmt.Sprintf("the %s in %s", claim.What, claim.Path)
	}
	return fmt.Sprintf("the %s %s", claim.What, claim.ID)
}

// noteShared warns of what the new guests still share with their original, since they have no place of their own for it.
func (d *draft) noteShared(from original, asked []Assignment) {
	copied := d.added()[0]
	warn := func(path, what string) {
		isAsked := slices.ContainsFunc(asked, func(a Assignment) bool { return a.Text != "" && a.Text == copied.Attributes.Text(path) })
		if origins := d.editor.Root.Origins(from.Address, path); !isAsked && len(origins) > 0 {
			d.note(model.Finding{
				Code: codeCopyShares, Severity: model.Warning, Address: copied.Address, Path: path,
				Message: fmt.Sprintf("%s has no place of its own for %s, so it shares that with %s", label(copied), what, label(from.Guest)),
				Fix:     fmt.Sprintf("Make %s differ for each guest, at %s.", attrpath.Pattern(path), origins[0].Location),
			})
		}
	}
	if copied.VMID > 0 && copied.VMID == from.VMID {
		warn(copied.FactPath(model.FactVMID), "its VMID")
	}
	for _, path := range provider.For(copied.Type).AddressPaths(copied.Attributes) {
		setting := d.addressSetting(copied, path)
		if len(staticAddresses(setting)) > 0 && setting == from.files.addressSetting(from.Guest, path) {
			warn(path, "its address")
		} else if setting == "" && d.hasSameSources(copied, from, path) {
			d.note(model.Finding{
				Code: "copy-address-unknown", Severity: model.Warning, Address: copied.Address, Path: path,
				Message: fmt.Sprintf("the files do not show the address of %s, and it is read from the same place as that of %s",
					label(copied), label(from.Guest)),
				Fix: "Unless that is dhcp, give the copy its own, as in ip=10.0.0.12/24.",
			})
		}
	}
	for _, claim := range from.exclusive() {
		if own, shares := from.sharedWith(d, copied, claim); shares {
			warn(own.Path, describeClaim(own))
		}
	}
}
