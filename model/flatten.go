package model

import (
	"encoding/json"
	"strconv"

	"pvefleet/model/internal/provider"
)

// Flattener turns the JSON values of a plan or a state into Attributes. Decode them with UseNumber.
type Flattener struct {
	// Text, if set, is shown each string with its path.
	Text func(path string, value Value)

	// paths contains each path once: a thousand guests have the same hundred paths.
	paths map[string]string
	path  []byte
	into  Attributes
}

// Flatten takes a value with its parallel trees of unknown and sensitive marks.
func (f *Flattener) Flatten(value, unknown, sensitive any) Attributes {
	if value == nil && unknown != true {
		return nil
	}
	if f.paths == nil {
		f.paths = map[string]string{}
	}
	f.into = make(Attributes, min(len(f.into), 128))
	f.walk(value, unknown, sensitive)
	return f.into
}

func (f *Flattener) walk(value, unknown, sensitive any) {
	if unknown == true {
		f.put(Value{Unknown: true, Sensitive: sensitive == true})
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
			before := len(f.into)
			f.descend(strconv.Itoa(i), element, elementMark(unknown, i), elementMark(sensitive, i))
			if len(f.into) == before {
				f.keepEmpty(i)
			}
		}
	case string:
		text := Value{Text: value, Sensitive: sensitive == true}
		if path := f.put(text); f.Text != nil {
			f.Text(path, text)
		}
	case json.Number:
		f.put(Value{Text: value.String(), Sensitive: sensitive == true})
	case bool:
		f.put(Value{Text: strconv.FormatBool(value), Sensitive: sensitive == true})
	}
}

func (f *Flattener) descend(step string, value, unknown, sensitive any) {
	length := len(f.path)
	if length > 0 {
		f.path = append(f.path, '.')
	}
	f.path = append(f.path, step...)
	f.walk(value, unknown, sensitive)
	f.path = f.path[:length]
}

func (f *Flattener) keepEmpty(index int) {
	if block := string(f.path) + "." + strconv.Itoa(index); provider.CountsWhenEmpty(block) {
		f.into[block] = Value{}
	}
}

// put stores a value at the current path, and returns that path.
func (f *Flattener) put(value Value) string {
	path, known := f.paths[string(f.path)]
	if !known {
		path = string(f.path)
		f.paths[path] = path
	}
	f.into[path] = value
	return path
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
