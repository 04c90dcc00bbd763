package adding

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/check"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/lists"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/input"
	"pvefleet/model/workflow/editing/internal/lookup"
	"pvefleet/model/workflow/editing/internal/solve"
	"pvefleet/model/workflow/editing/internal/writing"
)

// copier writes copies of an entry under new names.
// It works on the text alone, because a collection with two entries of the same name may not evaluate.
type copier struct {
	*draft.Draft
	like  model.Guest
	entry config.Entry
	// names are the places in the entry that contain the guest's name, and surplus are those that a copy drops.
	names, surplus []fieldtree.Path
	// numbered are the fields that are both the guest's key and its VMID or address. A copy needs its own before it can be evaluated.
	numbered  map[model.Fact]fieldtree.Path
	allocator *check.Allocator
	// vmids holds the VMIDs that are already chosen, by name.
	vmids map[string]int
}

func copyEntry(d *draft.Draft, from blueprint, entry config.Entry, names []string, withDefaults bool) (*draft.Draft, error) {
	c := copier{Draft: d, like: *from.like, entry: entry, allocator: Allocator(d)}
	c.names, c.numbered = lookup.NameFields(d, c.like, entry), lookup.NumberedFields(d, c.like, entry)
	if c.vmids = from.vmids; len(names) == 1 {
		c.vmids = map[string]int{names[0]: from.vmid}
	}
	if withDefaults && entry.Typed {
		c.surplus = c.optionalFields()
	}
	original, err := d.Node(entry.Node)
	if err != nil {
		return nil, err
	}
	if original.Owner == nil {
		return c.copyFile(original, names)
	}
	collection := original.Owner.Parent
	if from.into != nil && from.into.Node != entry.Collection {
		if c.Draft, collection, err = openCollection(d, *from.into); err != nil {
			return nil, err
		}
	}
	if collection.Kind == edit.List && len(c.names)+len(c.numbered) == 0 && !entry.Positional {
		return nil, model.Errorf(model.ErrRefused, "the entry of %s (%s) does not contain its name, so a copy cannot be renamed: "+
			"add the guest by hand", c.like.Label(), entry.Node.Location)
	}
	start := collection.Document()
	end, err := c.insertCopies(original, collection, names, true)
	if err != nil {
		return nil, err
	}
	// A copied block counts from zero again, so it would not read what is added to a list.
	if c.Draft != d || entry.Group || entry.Node.Kind == config.Block {
		entry.Companions = nil
	}
	splices, err := copyCompanions(c.Draft, c.like, entry, names, len(original.Owner.Parent.Items))
	if err != nil {
		return nil, err
	}
	return c.With(append(splices, start.To(end)...))
}

// insertCopies returns the collection's document with a copy for each name.
func (c copier) insertCopies(original, into *edit.Node, names []string, sideBySide bool) (*edit.Document, error) {
	keys := c.keysFor(names)
	// The first copy fixes how the collection ends. The others are then inserted together, unless two have the same key.
	sideBySide = sideBySide && len(lists.Set(keys)) == len(keys)
	collection, after := into, c.lastRelative(original, into, names[0])
	var versions [][]byte
	for i, name := range names {
		copied, err := insertCopy(original, collection, after, keys[i])
		if err == nil {
			copied, err = c.adapt(copied, name)
		}
		if err != nil {
			return nil, err
		}
		if i > 0 && sideBySide {
			versions = append(versions, copied.Document().Source)
		} else {
			collection, after = copied.Owner.Parent, copied.Owner
		}
	}
	if len(versions) == 0 {
		return collection.Document(), nil
	}
	if joined, err := collection.Document().WithInsertions(versions); err == nil {
		return joined, nil
	}
	// In this layout a copy also changes its neighbours.
	c.allocator = Allocator(c.Draft)
	return c.insertCopies(original, into, names, false)
}

// copyFile handles a fleet with one data file for each guest.
func (c copier) copyFile(original *edit.Node, names []string) (*draft.Draft, error) {
	folder, base := path.Split(original.Document().File)
	contents := map[string][]byte{}
	for _, name := range names {
		stem, _ := solve.InnerText(c.like.Name, name, strings.TrimSuffix(base, path.Ext(base)))
		file, err := c.NewFileName(folder, cmp.Or(stem, name), path.Ext(base))
		if err != nil {
			return nil, err
		}
		copied, err := c.adapt(original, name)
		if err != nil {
			return nil, err
		}
		contents[file] = copied.Document().Source
	}
	return c.WithFiles(contents)
}

// lastRelative returns the entry to insert a copy after: the last one with a similar name in a map, or else the last of all.
func (c copier) lastRelative(original, collection *edit.Node, name string) *edit.Item {
	if collection != original.Owner.Parent {
		return nil
	}
	last := collection.Items[len(collection.Items)-1]
	if original.Owner.IsBlock() {
		last = original.Owner
	}
	for _, item := range collection.Items {
		key := item.Key
		if item.IsBlock() && item.Key == original.Owner.Key {
			key = item.Labels[len(item.Labels)-1]
		}
		if collection.Kind != edit.List && sameStem(model.Guest{Key: key}, name) {
			last = item
		}
	}
	return last
}

// insertCopy returns the copy, in a new version of the collection's document.
func insertCopy(original, collection *edit.Node, after *edit.Item, key string) (*edit.Node, error) {
	labels := slices.Clone(original.Owner.Labels)
	taken := collection.Field(key)
	if len(labels) > 0 {
		labels[len(labels)-1] = key
		taken = collection.Block(original.Owner.Key, labels...)
	}
	if taken != nil {
		return nil, model.Errorf(model.ErrRefused, "%s:%d already has an entry named %s, which currently declares no guest: choose another name",
			collection.Document().File, taken.Value.Line(), key)
	}
	target := collection.Document()
	if after == nil || original.Document().File != target.File || original.Owner.Parent.In(target) != collection {
		return addTo(collection, key, original.Value())
	}
	index := original.Owner.Index()
	if sibling := collection.Items[index].Value; sibling.Text() != original.Text() {
		// Earlier copies went in ahead of the original.
		index = slices.IndexFunc(collection.Items, func(item *edit.Item) bool { return item.Value.Text() == original.Text() })
	}
	splices, err := collection.Items[index].CopyAfter(after, key)
	if err != nil {
		return nil, err
	}
	return nodeAfter(collection, splices, func(n *edit.Node) *edit.Node { return n.Items[after.Index()+1].Value })
}

func addTo(collection *edit.Node, key string, value edit.Value) (*edit.Node, error) {
	splices, err := collection.Add(key, value)
	if err != nil {
		return nil, err
	}
	return nodeAfter(collection, splices, func(n *edit.Node) *edit.Node { return n.Items[len(n.Items)-1].Value })
}

// nodeAfter applies splices, finds node again in the result, and returns what pick selects from it.
func nodeAfter(node *edit.Node, splices []edit.Splice, pick func(*edit.Node) *edit.Node) (*edit.Node, error) {
	document, err := node.Document().With(splices)
	if err != nil {
		return nil, err
	}
	return pick(node.In(document)), nil
}

// adapt writes the name into a copy, and removes the surplus fields.
func (c copier) adapt(copied *edit.Node, name string) (*edit.Node, error) {
	change := func(splices []edit.Splice, err error) error {
		if err == nil && len(splices) > 0 {
			copied, err = nodeAfter(copied, splices, func(n *edit.Node) *edit.Node { return n })
		}
		return err
	}
	for _, fields := range c.names {
		where := writing.PlaceOf(copied, fields)
		text, _ := solve.InnerText(c.like.Name, name, where.Current.Text)
		if err := change(where.Put(edit.String(cmp.Or(text, name)))); err != nil {
			return nil, err
		}
	}
	for fact, fields := range c.numbered {
		where := writing.PlaceOf(copied, fields)
		if err := change(where.Put(input.Guess(c.nextNumber(name, fact, where.Current.Text)))); err != nil {
			return nil, err
		}
	}
	for _, fields := range c.surplus {
		if err := change(writing.PlaceOf(copied, fields).Unset()); err != nil {
			return nil, err
		}
	}
	return copied, nil
}

// keysFor derives each new key from the name, VMID or address, in the same way as the original's key.
func (c copier) keysFor(names []string) []string {
	old := lookup.KeyOf(c.entry.Node)
	keys := make([]string, len(names))
	for i, name := range names {
		host, _, _ := strings.Cut(name, ".")
		switch inner, _ := solve.InnerText(c.like.Name, name, old); {
		case lookup.KeyFeeds(c.Draft, c.like, c.like.FactPath(model.FactVMID)) && attrpath.IsIndex(old):
			keys[i] = c.nextNumber(name, model.FactVMID, old)
		case lookup.KeyFeeds(c.Draft, c.like, c.like.FactPath(model.FactIP)) && !input.IsWord(old):
			keys[i] = c.nextNumber(name, model.FactIP, old)
		case lookup.KeyFeeds(c.Draft, c.like, c.like.FactPath(model.FactName)):
			keys[i] = cmp.Or(inner, name)
		case strings.Contains(old, "_") && !strings.Contains(old, "-"):
			keys[i] = strings.ReplaceAll(host, "-", "_")
		default:
			keys[i] = host
		}
		if c.entry.Node.Kind == config.Block {
			keys[i] = writing.BlockLabel(keys[i])
		}
	}
	return keys
}

// nextNumber returns the new value for the text that sets the original's VMID or address, so that a copy gets the next free one.
func (c copier) nextNumber(name string, fact model.Fact, key string) string {
	old, wanted := c.like.IP(), ""
	if fact == model.FactVMID {
		old, wanted = strconv.Itoa(c.like.VMID), strconv.Itoa(cmp.Or(c.vmids[name], c.allocator.VMID(c.like.VMID)))
	} else {
		wanted, _ = c.allocator.Address(old)
	}
	if candidates := solve.SourceValues(old, wanted, edit.String(key)); len(candidates) > 0 {
		return candidates[0].Text
	}
	return wanted
}

// optionalFields returns the fields to drop when no guest was named to copy: all that have a default,
// except the VMID and network settings.
func (c copier) optionalFields() (surplus []fieldtree.Path) {
	feeds := lookup.Feeds(c.Draft, c.like, c.entry)
	for _, field := range c.entry.Fields {
		needed := slices.ContainsFunc(c.names, func(r fieldtree.Path) bool { return len(r) > 0 && r[0].Name == field.Name })
		for _, fields := range fieldtree.Leaves(nil, []config.Field{field}) {
			fact := input.UseOf(c.like, fields.Last(), feeds[fields.String()]).Fact
			needed = needed || fact == model.FactVMID || fact == model.FactIP || fact == model.FactGateway ||
				slices.ContainsFunc(feeds[fields.String()], input.NetworkAttribute.MatchString)
		}
		if field.Optional && field.Node != nil && !needed {
			surplus = append(surplus, fieldtree.Path{field})
		}
	}
	return surplus
}
