package tfstate

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/lists"
	"pvefleet/model/redact"
	"pvefleet/model/tfaddr"
)

// object is a JSON object whose members pass through untouched unless they are set.
type object map[string]json.RawMessage

func (o object) text(name string) (text string) {
	_ = json.Unmarshal(o[name], &text)
	return text
}

func set[T any](o object, name string, value T) { o[name], _ = json.Marshal(value) }

// Entry is one resource instance as stored in the state, secrets included.
type Entry struct {
	Address  string          `json:"address"`
	Provider string          `json:"provider"`
	Instance json.RawMessage `json:"instance"`
}

func (e Entry) fields() object {
	fields := object{}
	_ = json.Unmarshal(e.Instance, &fields)
	return fields
}

// Dependencies returns the addresses, without keys, of the resource's dependencies.
func (e Entry) Dependencies() (blocks []string) {
	_ = json.Unmarshal(e.fields()["dependencies"], &blocks)
	return blocks
}

// Resource decodes the entry and adds its passwords to the redactor.
func (e Entry) Resource(redactor *redact.Redactor) model.Resource {
	var instance stateInstance
	decoder := json.NewDecoder(bytes.NewReader(e.Instance))
	decoder.UseNumber()
	_ = decoder.Decode(&instance)
	return model.Resource{Address: e.Address, Type: tfaddr.Type(e.Address), Attributes: instance.attributes(&model.Flattener{}, redactor)}
}

// With returns the entry with some top-level attributes changed. Numbers stay numbers, and unset attributes stay unset.
func (e Entry) With(values map[string]string) Entry {
	fields, attributes := e.fields(), object{}
	_ = json.Unmarshal(fields["attributes"], &attributes)
	for name, value := range values {
		switch old := attributes[name]; {
		case len(old) == 0 || string(old) == "null":
		case old[0] == '"':
			set(attributes, name, value)
		default:
			set(attributes, name, json.Number(value))
		}
	}
	set(fields, "attributes", attributes)
	e.Instance, _ = json.Marshal(fields)
	return e
}

// File is a whole state. Everything that Put does not replace is written back unchanged, including unknown members.
type File struct {
	top    object
	blocks []*block
	serial uint64
}

type block struct {
	fields    object
	address   string
	instances []object
}

// Open reads the output of "state pull". Empty content is a new, empty state.
func Open(content []byte) (*File, error) {
	f := &File{top: object{}}
	if len(bytes.TrimSpace(content)) == 0 {
		set(f.top, "version", stateFormat)
		return f, nil
	}
	var head struct {
		Version   int
		Serial    uint64
		Resources []object
	}
	if err := json.Unmarshal(content, &head); err != nil {
		return nil, fmt.Errorf("reading the state: %w", err)
	}
	if head.Version != stateFormat {
		return nil, unsupportedFormat(head.Version)
	}
	f.serial = head.Serial
	for _, fields := range head.Resources {
		b := &block{fields: fields}
		if err := json.Unmarshal(fields["instances"], &b.instances); err != nil {
			return nil, fmt.Errorf("reading the state: %w", err)
		}
		if fields.text("mode") == managed {
			b.address = blockAddress(fields.text("module"), fields.text("type"), fields.text("name"))
		}
		f.blocks = append(f.blocks, b)
	}
	return f, json.Unmarshal(content, &f.top)
}

// Lineage identifies this state. It is "" for a new one.
func (f *File) Lineage() string { return f.top.text("lineage") }

// addressOf is "" for a data source, and for a deposed object, which shares its address with the current one.
func (b *block) addressOf(instance object) string {
	if b.address == "" || instance.text("deposed") != "" {
		return ""
	}
	switch key := string(instance["index_key"]); {
	case strings.HasPrefix(key, `"`):
		return b.address + tfaddr.Suffix(instance.text("index_key"))
	case key == "" || key == "null":
		return b.address
	default:
		return b.address + "[" + key + "]"
	}
}

// Entries returns every managed resource instance by its address.
func (f *File) Entries() map[string]Entry {
	entries := map[string]Entry{}
	for _, b := range f.blocks {
		for _, instance := range b.instances {
			if address := b.addressOf(instance); address != "" {
				content, _ := json.Marshal(instance)
				entries[address] = Entry{Address: address, Provider: b.fields.text("provider"), Instance: content}
			}
		}
	}
	return entries
}

// Put adds or replaces the entry at its address. It clears the tainted status, which would cause a replacement.
func (f *File) Put(entry Entry) error {
	steps, instance := tfaddr.Steps(entry.Address), entry.fields()
	if tfaddr.Type(entry.Address) == "" || instance["attributes"] == nil {
		return fmt.Errorf("the kept state entry of %q is damaged", entry.Address)
	}
	own, module := steps[len(steps)-1], strings.Join(steps[:len(steps)-1], ".")
	delete(instance, "status")
	delete(instance, "index_key")
	if suffix := tfaddr.LastSuffix(own); strings.HasPrefix(suffix, `["`) {
		set(instance, "index_key", tfaddr.Key(own))
	} else if suffix != "" {
		set(instance, "index_key", tfaddr.Index(own))
	}
	b := f.blockFor(module, tfaddr.Block(own), entry.Provider)
	if at := slices.IndexFunc(b.instances, func(other object) bool { return b.addressOf(other) == entry.Address }); at >= 0 {
		b.instances[at] = instance
	} else {
		b.instances = append(b.instances, instance)
	}
	set(b.fields, "instances", b.instances)
	return nil
}

func (f *File) blockFor(module, typeAndName, provider string) *block {
	resourceType, name, _ := strings.Cut(typeAndName, ".")
	address := blockAddress(module, resourceType, name)
	if at := slices.IndexFunc(f.blocks, func(b *block) bool { return b.address == address }); at >= 0 {
		return f.blocks[at]
	}
	b := &block{fields: object{}, address: address}
	members := map[string]string{"module": module, "mode": managed, "type": resourceType, "name": name, "provider": provider}
	for member, value := range members {
		if value != "" {
			set(b.fields, member, value)
		}
	}
	f.blocks = append(f.blocks, b)
	return b
}

// Successor returns the state with its serial incremented. Terraform refuses the push if anyone else has written since.
func (f *File) Successor() ([]byte, error) {
	resources := lists.Map(f.blocks, func(b *block) object { return b.fields })
	if f.Lineage() == "" {
		set(f.top, "lineage", strings.ToLower(rand.Text()))
	}
	set(f.top, "resources", resources)
	set(f.top, "serial", f.serial+1)
	return json.MarshalIndent(f.top, "", "  ")
}
