package editing

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
)

// sibling is a record outside a guest's entry that is looked up by the guest's name: an element of a list, a member of a map or a file.
type sibling struct {
	record *config.Node
	// name is the field that holds the name. It is nil when the record's key or file name does.
	name *config.Node
}

// withSiblings adds a guest's siblings to the companions of its entry.
func (d *draft) withSiblings(guest model.Guest, entry config.Entry) config.Entry {
	for _, found := range d.siblingsOf(guest, entry) {
		if !slices.Contains(entry.Companions, found.record) {
			entry.Companions = append(entry.Companions, found.record)
		}
	}
	return entry
}

func (d *draft) siblingsOf(guest model.Guest, entry config.Entry) (all []sibling) {
	if len(d.siblingsAmong(guest, entry, d.root.Origins(guest.Address, ""))) == 0 {
		return nil
	}
	// Only the trace of a single attribute shows that the name chose the record.
	for _, path := range slices.Sorted(guest.Attributes.Paths()) {
		for _, found := range d.siblingsAmong(guest, entry, d.root.Origins(guest.Address, path)) {
			if !slices.Contains(all, found) {
				all = append(all, found)
			}
		}
	}
	return all
}

// siblingsAmong returns the records that a value is read from, if the guest's name is what chooses them.
func (d *draft) siblingsAmong(guest model.Guest, entry config.Entry, origins []config.Origin) (all []sibling) {
	if entry.Group || entry.Node.Kind == config.Block {
		return nil
	}
	for _, origin := range origins {
		if origin.Field != nil || origin.Role == config.Selects || !origin.Editable() {
			continue
		}
		found, is := d.recordAround(guest, origin.Node)
		if is && !entry.Node.Within(found.record) && (d.readsName(guest, origins) || d.mustGoByName(guest, entry, found)) {
			all = append(all, found)
		}
	}
	return all
}

func (d *draft) readsName(guest model.Guest, origins []config.Origin) bool {
	return slices.ContainsFunc(origins, func(o config.Origin) bool {
		isKey := len(o.Field) == 0 && (o.IsKey || o.Kind == config.Literal)
		return o.Field != nil && len(o.Absent) == 0 && (isKey || nameField.MatchString(o.Key) && d.spellsName(guest, o.Node))
	})
}

// mustGoByName is for a filtered list or a computed file name, where the trace does not show what chose the record.
// It was the name, unless the file is named outright, or the entry has the same word as its role or its size.
func (d *draft) mustGoByName(guest model.Guest, entry config.Entry, found sibling) bool {
	if found.name == nil && (found.record.Parent != nil || slices.ContainsFunc(d.root.Files(), func(file string) bool {
		return edit.SyntaxOf(file) == edit.HCL && bytes.Contains(d.root.Source(file), []byte(path.Base(found.record.File)+`"`))
	})) {
		return false
	}
	return !slices.ContainsFunc(entry.Fields, func(field config.Field) bool {
		return !nameField.MatchString(field.Name) && valueOf(field).Text == guest.Key
	})
}

func (d *draft) recordAround(guest model.Guest, node *config.Node) (sibling, bool) {
	isName := func(text string) bool {
		return text != "" && text != guest.Node && (text == guest.Key || text == guest.Name)
	}
	for ; node.Parent != nil; node = node.Parent {
		if node.Parent.Kind == config.Object && isName(node.Key) {
			return sibling{record: node}, true
		}
		if node.Parent.Kind != config.List || node.Kind != config.Object {
			continue
		}
		for _, field := range node.Children {
			if nameField.MatchString(field.Key) && d.spellsName(guest, field) {
				return sibling{node, field}, true
			}
		}
	}
	return sibling{record: node}, node.Kind == config.Object && isName(stemOf(node.File))
}

func (d *draft) spellsName(guest model.Guest, node *config.Node) bool {
	if node.Kind != config.Literal {
		return false
	}
	written, err := d.Node(node)
	return err == nil && written.Value().Text != guest.Node && (written.Value().Text == guest.Key || written.Value().Text == guest.Name)
}

func stemOf(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// respelled returns what a new guest has where its original has a text that is its name, or the key in its name.
func respelled(like model.Guest, name, text string) string {
	if inner, wrapped := unwrap(like.Name, name, text); wrapped {
		return inner
	}
	return name
}

// namedCopy writes a new guest's name into the copy of a record, wherever that has its original's.
func namedCopy(copied *edit.Node, like model.Guest, name string) (_ *edit.Node, err error) {
	var splices []edit.Splice
	copied.Walk(func(node *edit.Node) {
		text := node.Value().Text
		holdsName := node == copied || node.Owner.Parent == copied && nameField.MatchString(node.Owner.Key) && text != like.Node
		if holdsName && node.Kind == edit.Literal && (text == like.Name || text == like.Key) && err == nil {
			var named []edit.Splice
			named, err = node.Replace(edit.String(respelled(like, name, text)))
			splices = append(splices, named...)
		}
	})
	if err != nil || len(splices) == 0 {
		return copied, err
	}
	return nodeAfter(copied, splices, func(n *edit.Node) *edit.Node { return n })
}

// copySiblingFile returns the splices that write a file like the original's for each new guest.
func (d *draft) copySiblingFile(original *edit.Node, like model.Guest, names []string) (splices []edit.Splice, err error) {
	source := original.Document().File
	folder, _ := path.Split(source)
	for _, name := range names {
		file, err := d.freeFile(folder, respelled(like, name, stemOf(source)), path.Ext(source))
		if err != nil {
			return nil, err
		}
		copied, err := namedCopy(original, like, name)
		if err != nil {
			return nil, err
		}
		splices = append(splices, edit.Splice{File: file, Text: string(copied.Document().Source)})
	}
	return splices, nil
}

// hasRecord reports whether a list has an object with one of these names.
func hasRecord(list *edit.Node, names ...string) bool {
	return list.Kind == edit.List && slices.ContainsFunc(list.Items, func(record *edit.Item) bool {
		return slices.ContainsFunc(record.Value.Items, func(field *edit.Item) bool {
			return nameField.MatchString(field.Key) && slices.Contains(names, field.Value.Value().Text)
		})
	})
}
