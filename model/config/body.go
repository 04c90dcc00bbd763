package config

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
)

// metaArguments are Terraform's own, and no attributes of a resource.
var metaArguments = []string{"count", "for_each", "provider", "depends_on", "lifecycle", "provisioner", "connection"}

// body is an evaluated block.
type body struct {
	node     *Node
	settings []setting
}

// setting is an argument, or all the nested blocks of one type.
type setting struct {
	name string
	// value is set for an argument, and for blocks whose number is unknown.
	value  *value
	blocks []body
	// repeats holds the for_each of the dynamic blocks.
	repeats []*value
}

func (b body) find(name string) *setting {
	for i := range b.settings {
		if b.settings[i].name == name {
			return &b.settings[i]
		}
	}
	return nil
}

func (s scope) body(n *Node, skip []string) body {
	result := body{node: n, settings: make([]setting, 0, len(n.Children))}
	for _, child := range n.Children {
		name := settingName(child)
		if slices.Contains(skip, name) {
			continue
		}
		target := result.find(name)
		if target == nil {
			result.settings = append(result.settings, setting{name: name})
			target = &result.settings[len(result.settings)-1]
		}
		switch {
		case child.Kind != Block:
			// Each part of the value becomes an attribute.
			if target.value = s.evaluate(child); target.value.items != nil && s.in(child).spend(target.value.size) != nil {
				target.value = unknown(s.fatal.Error())
			}
		case name == child.Key:
			target.blocks = append(target.blocks, s.body(child, nil))
		default:
			s.in(child).dynamic(child, target)
		}
	}
	return result
}

func (s scope) dynamic(n *Node, target *setting) {
	forEach, content := n.Child("for_each"), n.Child("content")
	if forEach == nil || content == nil {
		target.value = s.failed(n, invalid("a dynamic block needs for_each and content"))
		return
	}
	source, err := iterable(s.evaluate(forEach))
	if err != nil {
		source = s.failed(forEach, err)
	}
	target.repeats = append(target.repeats, source)
	if !source.known() {
		target.value = unknownFrom(source)
	}
	iterator := target.name
	if named := n.Child("iterator").syntax(); named != nil {
		iterator = hcl.ExprAsKeyword(named)
	}
	for i, item := range source.items {
		if err := s.spend(4); err != nil {
			target.value = unknown(err.Error())
			return
		}
		target.blocks = append(target.blocks, s.bind(iterator, pair(keyAndValue, source.keyAt(i), item), false).body(content, nil))
	}
}

// flatten adds the body's primitives to attributes, under their dotted paths.
func (b body) flatten(prefix string, attributes model.Attributes, rules *provider.Rules) {
	for _, setting := range b.settings {
		if setting.value != nil {
			flattenValue(setting.value, prefix+setting.name, attributes)
			continue
		}
		for i, nested := range setting.blocks {
			path, before := prefix+setting.name+"."+strconv.Itoa(i)+".", len(attributes)
			if rules.NoBlocks {
				path = prefix + setting.name + "." // JSON spells an object as it does a block.
			}
			nested.flatten(path, attributes, rules)
			if block := path[:len(path)-1]; len(attributes) == before && provider.CountsWhenEmpty(block) {
				attributes[block] = model.Value{}
			}
			if field := rules.Blocks[setting.name].Placeholder; field != "" && prefix == "" && len(attributes) == before {
				// A block that sets nothing counts all the same, and needs one of its defaults to be seen.
				attributes[path+field] = model.Value{Text: cmp.Or(rules.Defaults[setting.name+"."+field], "0")}
			}
		}
	}
}

func flattenValue(v *value, path string, attributes model.Attributes) {
	switch {
	case !v.cty.IsKnown():
		attributes[path] = model.Value{Unknown: true, Sensitive: v.secret}
	case v.isPrimitive():
		attributes[path] = model.Value{Text: textOf(v.cty), Sensitive: v.secret || isCredential(path)}
	}
	for i, item := range v.items {
		key := strconv.Itoa(i)
		if v.keys != nil {
			key = v.keys[i]
		}
		flattenValue(item, path+"."+key, attributes)
	}
}

func (b body) attributes() model.Attributes { return b.attributesOf("") }

func (b body) attributesOf(resourceType string) model.Attributes {
	attributes := make(model.Attributes, 2*len(b.settings))
	b.flatten("", attributes, &provider.For(resourceType).Rules)
	return attributes
}

func (i *instance) evaluateBody() {
	i.bodyMemo.name, i.bodyMemo.at = i.address, i.block.Node
	i.scope.once(&i.bodyMemo, func() *value {
		s := i.scope
		if i.deferred {
			s.spent -= i.like.steps
		} else {
			s.guests += len(kindsOf(i.block))
		}
		spent, effects := s.spent, s.effects
		i.body = s.body(i.block.Node, metaArguments)
		if i.steps = s.spent - spent; s.effects != effects {
			s.impure[i.block] = true
		}
		return nullValue()
	})
}

// attribute answers a reference to a resource: what is configured is known, and the rest is the provider's to say.
func (i *instance) attribute(name string) (*value, error) {
	i.evaluateBody()
	if t := provider.For(i.block.Labels[0]); name == "id" && i.block.Key == "resource" && t.IDIsVMID {
		name = string(t.Paths.VMID)
	}
	return blockReference{body: i.body, address: i.address, path: i.address}.attribute(name)
}

func (i *instance) whole() (*value, error) {
	return blockReference{address: i.address, path: i.address}.whole()
}

// blockReference is a resource, or one of its nested blocks, as another expression sees it.
type blockReference struct {
	body          body
	address, path string
}

func (r blockReference) attribute(name string) (*value, error) {
	path := r.path + "." + name
	var result *value
	switch setting := r.body.find(name); {
	case setting == nil || (setting.value != nil && setting.value.null()):
		return blockReference{address: r.address, path: path}.whole()
	case setting.value != nil:
		result = setting.value.wrap()
	default:
		items := make([]*value, len(setting.blocks))
		for i, nested := range setting.blocks {
			items[i] = opened(blockReference{body: nested, address: r.address, path: path}, onlyAtRunTime(path))
		}
		result = tupleOf(items)
	}
	result.resource = r.address
	return result, nil
}

func (r blockReference) whole() (*value, error) {
	result := unknown(onlyAtRunTime(r.path))
	result.resource = r.address
	return result, nil
}

func onlyAtRunTime(what string) string {
	return what + " is known only while Terraform runs"
}

// whyUnknown gives the reason that the attribute at path is unknown, or "" if it is not.
func (b body) whyUnknown(path []string) string {
	setting := b.find(path[0])
	if setting == nil {
		return ""
	}
	if setting.value != nil {
		return setting.value.why
	}
	if len(path) > 2 {
		if at, err := strconv.Atoi(path[1]); err == nil && at < len(setting.blocks) {
			return setting.blocks[at].whyUnknown(path[2:])
		}
	}
	return ""
}
