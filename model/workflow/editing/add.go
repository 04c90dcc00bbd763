package editing

import (
	"cmp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/check"
	"pvefleet/model/config"
)

// maxNewGuests keeps a slip of the finger from writing a file of thousands.
const maxNewGuests = 500

// Add proposes new guests.
func (e Editor) Add(request AddRequest) (*Proposal, error) {
	d, missing, err := e.draftAdd(request)
	if err != nil {
		return nil, err
	}
	if len(missing) > 0 {
		return nil, &FieldError{Field: missing[0], Err: usage("there is no guest to copy it from, so give a value for %s, as in %s=…", nameList(missing), missing[0])}
	}
	if d, err = d.retireLeftovers(); err != nil {
		return nil, err
	}
	added := d.added()
	return d.propose(editIntent{Kind: kindAdd, Summary: "add " + nameList(labels(added)), Guests: addresses(added), Findings: d.shifts()}), nil
}

// AddForm returns the fields of the first guest that a request would add. A required one that has no value yet is empty.
func (e Editor) AddForm(request AddRequest) (Form, error) {
	request.Count, request.whole = 1, true
	d, missing, err := e.draftAdd(request)
	if err != nil {
		return Form{}, err
	}
	form, err := d.form(d.added()[0])
	for i, field := range form.Fields {
		if slices.Contains(missing, field.Path) {
			form.Fields[i].Text, form.Fields[i].Written = "", false
		}
	}
	return form, err
}

// draftAdd also returns the required fields for which it had no value.
func (e Editor) draftAdd(request AddRequest) (d *draft, missing []string, err error) {
	d = e.newDraft()
	if request.Name = strings.TrimSpace(request.Name); request.Count < 0 || request.Count > maxNewGuests {
		return nil, nil, usage("the number of new guests must be from 1 to %d", maxNewGuests)
	}
	if err := d.checkNewName(request.Name); err != nil {
		return nil, nil, err
	}
	from, err := d.patternFor(request)
	if err != nil {
		return nil, nil, err
	}
	names := d.allocator().Names(request.Name, max(request.Count, 1))
	if from.vmids = map[string]int{}; len(request.adopted) > 1 {
		names = nil
		for _, a := range request.adopted {
			names, from.vmids[a.name] = append(names, a.name), a.live.VMID
		}
	}
	if from.like == nil {
		return d.addFirst(*from.into, names, request)
	}
	next, err := d.addCopies(from, names, request)
	if entry, _ := d.root.Entry(from.like.Address); isCountOfOne(entry) && (err != nil || next.sharesWithOriginal()) {
		// A block that was written for one guest has no place for a second one's values.
		from.asBlock = true
		if copied, err := d.addCopies(from, names, request); err == nil {
			return copied, nil, nil
		}
	}
	return next, nil, err
}

func (d *draft) addCopies(from pattern, names []string, request AddRequest) (*draft, error) {
	d, err := d.addLike(from, names, request.Like == "")
	if err != nil {
		return nil, err
	}
	return d.customise(request, from.like)
}

func (d *draft) sharesWithOriginal() bool {
	return slices.ContainsFunc(d.notes, func(f model.Finding) bool { return f.Code == codeCopyShares || f.Code == codeProvisionerTarget })
}

func (d *draft) checkNewName(name string) error {
	if name == "" {
		return usage("give the new guest a name")
	}
	for _, guest := range d.root.Guests() {
		if strings.EqualFold(guest.Name, name) || strings.EqualFold(guest.Key, name) && len(d.root.Origins(guest.Address, "count")) == 0 {
			return model.Errorf(model.ErrRefused, "%s is already declared, at %s: choose another name, such as %s", name, guest.Location, d.allocator().NextName(name))
		}
	}
	return nil
}

// added returns the guests that the draft has gained. One that only shifted to another address is not
// new, and a template that is built for the others is not one of them.
func (d *draft) added() []model.Guest {
	known := map[string]int{}
	identify := func(guest model.Guest) string { return guest.Type + cmp.Or(guest.Name, guest.Address) }
	for _, guest := range d.editor.Root.Guests() {
		known[identify(guest)]++
	}
	added := slices.DeleteFunc(d.root.Guests(), func(guest model.Guest) bool {
		known[identify(guest)]--
		return known[identify(guest)] >= 0
	})
	if slices.ContainsFunc(added, func(guest model.Guest) bool { return !guest.Template }) {
		added = slices.DeleteFunc(added, func(guest model.Guest) bool { return guest.Template })
	}
	return added
}

// addLike raises the count that the model guest comes from, if that gives the names; otherwise it copies the entry.
func (d *draft) addLike(from pattern, names []string, withDefaults bool) (*draft, error) {
	like := *from.like
	entry, err := d.entry(like)
	if err != nil {
		return nil, err
	}
	if entry = d.withSiblings(like, entry); from.asBlock {
		return d.copyEntry(from, entry, names, withDefaults)
	}
	if entry.Group {
		grown := d.grow(like, entry, names)
		if grown != nil && slices.ContainsFunc(grown.added(), func(g model.Guest) bool { return g.Name == names[0] || g.Key == names[0] }) {
			return grown, nil
		}
		if grown != nil && !d.isNamedInEntry(like, entry) {
			return nil, computedName(like, entry, grown.added()[0])
		}
	}
	if entry.Shape == config.Counted && !entry.Positional {
		return nil, model.Errorf(model.ErrRefused, "%s has no entry that can be copied: add the guest by hand, to what the for_each at %s reads", label(like), entry.Node.Location)
	}
	next, err := d.copyThatLoads(from, entry, names, withDefaults)
	if err != nil {
		return nil, err
	}
	if len(next.added()) == 0 {
		return nil, next.declaresNothing(entry.Node)
	}
	if first := next.added()[0]; entry.Positional && !entry.Group && first.Name != "" && first.Name != names[0] && !d.isNamedInEntry(like, entry) {
		return nil, computedName(like, entry, first)
	}
	if entry.Group && len(names) == 1 {
		copied := next.added()
		if entry, err := next.entry(copied[0]); err == nil && len(copied) > 1 {
			next = cmp.Or(next.recount(copied[0], entry, 1-len(copied)), next).named(names[0])
		}
	}
	return next, nil
}

// copyThatLoads copies an entry in full where the configuration cannot do without a field that its type calls optional.
func (d *draft) copyThatLoads(from pattern, entry config.Entry, names []string, withDefaults bool) (*draft, error) {
	next, err := d.copyEntry(from, entry, names, withDefaults)
	if err == nil && withDefaults && next.breaks(d) {
		if full, err := d.copyEntry(from, entry, names, false); err == nil && next.breaks(full) {
			return full, nil
		}
	}
	return next, err
}

func computedName(like model.Guest, entry config.Entry, next model.Guest) error {
	return model.Errorf(model.ErrRefused, "%s is one of a counted set whose names are computed, at %s: the next one is %s, so add it by that name", label(like), entry.Node.Location, label(next))
}

// grow raises the count of a group by the new guests, or returns nil.
func (d *draft) grow(like model.Guest, entry config.Entry, names []string) *draft {
	splices, err := d.copyCompanions(like, entry, names, len(entry.Guests))
	if err == nil {
		d, err = d.With(splices)
	}
	if err == nil {
		entry, err = d.entry(like)
	}
	if err != nil {
		return nil
	}
	return d.recount(like, entry, len(names))
}

// named puts right the name of the one new guest, where a group of one does without the number that its model has.
func (d *draft) named(name string) *draft {
	guest := d.added()[0]
	next, err := d.reassign(map[string]string{guest.Address: name}, func(g model.Guest) string { return g.FactPath(model.FactName) })
	if err != nil || strings.Contains(guest.Name, name) {
		return d
	}
	return next
}

// breaks reports whether the files have a blocker that they did not have in an earlier draft.
func (d *draft) breaks(earlier *draft) bool {
	return model.HasBlocker(check.Caused(earlier.root.Findings(), d.root.Findings()))
}

func (d *draft) declaresNothing(near *config.Node) error {
	reason := "the configuration makes no guest of it"
	if caused := check.Caused(d.editor.Root.Findings(), d.root.Findings()); len(caused) > 0 {
		reason = caused[0].Message
	}
	return model.Errorf(model.ErrRefused, "a new entry in %s would not declare a guest: %s", cmp.Or(near, &config.Node{Location: model.Location{File: defaultVarFile}}).File, reason)
}
