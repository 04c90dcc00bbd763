package edit

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Add appends a field, a nested block or a list element to a collection. A list ignores the key.
func (n *Node) Add(key string, value Value) ([]Splice, error) {
	d := n.doc
	switch {
	case n.Kind == Literal || n.Kind == Expression:
		return nil, n.errorf("cannot add to this value: it is not written as a list or an object")
	case n.Kind == Body && !hclsyntax.ValidIdentifier(key):
		return nil, n.errorf("%q cannot be the name of an argument", key)
	}
	if err := n.CheckKey(key); err != nil {
		return nil, err
	}
	key = String(key).Text
	isBlock := n.Kind == Body && value.Type == BlockType
	after := n.lastItem(isBlock)
	// Repeated blocks are identified by position, so a new one goes after all others of its type.
	if kind := n.Fields(key); isBlock && len(kind) > 0 && kind[len(kind)-1].index > after.index {
		after = kind[len(kind)-1]
	}
	if after == nil {
		return d.insertFirst(n, key, value), nil
	}
	return d.insertAfter(after, newItem{text: d.itemText(n, key, value, after), isBlock: isBlock}), nil
}

// maxYAMLKey is the most characters that YAML allows between the start of a key and its colon.
const maxYAMLKey = 1024

// CheckKey returns why a collection cannot have this key, or nil.
func (n *Node) CheckKey(key string) error {
	if length := utf8.RuneCountInString(n.doc.keyText(key, nil)); n.doc.Syntax == YAML && n.hasFields() && length > maxYAMLKey {
		return n.errorf("a key in YAML has at most %d characters, and this name needs %d: choose a shorter one", maxYAMLKey, length)
	}
	return nil
}

// lastItem returns the item that a new one follows. In a block, an argument
// joins the other arguments, and stays ahead of depends_on and nested blocks.
func (n *Node) lastItem(forBlock bool) *Item {
	var last *Item
	for _, item := range n.Items {
		closing := item.Key == "lifecycle" || item.Key == "depends_on" || item.IsBlock() && !forBlock
		if n.Kind == Body && n.Owner != nil && closing && last != nil {
			break
		}
		last = item
	}
	return last
}

// itemText formats a new item like the example, with "\n" line breaks and no indentation.
func (d *Document) itemText(parent *Node, key string, value Value, example *Item) string {
	unit := d.indentUnit(parent)
	if parent.Kind == Body && value.Type == BlockType {
		return key + " " + d.multiline(value, unit)
	}
	text := d.inline(value)
	switch {
	case d.Syntax == YAML && parent.indented && value.IsCollection():
		if parent.Kind == List {
			return "-" + d.yamlBlock(value, unit, true)
		}
		return d.keyText(key, nil) + ":" + d.yamlBlock(value, unit, false)
	case d.Syntax == YAML:
		if value.Type == StringType && parent.Kind == List && example != nil {
			text = quoteYAML(value.Text, d.sharedQuote(parent))
		}
	case value.hasFields() && (example == nil || example.Value.Kind == Object && d.spansLines(example.Span)):
		text = d.multiline(value, unit)
	case example == nil || d.spansLines(parent.Span):
		text = d.inlineIfShort(value, unit)
	}
	switch {
	case parent.Kind != List:
		return d.fieldHead(key, example) + text
	case parent.indented:
		return "- " + text
	}
	return text
}

// newItem is the text of an item that is about to be inserted.
type newItem struct {
	text    string
	isBlock bool
	// original is set for a copy, whose text has its line breaks and indentation already.
	original *Node
}

func (d *Document) layOut(item newItem, indentation string) string {
	if item.original != nil {
		return item.text
	}
	return d.lines(item.text, indentation)
}

func (d *Document) insertAfter(after *Item, item newItem) []Splice {
	parent := after.Parent
	if parent.Kind == Body && !parent.indented && !d.spansLines(Span{parent.Start, after.Start}) {
		// A one-line block allows only one argument, so split it into lines.
		outer := d.indentation(parent.Start)
		inner := outer + d.indentUnit(parent)
		closer := parent.End - 1
		return []Splice{
			d.splice(parent.Start+1, d.skipSpaces(parent.Start+1), d.newline+inner),
			d.splice(d.skipSpacesBack(closer), closer, d.newline+inner+d.layOut(item, inner)+d.newline+outer),
		}
	}
	_, endsLine := d.lineTail(after)
	indentation, ownLines := d.itemIndentation(after)
	if !parent.indented && !d.isHeredoc(after.Value) && (!endsLine || !ownLines && parent.Kind != Body) {
		text := d.layOut(item, d.indentation(after.End))
		if item.original != nil && d.isHeredoc(item.original) {
			text += d.newline
		}
		return []Splice{d.splice(after.End, after.End, ","+d.inlineGap(parent)+text)}
	}
	if !ownLines {
		indentation = d.indentation(after.Start) + d.indentUnit(parent)
	}
	return d.insertLine(after, item, indentation)
}

// insertLine puts an item on a line of its own, with a comma where its siblings have one.
func (d *Document) insertLine(after *Item, item newItem, indentation string) []Splice {
	splices := d.pinBlockScalar(after.Value)
	lead, text := d.newline, d.layOut(item, indentation)
	endsInText := item.original != nil && d.endsInText(item.original)
	tail, _ := d.lineTail(after)
	switch comma := d.comma(after); {
	case comma >= 0 && comma < tail && !endsInText:
		text += ","
	case comma >= 0 && comma < tail, !d.needsComma(after):
	case comma >= tail || d.isHeredoc(after.Value):
		text = ", " + text
	default:
		splices = append(splices, d.splice(after.End, after.End, ","))
	}
	if d.needsBlankLine(after, text, item.isBlock) && !d.keepsBlankLines(after.Value) {
		lead += d.newline
	}
	if tail = d.insertionPoint(after, tail); tail == len(d.Source) && endsInText {
		text += d.newline
	}
	return append(splices, d.splice(tail, tail, lead+indentation+text))
}

// insertionPoint skips the trailing comment lines and blank lines that belong to an item.
func (d *Document) insertionPoint(after *Item, tail int) int {
	if d.Syntax == HCL && after.Parent.indented && after.sibling(1) == nil {
		return max(tail, d.lineEnd(len(strings.TrimRight(string(d.Source), " \t\r\n"))))
	}
	if d.Syntax != YAML || !after.Parent.indented {
		return tail
	}
	for line := d.nextLine(tail); line < len(d.Source); line = d.nextLine(line) {
		blank := d.isBlankLine(line)
		if !blank && (d.byteAt(d.skipSpaces(line)) != '#' || len(d.indentation(line)) <= d.column(after.Start)) {
			break
		}
		if !blank || d.keepsBlankLines(after.Value) {
			tail = d.lineEnd(line)
		}
	}
	return tail
}

// insertFirst puts the first item into an empty collection.
func (d *Document) insertFirst(parent *Node, key string, value Value) []Splice {
	text := d.itemText(parent, key, value, nil)
	if parent.indented {
		return d.appendParagraph(text)
	}
	outer := d.indentation(parent.Start)
	inner := outer + d.indentUnit(parent)
	closer := parent.End - 1
	multiline := d.spansLines(parent.Span)
	if owner := parent.Owner; d.Syntax == YAML && value.hasFields() && parent.End-parent.Start == 2 &&
		owner != nil && owner.Parent.indented && owner.Parent.Kind == Object && parent.properties == parent.Start {
		whole := Value{Type: parent.Value().Type, Members: []Member{{key, value}}}
		end := d.lineEnd(parent.End)
		return []Splice{
			d.splice(owner.assign+1, parent.End, ""),
			d.splice(end, end, d.lines(d.yamlBlock(whole, d.indentUnit(parent), false), strings.Repeat(" ", d.column(owner.Start)))),
		}
	}
	if d.Syntax == HCL && parent.Kind == List && (multiline || value.IsCollection()) {
		text += ","
	}
	switch {
	case d.startsLine(closer):
		start := d.lineStart(closer)
		return []Splice{d.splice(start, start, inner+d.lines(text, inner)+d.newline)}
	case multiline, parent.Kind == Body, value.IsCollection() && d.Syntax != YAML:
		text = d.newline + inner + d.lines(text, inner) + d.newline + outer
	case d.Syntax == HCL && parent.Kind == Object:
		text = " " + text + " "
	}
	return []Splice{d.splice(d.skipSpacesBack(closer), closer, text)}
}

// AppendBlock adds a block to the end of an HCL file.
func (d *Document) AppendBlock(blockType string, labels []string, fields ...Member) []Splice {
	head := blockType
	for _, label := range labels {
		head += " " + quoteHCL(label)
	}
	return d.appendParagraph(head + " " + d.multiline(BlockOf(fields...), d.indentUnit(d.Root)))
}

func (d *Document) appendParagraph(text string) []Splice {
	end := len(d.Source)
	switch {
	case end == d.textStart():
		text += "\n"
	case d.byteAt(end-1) != '\n':
		text = "\n\n" + text
	case d.isBlankLine(end - 1):
		text += "\n"
	default:
		text = "\n" + text + "\n"
	}
	return []Splice{d.splice(end, end, d.lines(text, ""))}
}

func (n *Node) errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", n.doc.File, n.Line(), fmt.Sprintf(format, args...))
}
