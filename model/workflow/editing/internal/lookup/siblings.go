package lookup

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
)

// Sibling is a record outside a guest's entry that is looked up by the guest's name: an element of a list, a member of a map or a file.
type Sibling struct {
	Record *config.Node
	// Name is the field that holds the name. It is nil when the record's key or file name does.
	Name *config.Node
}

// WithSiblings adds a guest's siblings to the companions of its entry.
func WithSiblings(d *draft.Draft, guest model.Guest, entry config.Entry) config.Entry {
	for _, found := range SiblingsOf(d, guest, entry) {
		if !slices.Contains(entry.Companions, found.Record) {
			entry.Companions = append(entry.Companions, found.Record)
		}
	}
	return entry
}

// SiblingsOf returns all of a guest's siblings.
func SiblingsOf(d *draft.Draft, guest model.Guest, entry config.Entry) (all []Sibling) {
	if len(SiblingsAmong(d, guest, entry, d.Root.Origins(guest.Address, ""))) == 0 {
		return nil
	}
	// Only the trace of a single attribute shows that the name chose the record.
	for _, path := range slices.Sorted(guest.Attributes.Paths()) {
		for _, found := range SiblingsAmong(d, guest, entry, d.Root.Origins(guest.Address, path)) {
			if !slices.Contains(all, found) {
				all = append(all, found)
			}
		}
	}
	return all
}

// SiblingsAmong returns the records that a value is read from, if the guest's name selects them.
func SiblingsAmong(d *draft.Draft, guest model.Guest, entry config.Entry, origins []config.Origin) (all []Sibling) {
	if entry.Group || entry.Node.Kind == config.Block {
		return nil
	}
	for _, origin := range origins {
		if origin.Field != nil || origin.Role == config.Selects || !origin.Editable() {
			continue
		}
		found, is := recordAround(d, guest, origin.Node)
		if is && !entry.Node.Within(found.Record) && (readsName(d, guest, origins) || mustBeChosenByName(d, guest, entry, found)) {
			all = append(all, found)
		}
	}
	return all
}

func readsName(d *draft.Draft, guest model.Guest, origins []config.Origin) bool {
	return slices.ContainsFunc(origins, func(o config.Origin) bool {
		isKey := len(o.Field) == 0 && (o.IsKey || o.Kind == config.Literal)
		return o.Field != nil && len(o.Absent) == 0 && (isKey || NameField.MatchString(o.Key) && isNameLiteral(d, guest, o.Node))
	})
}

// mustBeChosenByName handles a filtered list or a computed file name, where the trace does not show what selected the record.
// It assumes the name did, unless the file name is a literal, or the entry has the same word as its role or size.
func mustBeChosenByName(d *draft.Draft, guest model.Guest, entry config.Entry, found Sibling) bool {
	if found.Name == nil && (found.Record.Parent != nil || slices.ContainsFunc(d.Root.Files(), func(file string) bool {
		return edit.SyntaxOf(file) == edit.HCL && bytes.Contains(d.Root.Source(file), []byte(path.Base(found.Record.File)+`"`))
	})) {
		return false
	}
	return !slices.ContainsFunc(entry.Fields, func(field config.Field) bool {
		return !NameField.MatchString(field.Name) && fieldtree.ValueOf(field).Text == guest.Key
	})
}

func recordAround(d *draft.Draft, guest model.Guest, node *config.Node) (Sibling, bool) {
	isName := func(text string) bool {
		return text != "" && text != guest.Node && (text == guest.Key || text == guest.Name)
	}
	for ; node.Parent != nil; node = node.Parent {
		if node.Parent.Kind == config.Object && isName(node.Key) {
			return Sibling{Record: node}, true
		}
		if node.Parent.Kind != config.List || node.Kind != config.Object {
			continue
		}
		for _, field := range node.Children {
			if NameField.MatchString(field.Key) && isNameLiteral(d, guest, field) {
				return Sibling{node, field}, true
			}
		}
	}
	return Sibling{Record: node}, node.Kind == config.Object && isName(FileStem(node.File))
}

func isNameLiteral(d *draft.Draft, guest model.Guest, node *config.Node) bool {
	if node.Kind != config.Literal {
		return false
	}
	written, err := d.Node(node)
	return err == nil && written.Value().Text != guest.Node && (written.Value().Text == guest.Key || written.Value().Text == guest.Name)
}

// FileStem returns a file's name without its folder and extension.
func FileStem(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }
