package fieldtree

import (
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/config"
)

// Path is the fields that lead to a nested value, the outermost first.
type Path []config.Field

// Last returns the innermost field.
func (r Path) Last() config.Field { return r[len(r)-1] }

// Keys returns the names of the fields.
func (r Path) Keys() []string {
	keys := make([]string, len(r))
	for i, field := range r {
		keys[i] = field.Name
	}
	return keys
}

func (r Path) String() string { return strings.Join(r.Keys(), ".") }

// Then returns a new path with one more field.
func (r Path) Then(field config.Field) Path { return append(slices.Clip(r), field) }

// Required reports whether a field must have a value. Inside an optional object that is left out, no field must.
func (r Path) Required() bool {
	return !r.Last().Optional && !slices.ContainsFunc(r[:len(r)-1], func(above config.Field) bool {
		return above.Optional && above.Node == nil && !HasValue(above.Value)
	})
}

// PathOf returns a path of fields that have only names.
func PathOf(keys []string) (fields Path) {
	for _, key := range keys {
		fields = append(fields, config.Field{Name: key})
	}
	return fields
}

// Leaves returns the path to each value that is typed on one line.
func Leaves(above Path, fields []config.Field) (routes []Path) {
	for _, field := range fields {
		if IsScalar(field) || IsScalarList(field) {
			routes = append(routes, above.Then(field))
		} else {
			routes = append(routes, Leaves(above.Then(field), Children(field))...)
		}
	}
	return routes
}

// SplitPath accepts disks.1.size, disks[1].size and labels["a"].
func SplitPath(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(`.[]"`, r) })
}

// Follow returns the path that keys name, or nil. It may end in a new key of a map, or one past the end of a list.
func Follow(above Path, fields []config.Field, keys []string) Path {
	if len(keys) == 0 {
		return above
	}
	// A key may contain dots.
	for length := 1; length <= len(keys); length++ {
		name := strings.Join(keys[:length], ".")
		if i := slices.IndexFunc(fields, func(f config.Field) bool { return f.Name == name }); i >= 0 {
			if found := Follow(above.Then(fields[i]), Children(fields[i]), keys[length:]); found != nil {
				return found
			}
		}
	}
	if len(above) == 0 {
		return nil
	}
	switch kind := KindOf(above.Last()); {
	case kind == config.ListType && len(fields) == 1 && !attrpath.IsIndex(keys[0]):
		return Follow(above.Then(fields[0]), Children(fields[0]), keys)
	case kind == config.ObjectType && keys[0] == "0":
		return Follow(above, fields, keys[1:])
	case kind == config.MapType, kind == config.AnyType, kind == config.ListType && keys[0] == strconv.Itoa(len(fields)):
		fresh := Element(above.Last(), keys[0])
		if kind == config.ListType && len(fields) > 0 {
			fresh.Value = InNextSlot(fields[len(fields)-1].Value)
		}
		return Follow(above.Then(fresh), Children(fresh), keys[1:])
	}
	return nil
}

// FindField is like Follow, but also accepts the last name of a nested field if it is unique.
func FindField(fields []config.Field, path string) (Path, error) {
	if found := Follow(nil, fields, SplitPath(path)); found != nil {
		return found, nil
	}
	var matches []Path
	var names []string
	for _, leaf := range Leaves(nil, fields) {
		if strings.EqualFold(leaf.Last().Name, path) {
			matches, names = append(matches, leaf), append(names, leaf.String())
		}
	}
	switch len(matches) {
	case 0:
		return nil, nil
	case 1:
		return matches[0], nil
	}
	return nil, model.Errorf(model.ErrUsage, "several fields have this name: write one of %s", strings.Join(names, ", "))
}

// KeysInEntry returns an origin's path in the guest's entry, and whether the origin is in the entry.
func KeysInEntry(origin config.Origin) ([]string, bool) {
	return origin.Field, origin.Field != nil && !origin.IsKey
}

// Exists reports whether a path goes through existing list elements only, and not through a new one.
func Exists(asked, fields Path) bool {
	for i := 1; i < len(fields); i++ {
		if KindOf(fields[i-1]) == config.ListType && fields[i].Name == strconv.Itoa(len(Children(fields[i-1]))) {
			return false
		}
	}
	return len(asked) == len(fields)
}
