package adding

import (
	"path"
	"slices"
	"strconv"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/tfaddr"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/lookup"
	"pvefleet/model/workflow/editing/internal/solve"
)

// copyCompanions returns the splices that copy the original's values outside its entry for the new guests.
// held is the number of guests that an indexed list serves so far. The list grows only as much as the new guests need.
func copyCompanions(d *draft.Draft, like model.Guest, entry config.Entry, names []string, held int) (splices []edit.Splice, err error) {
	for _, companion := range entry.Companions {
		original, err := d.Node(companion)
		if err != nil {
			return nil, err
		}
		var copies []edit.Splice
		switch {
		case original.Owner == nil:
			copies, err = copySiblingFile(d, original, like, names)
		case original.Owner.Parent.Kind == edit.List && entry.Positional && companion.Key == strconv.Itoa(tfaddr.Index(like.Address)):
			spare := max(len(original.Owner.Parent.Items)-held, 0)
			copies, err = copyMember(original, like, names[min(spare, len(names)):], false)
		default:
			copies, err = copyMember(original, like, names, true)
		}
		if err != nil {
			return nil, err
		}
		splices = append(splices, copies...)
	}
	return splices, nil
}

// copyMember copies a member of a collection for each name. If members are looked up by name, an existing one is kept.
func copyMember(original *edit.Node, like model.Guest, names []string, byName bool) ([]edit.Splice, error) {
	collection := original.Owner.Parent
	for _, name := range names {
		key := nameInCopy(like, name, like.Key)
		if collection.Field(key) != nil || byName && hasRecord(collection, key, name) {
			continue
		}
		copied, err := insertCopy(original, collection, collection.Items[len(collection.Items)-1], key)
		if err == nil {
			copied, err = namedCopy(copied, like, name)
		}
		if err != nil {
			return nil, err
		}
		collection = copied.Owner.Parent
	}
	return original.Document().To(collection.Document()), nil
}

// nameInCopy returns the new guest's version of a text that is the original's name, or the key in that name.
func nameInCopy(like model.Guest, name, text string) string {
	if inner, wrapped := solve.InnerText(like.Name, name, text); wrapped {
		return inner
	}
	return name
}

// namedCopy replaces the original's name with the new guest's name in the copy of a record.
func namedCopy(copied *edit.Node, like model.Guest, name string) (_ *edit.Node, err error) {
	var splices []edit.Splice
	copied.Walk(func(node *edit.Node) {
		text := node.Value().Text
		holdsName := node == copied || node.Owner.Parent == copied && lookup.NameField.MatchString(node.Owner.Key) && text != like.Node
		if holdsName && node.Kind == edit.Literal && (text == like.Name || text == like.Key) && err == nil {
			var named []edit.Splice
			named, err = node.Replace(edit.String(nameInCopy(like, name, text)))
			splices = append(splices, named...)
		}
	})
	if err != nil || len(splices) == 0 {
		return copied, err
	}
	return nodeAfter(copied, splices, func(n *edit.Node) *edit.Node { return n })
}

// copySiblingFile returns the splices that write a file like the original's for each new guest.
func copySiblingFile(d *draft.Draft, original *edit.Node, like model.Guest, names []string) (splices []edit.Splice, err error) {
	source := original.Document().File
	folder, _ := path.Split(source)
	for _, name := range names {
		file, err := d.NewFileName(folder, nameInCopy(like, name, lookup.FileStem(source)), path.Ext(source))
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
			return lookup.NameField.MatchString(field.Key) && slices.Contains(names, field.Value.Value().Text)
		})
	})
}
