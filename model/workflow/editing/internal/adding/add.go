package adding

import (
	"cmp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/check"
	"pvefleet/model/config"
	"pvefleet/model/tfaddr"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/lookup"
	"pvefleet/model/workflow/editing/internal/solve"
	"pvefleet/model/workflow/editing/internal/wording"
	"pvefleet/model/workflow/editing/internal/writing"
)

// MaxNewGuests keeps a typo from adding thousands of guests.
const MaxNewGuests = 500

// Add returns a draft with the new guests, and the required fields that have no value yet.
func Add(base draft.Base, request Request) (d *draft.Draft, missing []string, err error) {
	d = base.NewDraft()
	if request.Name = strings.TrimSpace(request.Name); request.Count < 0 || request.Count > MaxNewGuests {
		return nil, nil, wording.Usagef("the number of new guests must be from 1 to %d", MaxNewGuests)
	}
	if err := checkNewName(d, request.Name); err != nil {
		return nil, nil, err
	}
	from, err := blueprintFor(d, request)
	if err != nil {
		return nil, nil, err
	}
	names := Allocator(d).Names(request.Name, max(request.Count, 1))
	if from.vmids = map[string]int{}; len(request.adopted) > 1 {
		names = nil
		for _, a := range request.adopted {
			names, from.vmids[a.Name] = append(names, a.Name), a.VMID
		}
	}
	if from.like == nil {
		return addFirst(d, *from.into, names, request)
	}
	next, err := addCopies(d, from, names, request)
	if entry, _ := d.Root.Entry(from.like.Address); lookup.IsCountOfOne(entry) && (err != nil || sharesWithOriginal(next)) {
		// A block that was written for one guest has no fields for a second guest's values.
		from.asBlock = true
		if copied, err := addCopies(d, from, names, request); err == nil {
			return copied, nil, nil
		}
	}
	return next, nil, err
}

func addCopies(d *draft.Draft, from blueprint, names []string, request Request) (*draft.Draft, error) {
	d, err := addLike(d, from, names, request.Like == "")
	if err != nil {
		return nil, err
	}
	if d, err = customise(d, request, from.like); err == nil {
		noteOverrides(d, *from.like)
	}
	return d, err
}

// noteOverrides warns about what override files set in the original's block. They go by its label, so they do not reach a copy.
func noteOverrides(d *draft.Draft, like model.Guest) {
	copied := d.Added()[0]
	entry, err := d.Base.Root.Entry(like.Address)
	if err != nil || tfaddr.Block(copied.Address) == tfaddr.Block(like.Address) {
		return
	}
	var left []string
	for _, override := range entry.Overrides {
		for _, setting := range override.Children {
			left = append(left, cmp.Or(strings.Join(setting.Labels, " "), setting.Key)+" ("+setting.String()+")")
		}
	}
	if len(left) > 0 {
		d.AddNotes(model.Finding{
			Code: "copy-not-overridden", Severity: model.Warning, Address: copied.Address,
			Message: copied.Label() + " does not get what an override file sets for " + like.Label() + ": " + wording.List(left),
			Fix:     "Set what it needs in its own block, or add an override for it.",
		})
	}
}

func sharesWithOriginal(d *draft.Draft) bool {
	return slices.ContainsFunc(d.Notes, func(f model.Finding) bool { return f.Code == codeCopyShares || f.Code == codeProvisionerTarget })
}

func checkNewName(d *draft.Draft, name string) error {
	if name == "" {
		return wording.Usagef("give the new guest a name")
	}
	for _, guest := range d.Root.Guests() {
		if strings.EqualFold(guest.Name, name) || strings.EqualFold(guest.Key, name) && len(d.Root.Origins(guest.Address, "count")) == 0 {
			return model.Errorf(model.ErrRefused, "%s is already declared, at %s: choose another name, such as %s",
				name, guest.Location, Allocator(d).NextName(name))
		}
	}
	return nil
}

// addLike raises the count that the original comes from, if that produces the names. Otherwise it copies the entry.
func addLike(d *draft.Draft, from blueprint, names []string, withDefaults bool) (*draft.Draft, error) {
	like := *from.like
	entry, err := d.Entry(like)
	if err != nil {
		return nil, err
	}
	if entry = lookup.WithSiblings(d, like, entry); from.asBlock {
		return copyEntry(d, from, entry, names, withDefaults)
	}
	if entry.Group {
		grown := grow(d, like, entry, names)
		if grown != nil && slices.ContainsFunc(grown.Added(), func(g model.Guest) bool { return g.Name == names[0] || g.Key == names[0] }) {
			return grown, nil
		}
		if grown != nil && !lookup.IsNamedInEntry(d, like, entry) {
			return nil, computedName(like, entry, grown.Added()[0])
		}
	}
	if entry.Shape == config.Counted && !entry.Positional {
		return nil, model.Errorf(model.ErrRefused, "%s has no entry that can be copied: add the guest by hand, to what the for_each at %s reads",
			like.Label(), entry.Node.Location)
	}
	next, err := copyThatLoads(d, from, entry, names, withDefaults)
	if err != nil {
		return nil, err
	}
	if len(next.Added()) == 0 {
		return nil, declaresNothing(next, entry.Node)
	}
	first := next.Added()[0]
	otherName := first.Name != "" && first.Name != names[0]
	if entry.Positional && !entry.Group && otherName && !lookup.IsNamedInEntry(d, like, entry) {
		return nil, computedName(like, entry, first)
	}
	if entry.Group && len(names) == 1 {
		copied := next.Added()
		if entry, err := next.Entry(copied[0]); err == nil && len(copied) > 1 {
			next = withName(cmp.Or(solve.Recount(next, copied[0], entry, 1-len(copied)), next), names[0])
		}
	}
	return next, nil
}

// copyThatLoads copies an entry in full if the configuration needs a field that its type declares as optional.
func copyThatLoads(d *draft.Draft, from blueprint, entry config.Entry, names []string, withDefaults bool) (*draft.Draft, error) {
	next, err := copyEntry(d, from, entry, names, withDefaults)
	if err == nil && withDefaults && next.Breaks(d) {
		if full, err := copyEntry(d, from, entry, names, false); err == nil && next.Breaks(full) {
			return full, nil
		}
	}
	return next, err
}

func computedName(like model.Guest, entry config.Entry, next model.Guest) error {
	return model.Errorf(model.ErrRefused, "%s is one of a counted set whose names are computed, at %s: "+
		"the next one is %s, so add it by that name", like.Label(), entry.Node.Location, next.Label())
}

// grow raises the count of a group by the new guests, or returns nil.
func grow(d *draft.Draft, like model.Guest, entry config.Entry, names []string) *draft.Draft {
	splices, err := copyCompanions(d, like, entry, names, len(entry.Guests))
	if err == nil {
		d, err = d.With(splices)
	}
	if err == nil {
		entry, err = d.Entry(like)
	}
	if err != nil {
		return nil
	}
	return solve.Recount(d, like, entry, len(names))
}

// withName fixes the name of a single new guest, when a group of one drops the number that its original has.
func withName(d *draft.Draft, name string) *draft.Draft {
	guest := d.Added()[0]
	next, err := solve.Reassign(d, map[string]string{guest.Address: name}, func(g model.Guest) string { return g.FactPath(model.FactName) })
	if err != nil || strings.Contains(guest.Name, name) {
		return d
	}
	return next
}

func declaresNothing(d *draft.Draft, near *config.Node) error {
	reason := "the configuration creates no guest from it"
	if caused := check.Caused(d.Base.Root.Findings(), d.Root.Findings()); len(caused) > 0 {
		reason = caused[0].Message
	}
	file := cmp.Or(near, &config.Node{Location: model.Location{File: writing.DefaultVarFile}}).File
	return model.Errorf(model.ErrRefused, "a new entry in %s would not declare a guest: %s", file, reason)
}
