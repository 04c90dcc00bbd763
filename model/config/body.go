package config

import (
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
)

// metaArguments belong to Terraform and are not attributes of the resource.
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
	// repeats are the for_each values of the dynamic blocks.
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

func (i *instance) evaluateBody() {
	i.bodyMemo.name, i.bodyMemo.at = i.address, i.block.Node
	i.scope.once(&i.bodyMemo, func() *value {
		s := i.scope
		if i.deferred {
			s.spent -= i.unchanged.steps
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

// whyUnknown returns why the attribute at path is unknown, or "" if it is not.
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
