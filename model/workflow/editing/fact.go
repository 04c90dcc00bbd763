package editing

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/edit"
	"pvefleet/model/internal/provider"
)

// factGoal wants one of the settableFacts to be what was typed.
func (d *draft) factGoal(guest model.Guest, fact model.Fact, assignment Assignment) (goal, error) {
	path := guest.FactPath(fact)
	if path == "" && fact == model.FactDisk {
		return goal{}, noDisk(guest, guest.Location)
	} else if path == "" {
		return goal{}, model.Errorf(model.ErrRefused, "%s is a %s, which has no setting for that", label(guest), guest.Type)
	}
	if fact == model.FactTags {
		return d.tagsGoal(guest, assignment)
	}
	if assignment.Operation != Put {
		return goal{}, usage("it is not a list, so it takes = and not += or -=")
	}
	target, err := factAim(guest, fact, strings.TrimSpace(assignment.Text))
	if err != nil {
		return goal{}, err
	}
	if typed := staticAddresses(strings.TrimSpace(assignment.Text)); fact == model.FactIP && len(typed) == 1 {
		if want, can := d.respellGoal(guest, path, func(text string) string { return withAddress(text, typed[0]) }); can {
			return want, nil
		}
	}
	target.fact = fact
	return d.attributeGoal(guest, target, assignment.Shared)
}

// noDisk refuses to guess a disk's slot, since a wrong one would detach the disk that came with the template.
func noDisk(guest model.Guest, at model.Location) error {
	return model.Errorf(model.ErrRefused, "the resource of %s declares no disk to resize: add one at %s, in the slot that the guest's disk has now", label(guest), at)
}

func factAim(guest model.Guest, fact model.Fact, text string) (aim, error) {
	path := guest.FactPath(fact)
	old := guest.Attributes.Text(path)
	switch fact {
	case model.FactNode:
		if text == "" {
			return aim{}, usage("give the name of a node")
		}
		return scalarAim(guest, path, edit.String(text)), nil
	case model.FactIP, model.FactGateway:
		return addressAim(guest, fact, text)
	}
	use := meaning{fact: fact, unit: attributeUnit(path), step: sizeStep(guest, path), positive: fact != model.FactVMID}
	value, err := readNumber(text, use)
	if err == nil && use.unit != 0 && sizeText.MatchString(old) {
		size, _ := model.ParseSize(value.Text, use.unit)
		value = edit.String(spellSize(size, old))
	}
	return scalarAim(guest, path, value), err
}

// addressAim takes an address with no prefix wherever the prefix is written apart from it.
func addressAim(guest model.Guest, fact model.Fact, text string) (aim, error) {
	path := guest.FactPath(fact)
	text = strings.ToLower(strings.Join(strings.Fields(text), ""))
	bare, _, hasPrefix := strings.Cut(text, "/")
	if _, err := netip.ParseAddr(bare); err != nil && (fact == model.FactGateway || text != "dhcp") {
		return aim{}, usage("%q is not an address: write one such as %s", text, map[model.Fact]string{model.FactIP: "10.0.0.11/24, or dhcp", model.FactGateway: "10.0.0.1"}[fact])
	}
	spell := func(address string) string { return address }
	if _, key := provider.For(guest.Type).NICs.IPv4.At(0); key != "" {
		spell = func(address string) string { return withProperty(guest.Attributes.Text(path), fact, address) }
	}
	target := scalarAim(guest, path, edit.String(spell(text)))
	_, prefix, hadPrefix := strings.Cut(guest.IP(), "/")
	if fact != model.FactIP || hasPrefix || !hadPrefix || text == "dhcp" {
		return target, nil
	}
	completed := scalarAim(guest, path, edit.String(spell(text+"/"+prefix)))
	return aim{
		path: path, value: target.value,
		candidates: func(current edit.Value) []edit.Value {
			if strings.Contains(current.Text, "/") {
				return target.candidates(current)
			}
			return completed.candidates(current)
		},
		reached: func(g model.Guest) bool { return target.reached(g) || completed.reached(g) },
	}, nil
}

// withProperty sets the address or the gateway in a list of properties, "ip=…,gw=…". DHCP brings its own gateway.
func withProperty(properties string, fact model.Fact, value string) string {
	key := map[model.Fact]string{model.FactIP: "ip=", model.FactGateway: "gw="}[fact]
	parts := strings.FieldsFunc(properties, func(r rune) bool { return r == ',' })
	if at := slices.IndexFunc(parts, func(part string) bool { return strings.HasPrefix(strings.TrimSpace(part), key) }); at >= 0 {
		parts[at] = key + value
	} else {
		parts = append(parts, key+value)
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool {
		return value == "dhcp" && strings.HasPrefix(strings.TrimSpace(part), "gw=")
	}), ",")
}

// tagsGoal leaves alone the tags that are joined on along the way, and says so when one of them was not asked for.
func (d *draft) tagsGoal(guest model.Guest, assignment Assignment) (goal, error) {
	typed := readTags(assignment.Text)
	wanted := applyToList(assignment.Operation, guest.Tags, typed)
	fixed := d.joinedTags(guest)
	expected := model.CanonicalTags(slices.Concat(wanted, fixed))
	target := aim{
		path: "tags", fact: model.FactTags, value: edit.Strings(wanted),
		candidates: func(current edit.Value) []edit.Value {
			own := tagsIn(current)
			tags := without(applyToList(assignment.Operation, own, typed), without(guest.Tags, own))
			// A text with one tag or none does not show what it is split by.
			texts := []edit.Value{edit.String(joinTags(tags, current.Text)), edit.String(strings.Join(tags, ",")), edit.String(strings.Join(tags, " "))}
			switch current.Type {
			case edit.NullType:
				return append([]edit.Value{edit.Strings(tags)}, texts...)
			case edit.StringType:
				return texts
			}
			return []edit.Value{edit.Strings(tags)}
		},
		reached: func(g model.Guest) bool {
			return !g.Attributes.Unknown("tags") && slices.Equal(model.CanonicalTags(g.Tags), expected)
		},
	}
	if provider.For(guest.Type).TagsAsText {
		target.value = edit.String(joinTags(wanted, guest.Attributes.Text("tags")))
	}
	want, err := d.attributeGoal(guest, target, assignment.Shared)
	if kept := without(fixed, wanted); len(kept) > 0 {
		want.notes = append(want.notes, model.Finding{
			Code: "tags-joined", Severity: model.Note, Address: guest.Address,
			Message: fmt.Sprintf("%s also keeps %s, which the configuration adds to its own tags", label(guest), nameList(kept)),
		})
	}
	return want, err
}

// joinedTags returns the tags that do not come from the guest's own field for them, if it has one.
func (d *draft) joinedTags(guest model.Guest) []string {
	entry, err := d.entry(guest)
	if err != nil {
		return nil
	}
	trace := tracer{draft: d, guest: guest, entry: entry, origins: d.root.Origins(guest.Address, "tags"), aim: aim{
		path: "tags", fact: model.FactTags, value: edit.ListOf(), candidates: func(edit.Value) []edit.Value { return nil },
	}}
	own, _ := trace.ownSources()
	if own = append(own, trace.namedSources(own)...); len(own) == 0 {
		return nil
	}
	return without(guest.Tags, tagsIn(own[0].inForce))
}

func tagsIn(value edit.Value) []string {
	tags := model.SplitTags(value.Text)
	for _, member := range value.Members {
		tags = append(tags, member.Value.Text)
	}
	return tags
}

func applyToList(operation Operation, current, typed []string) []string {
	switch operation {
	case Append:
		return slices.Concat(current, without(typed, current))
	case Drop:
		return without(current, typed)
	}
	return typed
}

func without(tags, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(tags), func(tag string) bool {
		return slices.ContainsFunc(unwanted, func(other string) bool { return strings.EqualFold(tag, other) })
	})
}

// inSteps returns the addresses through which a guest reaches one whose prefix also differs, where those are two fields.
func inSteps(guest model.Guest, assignment Assignment) []Assignment {
	address, prefix, _ := strings.Cut(strings.TrimSpace(assignment.Text), "/")
	_, oldPrefix, _ := strings.Cut(guest.IP(), "/")
	if assignment.Field != string(model.FactIP) || cmp.Or(prefix, oldPrefix) == cmp.Or(oldPrefix, prefix) {
		return nil
	}
	first := assignment
	first.Text = address + "/" + oldPrefix
	return []Assignment{first, assignment}
}
