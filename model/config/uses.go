package config

import "strconv"

// Use is one attribute of a resource that depends on a field of its entry.
type Use struct {
	// Field is the path in the entry, and Attribute the dotted path in the resource.
	Field     []string
	Attribute string
	// Selects is set when the field only picks the value, or decides how many blocks there are.
	Selects bool
}

// Uses lists the attributes that depend on a guest's entry, including null arguments and empty dynamic blocks.
func (r *Root) Uses(address string) (uses []Use) {
	note := func(attribute string, v *value, role Role) {
		t := r.newTracer(address, false)
		t.walk(v, role)
		for _, origin := range t.origins {
			if len(origin.Field) > 0 && !origin.IsKey {
				uses = append(uses, Use{Field: origin.Field, Attribute: attribute, Selects: origin.Role == Selects})
			}
		}
	}
	var visit func(b body, prefix string)
	visit = func(b body, prefix string) {
		for _, setting := range b.settings {
			if setting.value != nil {
				note(prefix+setting.name, setting.value, Direct)
			}
			for _, repeat := range setting.repeats {
				note(prefix+setting.name, repeat, Selects)
			}
			for i, nested := range setting.blocks {
				visit(nested, prefix+setting.name+"."+strconv.Itoa(i)+".")
			}
		}
	}
	if i := r.instances[address]; i != nil {
		visit(r.bodyOf(i), "")
	}
	return uses
}
