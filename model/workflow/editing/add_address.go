package editing

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/check"
	"pvefleet/model/config"
	"pvefleet/model/edit"
)

// staticAddress finds a guest's own addresses in a setting, which may also hold gateways, or in the source of one.
var staticAddress = regexp.MustCompile(`(?:^"?|ip6?=)([\dA-Fa-f]*[.:][\dA-Fa-f.:]+(?:/\d+)?)`)

// staticAddresses returns the addresses in a setting, with their prefix lengths.
func staticAddresses(setting string) (found []string) {
	for _, match := range staticAddress.FindAllStringSubmatch(setting, -1) {
		if _, err := netip.ParseAddr(withoutPrefix(match[1])); err == nil {
			found = append(found, match[1])
		}
	}
	return found
}

func withoutPrefix(address string) string {
	bare, _, _ := strings.Cut(address, "/")
	return bare
}

// addressSetting returns the value of an address attribute. If that is not known, as when it takes the gateway from a variable
// with no value, it returns the text in which the address is written.
func (d *draft) addressSetting(guest model.Guest, path string) string {
	if written, _ := d.writtenAddress(guest, path); written != nil {
		return written.Text()
	}
	return guest.Attributes.Text(path)
}

// writtenAddress returns the text that spells out the address of an attribute that is not known, and whether that is the guest's own.
func (d *draft) writtenAddress(guest model.Guest, path string) (_ *edit.Node, own bool) {
	if !guest.Attributes.Unknown(path) {
		return nil, false
	}
	for _, origin := range d.root.Origins(guest.Address, path) {
		isText := origin.Kind == config.Literal || origin.Kind == config.Expression
		if !isText || origin.IsKey || origin.Role == config.Selects || factNames[model.FactGateway].MatchString(origin.Variable+"_"+origin.Key) {
			continue
		}
		if node, err := d.Node(origin.Node); err == nil && len(staticAddresses(node.Text())) > 0 {
			entry, _ := d.root.Entry(guest.Address)
			return node, len(entry.Guests) == 1 && (origin.Field != nil || inCompanion(entry, origin.Node))
		}
	}
	return nil, false
}

// respellGoal changes the text of an address that is not known as a whole. It reports false when the guest has no such text.
func (d *draft) respellGoal(guest model.Guest, path string, respell func(text string) string) (goal, bool) {
	written, own := d.writtenAddress(guest, path)
	if !own {
		return goal{}, false
	}
	splice := edit.Splice{File: written.Document().File, Span: written.Span, Text: respell(written.Text())}
	return goal{
		attempts: []attempt{{splices: []edit.Splice{splice}}},
		met:      func(after *draft) bool { _, kept := after.guest(guest.Address); return kept },
	}, true
}

// withAddress replaces the first address in a text. A prefix length that is written elsewhere is left there.
func withAddress(text, address string) string {
	old := staticAddresses(text)[0]
	if !strings.Contains(old, "/") || !strings.Contains(address, "/") {
		old, address = withoutPrefix(old), withoutPrefix(address)
	}
	return replaceAddress(text, old, address)
}

// replaceAddress passes over a gateway that starts with the same digits.
func replaceAddress(text, old, fresh string) string {
	for _, match := range staticAddress.FindAllStringSubmatchIndex(text, -1) {
		if found := text[match[2]:match[3]]; found == old || withoutPrefix(found) == old {
			return text[:match[2]] + fresh + text[match[2]+len(old):]
		}
	}
	return text
}

// hasSameSources reports whether a copied block takes an attribute from the very same text as its original.
func (d *draft) hasSameSources(copied model.Guest, from original, path string) bool {
	entry, _ := d.root.Entry(copied.Address)
	return entry.Node.Kind == config.Block && len(entry.Guests) == 1 &&
		slices.EqualFunc(d.root.Origins(copied.Address, path), from.files.root.Origins(from.Address, path), func(a, b config.Origin) bool {
			return a.Syntax != config.YAML && b.Syntax != config.YAML && (a.Kind == config.Block || a.Text() == b.Text())
		})
}

var ownAddressField = regexp.MustCompile(`(?i)^((vm|host|static)_)?(ip(v[46])?(_?addr(ess)?)?|address)$|^ansible_host$`)

// renumberNotedAddresses gives the copies free addresses in the fields that no attribute reads. Such a
// field notes a DHCP reservation, for an inventory or a DNS record, and two guests cannot share that either.
func (d *draft) renumberNotedAddresses(from original) (_ *draft, err error) {
	entry, _ := from.files.root.Entry(from.Address)
	feeds := from.files.feeds(from.Guest, entry)
	for _, fields := range leaves(nil, entry.Fields) {
		field := fields.last()
		address := valueOf(field).Text
		if _, isAddress := addressIn(address); !isAddress || field.Node == nil || entry.Group || from.adopting ||
			!ownAddressField.MatchString(field.Name) || len(feeds[fields.String()]) > 0 || withoutPrefix(address) == withoutPrefix(from.IP()) {
			continue
		}
		allocator, holders := d.allocatorBeside(fields)
		if holders[address] != len(d.added())+1 {
			continue
		}
		d, err = d.solve(addresses(d.added()), false, func(d *draft, guest model.Guest) (goal, error) {
			free, err := nextAddresses(allocator, address)
			if err != nil {
				return goal{}, err
			}
			return d.assignmentGoal(guest, Assignment{Field: fields.String(), Text: free})
		})
		if err != nil {
			return nil, err
		}
	}
	return d, nil
}

// allocatorBeside also keeps clear of the addresses that the entries have in one field, and counts the guests that have each.
func (d *draft) allocatorBeside(fields route) (_ *check.Allocator, holders map[string]int) {
	allocator, holders := d.allocator(), map[string]int{}
	for _, guest := range d.root.Guests() {
		entry, _ := d.root.Entry(guest.Address)
		if same := follow(nil, entry.Fields, fields.keys()); same != nil {
			address := valueOf(same.last()).Text
			allocator.Take(model.Spec{NICs: []model.NIC{{IPv4: address}}})
			holders[address]++
		}
	}
	return allocator, holders
}
