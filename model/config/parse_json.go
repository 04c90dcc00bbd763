package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	hcljson "github.com/hashicorp/hcl/v2/json"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
)

var byteOrderMark = []byte("\ufeff")

func parseJSON(f *file) (*Node, error) {
	if bytes.HasPrefix(f.source, byteOrderMark) {
		const cause = "the file starts with a byte order mark, which Terraform rejects in JSON"
		return nil, &FileError{Location: model.Location{File: f.name, Line: 1}, Cause: cause, Fix: "Save it as UTF-8 without one."}
	}
	// The standard parser goes first because it limits depth without recursing.
	if syntaxErr, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(f.source, new(json.RawMessage))); ok {
		at := model.Location{File: f.name, Line: 1 + bytes.Count(f.source[:max(syntaxErr.Offset-1, 0)], []byte("\n"))}
		if strings.Contains(syntaxErr.Error(), "max depth") {
			return nil, tooDeep(at)
		}
		return nil, syntaxError(at, "this is not valid JSON: "+syntaxErr.Error())
	}
	expr, diagnostics := hcljson.ParseExpression(f.source, f.name)
	if diagnostics.HasErrors() {
		return nil, diagnosticError(f.name, diagnostics)
	}
	return jsonNode(f, expr, nil, 0)
}

func jsonNode(f *file, expr hcl.Expression, parent *Node, depth int) (*Node, error) {
	at := expr.Range()
	n := &Node{Location: model.Location{File: f.name, Line: at.Start.Line}, Syntax: JSON, Range: spanOf(at), Parent: parent, file: f}
	if depth > maxNesting {
		return nil, tooDeep(n.Location)
	}
	switch f.source[at.Start.Byte] {
	case '{':
		n.Kind = Object
		pairs, _ := hcl.ExprMap(expr)
		for _, pair := range pairs {
			member, err := jsonNode(f, pair.Value, n, depth+1)
			if err != nil {
				return nil, err
			}
			key, _ := pair.Key.Value(nil)
			member.Key, member.KeyRange, member.Line = key.AsString(), spanOf(pair.Key.Range()), pair.Key.Range().Start.Line
			n.Children = append(n.Children, member)
		}
	case '[':
		n.Kind = List
		elements, _ := hcl.ExprList(expr)
		for i, element := range elements {
			child, err := jsonNode(f, element, n, depth+1)
			if err != nil {
				return nil, err
			}
			child.Key = strconv.Itoa(i)
			n.Children = append(n.Children, child)
		}
	default:
		if n.literal, _ = expr.Value(nil); isHuge(n.literal) {
			return nil, syntaxError(n.Location, errHugeNumber.Error())
		}
	}
	return n, nil
}

// blockLabels is the number of labels for each block type that has labels.
var blockLabels = map[string]int{
	"resource": 2, "data": 2, "ephemeral": 2, "module": 1, "variable": 1, "output": 1, "provider": 1, "check": 1,
	"backend": 1, "dynamic": 1, "provisioner": 1,
}

// mapArguments are the arguments of a resource or provider whose value is a map.
// In JSON, a map and a nested block look the same, and only the provider's schema tells them apart.
var mapArguments = append(provider.MapArguments(), "for_each", "triggers", "triggers_replace", "keepers", "input", "config", "vars")

// parseJSONConfiguration reads a .tf.json file into the blocks that the same file would have in HCL.
func parseJSONConfiguration(f *file) (*Node, error) {
	top, err := parseJSON(f)
	if err != nil {
		return nil, err
	}
	if top.Kind != Object {
		return nil, syntaxError(top.Location, "a configuration in JSON must be one object")
	}
	return top, intoBlock(top)
}

func intoBlock(block *Node) error {
	members := block.Children
	block.Kind, block.Children = Block, nil
	for _, member := range members {
		var err error
		switch {
		case member.Key == "//":
		case containsBlocks(block, member):
			err = addBlocks(block, member.Key, nil, member)
		default:
			block.Children = append(block.Children, member)
			// A variable's default is plain data. Elsewhere a string is a template.
			if block.Key != "variable" {
				err = parseTemplates(member)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func containsBlocks(block, member *Node) bool {
	if member.Kind != Object && (member.Kind != List || len(member.Children) == 0 || member.Children[0].Kind != Object) {
		return false
	}
	switch block.Key {
	case "locals", "module", "output", "required_providers", "backend":
		return false
	case "variable":
		return member.Key == "validation"
	}
	return !slices.Contains(mapArguments, member.Key)
}

func addBlocks(parent *Node, blockType string, labels []string, n *Node) error {
	if n.Kind == Object && len(labels) == blockLabels[blockType] {
		n.Key, n.Labels, n.Parent = blockType, labels, parent
		parent.Children = append(parent.Children, n)
		return intoBlock(n)
	}
	for _, child := range n.Children {
		childLabels := labels
		if n.Kind == Object {
			childLabels = append(slices.Clone(labels), child.Key)
		}
		if err := addBlocks(parent, blockType, childLabels, child); err != nil {
			return err
		}
	}
	return nil
}

func isTemplate(text string) bool {
	return strings.Contains(text, "${") || strings.Contains(text, "%{")
}

func parseTemplates(n *Node) (err error) {
	if isTemplate(n.Key) && n.isMember() {
		if n.keyExpr, err = parseTemplate(&file{name: n.File, source: []byte(n.Key)}); err != nil {
			return syntaxError(n.Location, "this key is not a valid template")
		}
	}
	if text := n.text(); isTemplate(text) {
		n.Kind = Expression
		if n.expr, err = parseTemplate(&file{name: n.File, source: []byte(text)}); err != nil {
			return syntaxError(n.Location, "this string is not a valid template")
		}
	}
	for _, child := range n.Children {
		if err := parseTemplates(child); err != nil {
			return err
		}
	}
	return nil
}
