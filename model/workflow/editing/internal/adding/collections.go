package adding

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/wording"
)

// Destination is a collection that guests can be added to. Its Node is nil for a variable with no value.
type Destination struct {
	config.Collection
	Name string
}

var containerWord = regexp.MustCompile(`(?i)lxc|container|(^|_)cts?($|_)`)

// Destinations lists the maps and lists that guests can be added to, the likeliest first.
func Destinations(d *draft.Draft) (all []Destination) {
	for _, collection := range d.Root.Collections() {
		guests := d.GuestsAt(collection.Guests)
		if len(guests) == 0 || slices.ContainsFunc(guests, func(g model.Guest) bool { return !g.Template }) {
			all = append(all, Destination{collection, cmp.Or(collection.Node.Name(), collection.Node.File)})
		}
	}
	for _, variable := range d.Root.Variables() {
		entry := fieldtree.Element(variable.Field, "")
		if !fieldtree.HasValue(variable.Value) && fieldtree.KindOf(entry) == config.ObjectType {
			all = append(all, Destination{config.Collection{Variable: &variable, Fields: entry.Type.Fields, Typed: true}, variable.Name})
		}
	}
	rank := func(into Destination) int {
		if slices.Contains(into.Kinds, model.KindVM) || into.Node == nil && !containerWord.MatchString(into.Name) {
			return -len(into.Guests) - 1
		}
		return 0
	}
	slices.SortStableFunc(all, func(a, b Destination) int { return cmp.Compare(rank(a), rank(b)) })
	return all
}

func destinationNamed(d *draft.Draft, name string) (Destination, error) {
	name = strings.TrimPrefix(strings.TrimSpace(name), "var.")
	var names []string
	for _, into := range Destinations(d) {
		if into.Name == name || strings.HasSuffix(into.Name, "."+name) {
			return into, nil
		}
		names = append(names, into.Name)
	}
	if len(names) == 0 {
		return Destination{}, wording.Usagef("this root has a block for each guest, and no collection: use --like to copy one")
	}
	return Destination{}, wording.Usagef("the root has no collection of guests named %q. It has: %s", name, strings.Join(names, ", "))
}

// blueprint is what new guests are created from: a guest to copy, a collection to write into, or both.
type blueprint struct {
	like *model.Guest
	into *Destination
	// vmid is for a copy whose key is its VMID, because a key cannot be assigned later.
	vmid int
	// vmids holds the VMIDs by name, for several copies.
	vmids map[string]int
	// asBlock copies a block with count = 1, and does not raise its count.
	asBlock bool
}

// blueprintFor picks the guest to copy if the request names none. That is a guest whose name differs only in its
// number, or else the last guest of the likeliest collection, or else the last guest of the root.
func blueprintFor(d *draft.Draft, request Request) (blueprint, error) {
	chosen := blueprint{vmid: request.firstVMID()}
	candidates := d.Root.Guests()
	if request.Into != "" {
		into, err := destinationNamed(d, request.Into)
		if err != nil {
			return chosen, err
		}
		chosen.into, candidates = &into, d.GuestsAt(into.Guests)
	}
	if request.Like != "" {
		like, err := d.Base.Find(request.Like)
		chosen.like = &like
		return chosen, err
	}
	candidates = slices.DeleteFunc(candidates, func(g model.Guest) bool { return g.Template })
	if chosen.like = lastWhere(candidates, func(g model.Guest) bool { return sameStem(g, request.Name) }); chosen.like != nil {
		return chosen, nil
	}
	if all := Destinations(d); chosen.into == nil && len(all) > 0 {
		chosen.into, candidates = &all[0], d.GuestsAt(all[0].Guests)
	}
	chosen.like = cmp.Or(
		lastWhere(candidates, func(g model.Guest) bool { return g.Kind == model.KindVM && !g.Template }),
		lastWhere(candidates, func(g model.Guest) bool { return !g.Template }),
	)
	if chosen.like == nil && chosen.into == nil {
		return chosen, model.Errorf(model.ErrRefused, "this root has no guest to copy, and no map or list of guests: "+
			"write the first guest by hand, or start a root with pvefleet init")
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

var numberInName = regexp.MustCompile(`[-_]?\d+`)

// NameStem returns a name without its numbers: web for web-01.
func NameStem(name string) string { return numberInName.ReplaceAllString(name, "") }

func sameStem(guest model.Guest, name string) bool {
	stem := NameStem(name)
	return stem != "" && (NameStem(guest.Name) == stem || NameStem(guest.Key) == stem)
}

// DefaultCollection returns the name of the collection that a new guest goes to, or "".
func DefaultCollection(d *draft.Draft, guestName string) string {
	chosen, _ := blueprintFor(d, Request{Name: guestName})
	if chosen.into != nil {
		return chosen.into.Name
	}
	for _, into := range Destinations(d) {
		if chosen.like != nil && slices.Contains(into.Guests, chosen.like.Address) {
			return into.Name
		}
	}
	return ""
}

// RequestFor picks where to write adopted guests of one kind: in a collection of only that kind, or
// else beside another guest of that kind.
func RequestFor(d *draft.Draft, adopted []model.Spec, collection string) (Request, error) {
	spec := adopted[0]
	add := Request{Name: spec.Name, Into: collection, vmid: spec.VMID, adopted: adopted}
	candidates := d.Root.Guests()
	for _, into := range Destinations(d) {
		fits := slices.Contains(into.Kinds, spec.Kind) ||
			len(into.Kinds) == 0 && containerWord.MatchString(into.Name) == (spec.Kind == model.KindLXC)
		if !fits || add.Into != "" && !strings.HasSuffix("."+into.Name, "."+strings.TrimPrefix(add.Into, "var.")) {
			continue
		}
		if add.Into, candidates = into.Name, d.GuestsAt(into.Guests); len(into.Kinds) < 2 {
			return add, nil
		}
		break
	}
	like := lastWhere(candidates, func(guest model.Guest) bool { return guest.Kind == spec.Kind && !guest.Template })
	if like == nil {
		return add, model.Errorf(model.ErrRefused,
			"guest %d is a %s, and this root declares none to copy: write the first entry by hand",
			spec.VMID, spec.Kind.Noun())
	}
	add.Like = like.Address
	return add, nil
}
