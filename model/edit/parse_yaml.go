package edit

import (
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"

	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v3"
)

// yamlReader finds where each node ends, since the library only reports where it starts.
type yamlReader struct {
	*Document
	lineStarts []int
}

var (
	yamlLineBreak = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]")
	errYAMLForm   = errors.New("it uses a form of YAML that pvefleet does not rewrite, such as a key that is not plain text")
)

func (d *Document) parseYAML() (*Node, error) {
	var document yaml.Node
	if !utf8.Valid(d.Source) {
		return nil, errors.New("it is not UTF-8")
	}
	if err := yaml.Unmarshal(d.Source, &document); err != nil {
		return nil, err
	}
	if len(document.Content) == 0 {
		return d.newNode(Literal, Span{len(d.Source), len(d.Source)}), nil
	}
	r := yamlReader{d, YAMLLineStarts(d.Source, d.textStart())}
	root := document.Content[0]
	return r.value(root, min(r.offset(root), len(d.Source)), -1)
}

// YAMLLineStarts returns the offset of each line as the YAML parser counts them: it also breaks at CR, NEL, U+2028 and U+2029.
func YAMLLineStarts(source []byte, textStart int) []int {
	starts := []int{textStart}
	for _, lineBreak := range yamlLineBreak.FindAllIndex(source, -1) {
		starts = append(starts, lineBreak[1])
	}
	return starts
}

func (r yamlReader) offset(source *yaml.Node) int {
	if source.Line > len(r.lineStarts) {
		return len(r.Source)
	}
	offset := r.lineStarts[source.Line-1]
	for range source.Column - 1 {
		_, size := utf8.DecodeRune(r.Source[offset:])
		offset += size
	}
	return offset
}

// value reads a node that follows the offset after, in a collection of this indentation.
func (r yamlReader) value(source *yaml.Node, after, indentation int) (*Node, error) {
	start := after
	empty := source.Kind == yaml.ScalarNode && source.Value == "" && source.Style&^yaml.TaggedStyle == 0
	if !empty || source.Anchor != "" || source.Style != 0 {
		start = r.offset(source)
	}
	if start < after {
		return nil, errYAMLForm
	}
	node := r.newNode(Literal, Span{start, start})
	node.anchor = source.Anchor
	r.skipProperties(node, source, empty)
	switch {
	case empty:
	case source.Kind == yaml.AliasNode:
		node.Kind, node.alias, node.End = Expression, source.Value, min(start+1+len(source.Value), len(r.Source))
	case source.Kind == yaml.ScalarNode:
		node.End = r.scalarEnd(source, node.Start, indentation)
		node.literal = yamlLiteral(source)
	default:
		return node, r.members(node, source, indentation)
	}
	return node, nil
}

// skipProperties moves a node's start past its anchor and tag.
func (r yamlReader) skipProperties(node *Node, source *yaml.Node, empty bool) {
	for _, present := range []bool{source.Anchor != "", source.Style&yaml.TaggedStyle != 0} {
		if !present {
			continue
		}
		node.End = r.skipBlank(node.End)
		for node.End < len(r.Source) && strings.IndexByte(" \t\r\n,]}", r.Source[node.End]) < 0 {
			node.End++
		}
	}
	if !empty {
		node.End = r.skipBlank(node.End)
	}
	node.Start = node.End
}

func (r yamlReader) members(node *Node, source *yaml.Node, indentation int) error {
	node.Kind, node.indented = List, source.Style&yaml.FlowStyle == 0
	step := 1
	if source.Kind == yaml.MappingNode {
		node.Kind, step = Object, 2
	}
	end := node.Start
	if node.indented {
		indentation = r.column(node.Start)
	} else if end++; strings.IndexByte("[{", r.byteAt(node.Start)) < 0 {
		return errYAMLForm
	}
	for i := 0; i < len(source.Content); i += step {
		item, err := r.member(node, source.Content[i:i+step], end, indentation)
		if err != nil {
			return err
		}
		node.add(item)
		end = item.End
	}
	if !node.indented {
		if end = r.skipBlank(end); r.byteAt(end) == ',' {
			end = r.skipBlank(end + 1)
		}
		if end++; strings.IndexByte("]}", r.byteAt(end-1)) < 0 {
			return errYAMLForm
		}
	}
	node.End = end
	return nil
}

// member reads a list element (one part) or a field (two parts: key and value).
func (r yamlReader) member(parent *Node, parts []*yaml.Node, after, indentation int) (*Item, error) {
	item := &Item{}
	switch {
	case len(parts) == 2:
		key, err := r.value(parts[0], after, indentation)
		if err != nil || key.Kind != Literal || key.Start == key.End {
			return nil, errYAMLForm
		}
		item.Key, item.key, item.Start = cty.NormalizeString(parts[0].Value), key.Span, key.properties
		if item.assign = r.skipBlank(key.End); r.byteAt(item.assign) != ':' {
			return nil, errYAMLForm
		}
		after = item.assign + 1
	case parent.indented:
		if item.Start = r.skipBlank(after); r.byteAt(item.Start) != '-' {
			return nil, errYAMLForm
		}
		item.assign, after = item.Start, item.Start+1
	}
	value, err := r.value(parts[len(parts)-1], after, indentation)
	if err != nil {
		return nil, err
	}
	if len(parts) == 1 && !parent.indented {
		item.Start = value.properties
	}
	item.Value, item.End = value, value.End
	return item, nil
}

func (r yamlReader) scalarEnd(source *yaml.Node, start, indentation int) int {
	switch {
	case source.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		return r.blockScalarEnd(source, start, indentation)
	case source.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		return r.quotedEnd(start)
	}
	// A plain scalar may be folded over lines, so find its words one by one.
	end := start
	for word := range strings.FieldsSeq(source.Value) {
		for end < len(r.Source) && !r.hasPrefix(end, word) {
			end++
		}
		end = min(end+len(word), len(r.Source))
	}
	return end
}

func (r yamlReader) quotedEnd(start int) int {
	quote := r.byteAt(start)
	for at := start + 1; at < len(r.Source); at++ {
		switch c := r.Source[at]; {
		case quote == '"' && c == '\\', quote == '\'' && r.hasPrefix(at, "''"):
			at++
		case c == quote:
			return at + 1
		}
	}
	return len(r.Source)
}

// blockScalarEnd returns the end of the last line that contains text of the scalar.
func (r yamlReader) blockScalarEnd(source *yaml.Node, start, indentation int) int {
	end := start
	for strings.IndexByte("|>+-123456789", r.byteAt(end)) >= 0 {
		end++
	}
	left := len(strings.Join(strings.Fields(source.Value), ""))
	for line := r.nextLine(end); left > 0 && line < len(r.Source); line = r.nextLine(line) {
		text := r.text(Span{line, r.lineEnd(line)})
		if size := len(strings.Join(strings.Fields(text), "")); size > 0 && len(r.indentation(line)) > indentation {
			left, end = left-size, r.lineEnd(line)
		}
	}
	return end
}

// yamlLiteral reads a scalar as Terraform's yamldecode does, where "yes" is a bool.
func yamlLiteral(source *yaml.Node) Value {
	if source.Style == 0 && yamlWord.MatchString(source.Value) {
		if value, err := ctyyaml.Standard.Unmarshal([]byte(source.Value), cty.DynamicPseudoType); err == nil {
			if literal, known := FromCty(value); known && !literal.IsCollection() {
				return literal
			}
		}
	}
	return String(source.Value)
}

// yamlWord matches the plain scalars that may be something other than a string.
var yamlWord = regexp.MustCompile(`^(?i:~|null|y|n|yes|no|on|off|true|false|[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?|0[xo][\da-f]+)$`)
