package config

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"unicode/utf8"

	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v3"

	"pvefleet/model"
	"pvefleet/model/edit"
)

var (
	yamlErrorParts = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	// quotedAnchor is left out of errors, since a password that starts with "*" reads as an alias.
	quotedAnchor = regexp.MustCompile(`anchor '.*'`)
	// mayResolve matches the plain scalars that could be other than a string.
	mayResolve = regexp.MustCompile(`^(?i:[-+.]?[0-9.][0-9a-fotxz_:.+ -]*|[-+]?\.(inf|nan)|y|yes|n|no|on|off|true|false|null|~)$`)
)

func parseYAML(f *file) (*Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(f.source))
	var document, second yaml.Node
	at := model.Location{File: f.name}
	err := decoder.Decode(&document)
	if errors.Is(err, io.EOF) {
		return nil, syntaxError(at, "the file contains no YAML document")
	}
	if err == nil {
		if err = decoder.Decode(&second); err == nil {
			at.Line = second.Line
			return nil, syntaxError(at, "a second YAML document starts here, and yamldecode reads only one")
		}
	}
	if !errors.Is(err, io.EOF) {
		cause := "it cannot be parsed"
		if parts := yamlErrorParts.FindStringSubmatch(err.Error()); parts != nil {
			at.Line, _ = strconv.Atoi(parts[1])
			cause = quotedAnchor.ReplaceAllString(parts[2], "anchor")
		}
		return nil, syntaxError(at, "this is not valid YAML: "+cause)
	}
	builder := yamlBuilder{file: f, anchors: map[*yaml.Node]*Node{}, resolved: map[string]cty.Value{}}
	builder.lineStarts = edit.YAMLLineStarts(f.source, len(f.source)-len(bytes.TrimPrefix(f.source, byteOrderMark)))
	return builder.node(document.Content[0], nil, 0)
}

type yamlBuilder struct {
	file       *file
	lineStarts []int
	anchors    map[*yaml.Node]*Node
	resolved   map[string]cty.Value
}

// offset turns the parser's line and column, which counts characters, into a byte offset.
func (b yamlBuilder) offset(y *yaml.Node) int {
	if y.Line < 1 || y.Line > len(b.lineStarts) {
		return len(b.file.source)
	}
	offset := b.lineStarts[y.Line-1]
	for range y.Column - 1 {
		_, width := utf8.DecodeRune(b.file.source[offset:])
		offset += width
	}
	return offset
}

// span is exact for a plain scalar on one line, and otherwise only in its start.
func (b yamlBuilder) span(y *yaml.Node) Range {
	start := b.offset(y)
	return Range{start, min(start+len(y.Value), len(b.file.source))}
}

func (b yamlBuilder) node(y *yaml.Node, parent *Node, depth int) (n *Node, err error) {
	n = &Node{Location: model.Location{File: b.file.name, Line: y.Line}, Syntax: YAML, Range: b.span(y), Parent: parent, file: b.file}
	if depth > maxNesting {
		return nil, tooDeep(n.Location)
	}
	switch y.Kind {
	case yaml.AliasNode:
		if n.Kind, n.alias = Expression, b.anchors[y.Alias]; n.alias == nil {
			return nil, syntaxError(n.Location, "this alias refers to a key, or to a value that contains it")
		}
	case yaml.MappingNode, yaml.SequenceNode:
		err = b.fill(n, y, depth)
	default:
		n.literal, err = b.scalar(y)
	}
	if y.Anchor != "" {
		b.anchors[y] = n
	}
	return n, err
}

func (b yamlBuilder) fill(n *Node, y *yaml.Node, depth int) error {
	n.Kind = List
	stride := 1
	if y.Kind == yaml.MappingNode {
		n.Kind, stride = Object, 2
	}
	for i := 0; i < len(y.Content); i += stride {
		child, err := b.node(y.Content[i+stride-1], n, depth+1)
		if err != nil {
			return err
		}
		child.Key = strconv.Itoa(i)
		if key := y.Content[i]; n.Kind == Object {
			name, err := b.scalar(key)
			if err != nil || key.Kind != yaml.ScalarNode || name.IsNull() {
				return syntaxError(child.Location, "only strings are allowed as keys")
			}
			child.Key, child.KeyRange, child.Line, child.mergesIn = textOf(name), b.span(key), key.Line, key.Tag == "!!merge"
		}
		n.Children = append(n.Children, child)
		n.Range.End = max(n.Range.End, child.Range.End)
	}
	return nil
}

// scalar uses Terraform's own decoder for unquoted words, so that "no" is a bool as in yamldecode.
func (b yamlBuilder) scalar(y *yaml.Node) (cty.Value, error) {
	text := y.Value
	switch {
	case y.Style&yaml.TaggedStyle != 0:
		text = y.Tag + " " + strconv.Quote(text)
		if y.Tag != "!!str" && y.Tag != "!!binary" {
			text = y.Tag + " " + y.Value
		}
	case y.Style != 0:
		return cty.StringVal(text), nil
	case text == "":
		return cty.NullVal(cty.DynamicPseudoType), nil
	case !mayResolve.MatchString(text):
		return cty.StringVal(text), nil
	}
	resolved, known := b.resolved[text]
	if !known {
		var err error
		resolved, err = ctyyaml.Standard.Unmarshal([]byte(text), cty.DynamicPseudoType)
		if err != nil || isHuge(resolved) || resolved.CanIterateElements() {
			return cty.NilVal, syntaxError(model.Location{File: b.file.name, Line: y.Line}, "yamldecode does not accept this value or its tag")
		}
		b.resolved[text] = resolved
	}
	return resolved, nil
}

// locateInTemplate gives the nodes of a rendered template their locations in the template file, where the two trees match.
func locateInTemplate(rendered, template *Node) {
	interpolated := isTemplate(template.text()) && rendered.Kind == Literal
	if !interpolated && (rendered.Kind != template.Kind || len(rendered.Children) != len(template.Children)) {
		return
	}
	rendered.file, rendered.Location, rendered.Range, rendered.KeyRange = template.file, template.Location, template.Range, template.KeyRange
	if interpolated {
		rendered.Kind = Expression
	}
	for i, child := range rendered.Children {
		if child.Key == template.Children[i].Key {
			locateInTemplate(child, template.Children[i])
		}
	}
}
