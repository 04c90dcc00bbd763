package editing

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
)

// destination is a collection that guests can be added to. Its Node is nil for a variable with no value.
type destination struct {
	config.Collection
	name string
}

// Collections lists the maps and lists that guests can be added to, the likeliest first.
func (e Editor) Collections() []Collection {
	d := e.newDraft()
	var collections []Collection
	for _, into := range d.destinations() {
		collection := Collection{Name: into.name, Guests: labels(d.guestsAt(into.Guests))}
		if into.Node != nil {
			collection.Location = into.Node.Location
		}
		collections = append(collections, collection)
	}
	return collections
}

// DefaultCollection names the collection that a new guest goes to when the request names none, or is "".
func (e Editor) DefaultCollection(guestName string) string {
	d := e.newDraft()
	chosen, _ := d.patternFor(AddRequest{Name: guestName})
	if chosen.into != nil {
		return chosen.into.name
	}
	for _, into := range d.destinations() {
		if chosen.like != nil && slices.Contains(into.Guests, chosen.like.Address) {
			return into.name
		}
	}
	return ""
}

func (d *draft) guestsAt(addresses []string) (guests []model.Guest) {
	for _, address := range addresses {
		if guest, found := d.guest(address); found {
			guests = append(guests, guest)
		}
	}
	return guests
}

var containerWord = regexp.MustCompile(`(?i)lxc|container|(^|_)cts?($|_)`)

func (d *draft) destinations() (all []destination) {
	for _, collection := range d.root.Collections() {
		guests := d.guestsAt(collection.Guests)
		if len(guests) == 0 || slices.ContainsFunc(guests, func(g model.Guest) bool { return !g.Template }) {
			all = append(all, destination{collection, cmp.Or(collection.Node.Name(), collection.Node.File)})
		}
	}
	for _, variable := range d.root.Variables() {
		entry := element(variable.Field, "")
		if !hasValue(variable.Value) && kindOf(entry) == config.ObjectType {
			all = append(all, destination{config.Collection{Variable: &variable, Fields: entry.Type.Fields, Typed: true}, variable.Name})
		}
	}
	rank := func(into destination) int {
		if slices.Contains(into.Kinds, model.KindVM) || into.Node == nil && !containerWord.MatchString(into.name) {
			return -len(into.Guests) - 1
		}
		return 0
	}
	slices.SortStableFunc(all, func(a, b destination) int { return cmp.Compare(rank(a), rank(b)) })
	return all
}

func (d *draft) destinationNamed(name string) (destination, error) {
	name = strings.TrimPrefix(strings.TrimSpace(name), "var.")
	var names []string
	for _, into := range d.destinations() {
		if into.name == name || strings.HasSuffix(into.name, "."+name) {
			return into, nil
		}
		names = append(names, into.name)
	}
	if len(names) == 0 {
		return destination{}, usage("this root has a block for each guest, and no collection: use --like to copy one")
	}
	return destination{}, usage("the root has no collection of guests named %q. It has: %s", name, strings.Join(names, ", "))
}

// pattern is what new guests are made from: a guest to copy, a collection to write into, or both.
type pattern struct {
	like *model.Guest
	into *destination
	// vmid is for a copy whose key is its VMID, since a key cannot be assigned later.
	vmid int
	// vmids holds the same by name, for several copies.
	vmids map[string]int
	// asBlock copies a block with count = 1, and does not raise its count.
	asBlock bool
}

// patternFor picks what a request leaves open: a guest whose name differs only in its number, or else the
// last guest of the likeliest collection, or else of the root.
func (d *draft) patternFor(request AddRequest) (pattern, error) {
	chosen := pattern{vmid: request.firstVMID()}
	candidates := d.root.Guests()
	if request.Into != "" {
		into, err := d.destinationNamed(request.Into)
		if err != nil {
			return chosen, err
		}
		chosen.into, candidates = &into, d.guestsAt(into.Guests)
	}
	if request.Like != "" {
		like, err := d.editor.find(request.Like)
		chosen.like = &like
		return chosen, err
	}
	candidates = slices.DeleteFunc(candidates, func(g model.Guest) bool { return g.Template })
	if chosen.like = lastWhere(candidates, func(g model.Guest) bool { return sameStem(g, request.Name) }); chosen.like != nil {
		return chosen, nil
	}
	if all := d.destinations(); chosen.into == nil && len(all) > 0 {
		chosen.into, candidates = &all[0], d.guestsAt(all[0].Guests)
	}
	chosen.like = cmp.Or(
		lastWhere(candidates, func(g model.Guest) bool { return g.Kind == model.KindVM && !g.Template }),
		lastWhere(candidates, func(g model.Guest) bool { return !g.Template }),
	)
	if chosen.like == nil && chosen.into == nil {
		return chosen, model.Errorf(model.ErrRefused, "this root has no guest to copy, and no collection that guests are made from: write the first guest by hand, or start a root with pvefleet init")
	}
	return chosen, nil
}

func lastWhere(guests []model.Guest, matches func(model.Guest) bool) *model.Guest {
	for _, guest := range slices.Backward(guests) {
		if matches(guest) {
			return &guest
		}
	}
	return nil
}

var digits = regexp.MustCompile(`[-_]?\d+`)

func sameStem(guest model.Guest, name string) bool {
	stem := digits.ReplaceAllString(name, "")
	return stem != "" && (digits.ReplaceAllString(guest.Name, "") == stem || digits.ReplaceAllString(guest.Key, "") == stem)
}
