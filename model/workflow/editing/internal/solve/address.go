package solve

import (
	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/input"
	"pvefleet/model/workflow/editing/internal/iptext"
	"pvefleet/model/workflow/editing/internal/lookup"
)

// AddressSetting returns the value of an address attribute.
// If that is unknown, for example because the gateway is an unset variable, it returns the source text that contains the address.
func AddressSetting(d *draft.Draft, guest model.Guest, path string) string {
	if written, _ := writtenAddress(d, guest, path); written != nil {
		return written.Text()
	}
	return guest.Attributes.Text(path)
}

// writtenAddress returns the source text with the address of an unknown attribute, and whether that text is the guest's own.
func writtenAddress(d *draft.Draft, guest model.Guest, path string) (_ *edit.Node, own bool) {
	if !guest.Attributes.Unknown(path) {
		return nil, false
	}
	for _, origin := range d.Root.Origins(guest.Address, path) {
		isText := origin.Kind == config.Literal || origin.Kind == config.Expression
		isGateway := input.FactNames[model.FactGateway].MatchString(origin.Variable + "_" + origin.Key)
		if !isText || origin.IsKey || origin.Role == config.Selects || isGateway {
			continue
		}
		if node, err := d.Node(origin.Node); err == nil && len(iptext.Static(node.Text())) > 0 {
			entry, _ := d.Root.Entry(guest.Address)
			return node, len(entry.Guests) == 1 && (origin.Field != nil || lookup.InCompanion(entry, origin.Node))
		}
	}
	return nil, false
}

// addressTextEdit edits the source text of an address whose attribute is unknown. It returns false if the guest has no such text.
func addressTextEdit(d *draft.Draft, guest model.Guest, path string, respell func(text string) string) (Edit, bool) {
	written, own := writtenAddress(d, guest, path)
	if !own {
		return Edit{}, false
	}
	splice := edit.Splice{File: written.Document().File, Span: written.Span, Text: respell(written.Text())}
	return Edit{
		Attempts: []Attempt{{Splices: []edit.Splice{splice}}},
		Verify:   func(after *draft.Draft) bool { _, kept := after.Guest(guest.Address); return kept },
	}, true
}
