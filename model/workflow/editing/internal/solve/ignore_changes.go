package solve

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"pvefleet/model/attrpath"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/wording"
	"pvefleet/model/workflow/editing/internal/writing"
)

// Ignore adds an attribute path to the ignore_changes of a guest's resource, and checks that it took effect.
func Ignore(d *draft.Draft, address, path string) (*draft.Draft, error) {
	isIgnored := func(d *draft.Draft) bool {
		guest, _ := d.Guest(address)
		return guest.Ignores(path)
	}
	if isIgnored(d) {
		return d, nil
	}
	entry, err := d.Root.Entry(address)
	if err != nil {
		return nil, err
	}
	splices, err := IgnoreSplices(d, entry, path)
	if err != nil {
		return nil, err
	}
	next, err := d.With(splices)
	if err == nil && !isIgnored(next) {
		err = fmt.Errorf("an override file sets the lifecycle of %s: add %s there by hand", wording.Place(entry.Resource), path)
	}
	return next, err
}

// IgnoreSplices returns the splices that add an attribute path to the ignore_changes of an entry's resource.
func IgnoreSplices(d *draft.Draft, entry config.Entry, path string) ([]edit.Splice, error) {
	resource, err := d.Node(entry.Resource)
	if err != nil {
		return nil, err
	}
	reference, err := attributeReference(path, resource.Document().Syntax)
	if err != nil {
		return nil, err
	}
	where := writing.Place{Start: resource, Fields: fieldtree.Path{{Name: "lifecycle"}, {Name: "ignore_changes"}}}
	if list, rest := where.Written(); len(rest) == 0 {
		return list.Add("", reference)
	}
	return where.Put(edit.ListOf(reference))
}

// attributeReference formats "disk.0.size" as disk[0].size.
func attributeReference(path string, syntax edit.Syntax) (edit.Value, error) {
	var reference strings.Builder
	for i, key := range strings.Split(path, ".") {
		switch {
		case i > 0 && attrpath.IsIndex(key):
			reference.WriteString("[" + key + "]")
		case hclsyntax.ValidIdentifier(key):
			reference.WriteString("."[:min(i, 1)] + key)
		default:
			return edit.Value{}, wording.Usagef("%q is not the path of an attribute", path)
		}
	}
	if syntax != edit.HCL {
		return edit.String(reference.String()), nil
	}
	return edit.Code(reference.String()), nil
}
