package solve

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/edit"
	"pvefleet/model/internal/provider"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/input"
	"pvefleet/model/workflow/editing/internal/iptext"
	"pvefleet/model/workflow/editing/internal/wording"
)

// FactEdit returns the edit that sets one of input.SettableFacts to the typed value.
func FactEdit(d *draft.Draft, guest model.Guest, fact model.Fact, assignment input.Assignment) (Edit, error) {
	path := guest.FactPath(fact)
	if path == "" && fact == model.FactDisk {
		return Edit{}, noDisk(guest, guest.Location)
	} else if path == "" {
		return Edit{}, model.Errorf(model.ErrRefused, "%s is a %s, which has no setting for that", guest.Label(), guest.Type)
	}
	if fact == model.FactTags {
		return tagsEdit(d, guest, assignment)
	}
	if assignment.Operation != input.Put {
		return Edit{}, wording.Usagef("it is not a list, so it takes = and not += or -=")
	}
	target, err := factTarget(guest, fact, strings.TrimSpace(assignment.Text))
	if err != nil {
		return Edit{}, err
	}
	if typed := iptext.Static(strings.TrimSpace(assignment.Text)); fact == model.FactIP && len(typed) == 1 {
		if change, can := addressTextEdit(d, guest, path, func(text string) string { return iptext.ReplaceFirst(text, typed[0]) }); can {
			return change, nil
		}
	}
	target.fact = fact
	return attributeEdit(d, guest, target, assignment.Shared)
}

// noDisk refuses to guess a disk's slot, because a wrong one would detach the disk that came with the template.
func noDisk(guest model.Guest, at model.Location) error {
	return model.Errorf(model.ErrRefused, "the resource of %s declares no disk to resize: "+
		"add one at %s, in the slot that the guest's disk has now", guest.Label(), at)
}

func factTarget(guest model.Guest, fact model.Fact, text string) (attributeTarget, error) {
	path := guest.FactPath(fact)
	old := guest.Attributes.Text(path)
	switch fact {
	case model.FactNode:
		if text == "" {
			return attributeTarget{}, wording.Usagef("give the name of a node")
		}
		return scalarTarget(guest, path, edit.String(text)), nil
	case model.FactIP, model.FactGateway:
		return addressTarget(guest, fact, text)
	}
	use := input.FieldUse{Fact: fact, Unit: input.AttributeUnit(path), Step: input.SizeStep(guest, path), Positive: fact != model.FactVMID}
	value, err := input.ReadNumber(text, use)
	if err == nil && use.Unit != 0 && input.SizeText.MatchString(old) {
		size, _ := model.ParseSize(value.Text, use.Unit)
		value = edit.String(input.FormatSize(size, old))
	}
	return scalarTarget(guest, path, value), err
}

// addressTarget accepts an address without a prefix length if the files set the prefix length separately.
func addressTarget(guest model.Guest, fact model.Fact, text string) (attributeTarget, error) {
	path := guest.FactPath(fact)
	text = strings.ToLower(strings.Join(strings.Fields(text), ""))
	bare, _, hasPrefix := strings.Cut(text, "/")
	if _, err := netip.ParseAddr(bare); err != nil && (fact == model.FactGateway || text != "dhcp") {
		example := map[model.Fact]string{model.FactIP: "10.0.0.11/24, or dhcp", model.FactGateway: "10.0.0.1"}[fact]
		return attributeTarget{}, wording.Usagef("%q is not an address: write one such as %s", text, example)
	}
	spell := func(address string) string { return address }
	if _, key := provider.For(guest.Type).NICs.IPv4.At(0); key != "" {
		spell = func(address string) string { return withProperty(guest.Attributes.Text(path), fact, address) }
	}
	target := scalarTarget(guest, path, edit.String(spell(text)))
	_, prefix, hadPrefix := strings.Cut(guest.IP(), "/")
	if fact != model.FactIP || hasPrefix || !hadPrefix || text == "dhcp" {
		return target, nil
	}
	completed := scalarTarget(guest, path, edit.String(spell(text+"/"+prefix)))
	return attributeTarget{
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

// withProperty sets the address or the gateway in a property list such as "ip=…,gw=…". DHCP removes the gateway.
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

// tagsEdit keeps the tags that the configuration adds by itself, and adds a note if the user did not ask for them.
func tagsEdit(d *draft.Draft, guest model.Guest, assignment input.Assignment) (Edit, error) {
	typed := input.ReadTags(assignment.Text)
	wanted := input.ApplyToList(assignment.Operation, guest.Tags, typed)
	fixed := joinedTags(d, guest)
	expected := model.CanonicalTags(slices.Concat(wanted, fixed))
	target := attributeTarget{
		path: "tags", fact: model.FactTags, value: edit.Strings(wanted),
		candidates: func(current edit.Value) []edit.Value {
			own := input.TagsIn(current)
			tags := input.WithoutTags(input.ApplyToList(assignment.Operation, own, typed), input.WithoutTags(guest.Tags, own))
			// A string with one tag or none does not show its separator.
			texts := []edit.Value{
				edit.String(input.JoinTags(tags, current.Text)), edit.String(strings.Join(tags, ",")), edit.String(strings.Join(tags, " ")),
			}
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
		target.value = edit.String(input.JoinTags(wanted, guest.Attributes.Text("tags")))
	}
	change, err := attributeEdit(d, guest, target, assignment.Shared)
	if kept := input.WithoutTags(fixed, wanted); len(kept) > 0 {
		change.Notes = append(change.Notes, model.Finding{
			Code: "tags-joined", Severity: model.Note, Address: guest.Address,
			Message: fmt.Sprintf("%s also keeps %s, which the configuration adds to its own tags", guest.Label(), wording.List(kept)),
		})
	}
	return change, err
}

// joinedTags returns the tags that do not come from the guest's own tags field, if it has one.
func joinedTags(d *draft.Draft, guest model.Guest) []string {
	entry, err := d.Entry(guest)
	if err != nil {
		return nil
	}
	trace := tracer{Draft: d, guest: guest, entry: entry, origins: d.Root.Origins(guest.Address, "tags"), attributeTarget: attributeTarget{
		path: "tags", fact: model.FactTags, value: edit.ListOf(), candidates: func(edit.Value) []edit.Value { return nil },
	}}
	own, _ := trace.ownSources()
	if own = append(own, trace.namedSources(own)...); len(own) == 0 {
		return nil
	}
	return input.WithoutTags(guest.Tags, input.TagsIn(own[0].Current))
}

// AddressSteps splits a change of both the address and the prefix length into two assignments, for files that keep them in two fields.
func AddressSteps(guest model.Guest, assignment input.Assignment) []input.Assignment {
	address, prefix, _ := strings.Cut(strings.TrimSpace(assignment.Text), "/")
	_, oldPrefix, _ := strings.Cut(guest.IP(), "/")
	if assignment.Field != string(model.FactIP) || cmp.Or(prefix, oldPrefix) == cmp.Or(oldPrefix, prefix) {
		return nil
	}
	first := assignment
	first.Text = address + "/" + oldPrefix
	return []input.Assignment{first, assignment}
}
