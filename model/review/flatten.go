package review

import (
	"encoding/json"
	"strconv"

	"pvefleet/model"
	"pvefleet/model/impact"
)

// flattener turns the value trees of a plan into attributes, and notes each secret on its way.
type flattener struct {
	// paths holds each path once: a thousand guests have the same hundred paths.
	paths   map[string]pathInfo
	secrets map[string]bool
	path    []byte
	into    model.Attributes
}

type pathInfo struct {
	path        string
	namedSecret bool
}

func newFlattener() flattener {
	return flattener{paths: map[string]pathInfo{}, secrets: map[string]bool{}}
}

// flatten takes a value with its parallel trees of unknown and sensitive marks.
func (f *flattener) flatten(value, unknown, sensitive any) model.Attributes {
	if value == nil && unknown != true {
		return nil
	}
	f.into = make(model.Attributes, min(len(f.into), 128))
	f.walk(value, unknown, sensitive)
	return f.into
}

func (f *flattener) walk(value, unknown, sensitive any) {
	if unknown == true {
		f.put(model.Value{Unknown: true, Sensitive: sensitive == true})
		return
	}
	switch value := value.(type) {
	case map[string]any:
		unknowns, _ := unknown.(map[string]any)
		for key, member := range value {
			f.descend(key, member, unknowns[key], memberMark(sensitive, key))
		}
		for key, mark := range unknowns {
			if _, present := value[key]; !present {
				f.descend(key, nil, mark, memberMark(sensitive, key))
			}
		}
	case []any:
		for i, element := range value {
			f.descend(strconv.Itoa(i), element, elementMark(unknown, i), elementMark(sensitive, i))
		}
	case string:
		f.noteSecrets(value, f.put(model.Value{Text: value, Sensitive: sensitive == true}))
	case json.Number:
		f.put(model.Value{Text: value.String(), Sensitive: sensitive == true})
	case bool:
		f.put(model.Value{Text: strconv.FormatBool(value), Sensitive: sensitive == true})
	}
}

func (f *flattener) descend(step string, value, unknown, sensitive any) {
	length := len(f.path)
	if length > 0 {
		f.path = append(f.path, '.')
	}
	f.path = append(f.path, step...)
	f.walk(value, unknown, sensitive)
	f.path = f.path[:length]
}

// put stores a value at the current path, and reports whether it is a secret.
func (f *flattener) put(value model.Value) bool {
	info, known := f.paths[string(f.path)]
	if !known {
		path := string(f.path)
		info = pathInfo{path: path, namedSecret: impact.IsSecretName(lastName(path))}
		f.paths[path] = info
	}
	f.into[info.path] = value
	return value.Sensitive || info.namedSecret
}

// A mark on a collection holds for all that is in it.
func memberMark(mark any, key string) any {
	if members, ok := mark.(map[string]any); ok {
		return members[key]
	}
	return mark == true
}

func elementMark(mark any, index int) any {
	if elements, ok := mark.([]any); ok && index < len(elements) {
		return elements[index]
	}
	return mark == true
}
