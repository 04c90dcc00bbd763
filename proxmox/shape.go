package proxmox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// otherKeys replaces every key that pvefleet does not decode, since a key can be a name or a path.
const otherKeys = "*"

// agentReplies holds the types that are decoded in a second step, which the type of the reply does not show.
type agentReplies struct {
	Data, Result, Error, Class, Desc text
	reportedInterface
	reportedFileSystem
}

// shape records the JSON types seen at one position in the responses, without any value.
type shape struct {
	kinds    map[string]bool
	elements *shape
	fields   map[string]*shape
}

func (s *shape) addBody(body []byte, wanted reflect.Type) {
	var value any
	switch body = bytes.TrimSpace(body); {
	case json.Unmarshal(body, &value) == nil:
		known := map[string]bool{}
		addFieldNames(known, wanted)
		addFieldNames(known, reflect.TypeFor[agentReplies]())
		s.add(value, known)
	case len(body) == 0:
		s.addKind("empty")
	case body[0] == '<':
		s.addKind("HTML")
	default:
		s.addKind("not JSON")
	}
}

func addFieldNames(known map[string]bool, t reflect.Type) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		addFieldNames(known, t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			tag, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name := strings.ToLower(cmp.Or(tag, field.Name)); field.Anonymous || !known[name] {
				known[name] = true
				addFieldNames(known, field.Type)
			}
		}
	}
}

func (s *shape) addKind(kind string) {
	if s.kinds == nil {
		s.kinds = map[string]bool{}
	}
	s.kinds[kind] = true
}

func (s *shape) add(value any, known map[string]bool) {
	switch value := value.(type) {
	case nil:
		s.addKind("null")
	case bool:
		s.addKind("bool")
	case float64:
		s.addKind("number")
	case string:
		s.addKind("string")
	case []any:
		s.elements = cmp.Or(s.elements, &shape{})
		for _, element := range value {
			s.elements.add(element, known)
		}
	case map[string]any:
		if s.fields == nil {
			s.fields = map[string]*shape{}
		}
		for key, field := range value {
			if !known[key] {
				key = otherKeys
			}
			s.fields[key] = cmp.Or(s.fields[key], &shape{})
			s.fields[key].add(field, known)
		}
	}
}

// String returns, for example, {data: [{name: null|string, vmid: number}]}.
func (s *shape) String() string {
	kinds := slices.Sorted(maps.Keys(s.kinds))
	if s.elements != nil {
		kinds = append(kinds, "["+s.elements.String()+"]")
	}
	if s.fields != nil {
		var fields []string
		for _, key := range slices.Sorted(maps.Keys(s.fields)) {
			fields = append(fields, key+": "+s.fields[key].String())
		}
		kinds = append(kinds, "{"+strings.Join(fields, ", ")+"}")
	}
	return strings.Join(kinds, "|")
}
