package edit

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Rename changes an item's key, or a block's last label, and keeps the columns aligned.
func (i *Item) Rename(key string) []Splice { return i.renameKey(key, true) }

func (i *Item) renameKey(key string, replacing bool) []Splice {
	d := i.Parent.doc
	key = String(key).Text
	switch {
	case len(i.labels) > 0:
		label := i.labels[len(i.labels)-1]
		text := quoteHCL(key)
		if d.byteAt(label.Start) != '"' && hclsyntax.ValidIdentifier(key) {
			text = key
		}
		return []Splice{d.splice(label.Start, label.End, text)}
	case i.IsBlock(), i.Parent.Kind == List:
		return nil
	case d.spansLines(Span{i.key.End, i.Value.properties}) || i.Value.Start == i.Value.End || d.skipSpaces(i.key.End) != i.assign:
		return []Splice{d.splice(i.key.Start, i.key.End, d.keyText(key, i))}
	}
	return []Splice{d.splice(i.key.Start, d.skipSpaces(i.assign+1), d.head(key, i, replacing))}
}

// CopyAfter repeats an item after a sibling, under a new key or last label. Its
// comments and YAML anchors are left out, since they describe the original.
func (i *Item) CopyAfter(sibling *Item, key string) ([]Splice, error) {
	d := i.Parent.doc
	if err := i.Parent.CheckKey(key); err != nil {
		return nil, err
	}
	splices := i.renameKey(key, false)
	for _, comment := range d.comments(i) {
		start, end := d.skipSpacesBack(comment.Start), comment.End
		if d.startsLine(comment.Start) && d.skipSpaces(end) == d.lineEnd(end) {
			start, end = d.lineEnd(d.lineStart(start-1)), d.lineEnd(end)
		}
		if len(splices) > 0 {
			start = max(start, splices[len(splices)-1].End)
		}
		splices = append(splices, d.splice(start, end, ""))
	}
	splices = append(splices, d.pinBlockScalar(i.Value)...)
	i.Value.Walk(func(n *Node) {
		if n.anchor != "" && d.byteAt(n.properties) == '&' {
			splices = append(splices, d.splice(n.properties, d.skipSpaces(n.properties+1+len(n.anchor)), ""))
		}
	})
	for at := range splices {
		splices[at].Start -= i.Start
		splices[at].End = min(splices[at].End, i.End) - i.Start
	}
	text, err := Apply(d.Source[i.Start:i.End], splices)
	if err != nil {
		return nil, err
	}
	return d.insertAfter(sibling, newItem{text: string(text), isBlock: i.IsBlock(), original: i.Value}), nil
}

// comments returns the comments inside an item, without their line breaks.
func (d *Document) comments(item *Item) []Span {
	var comments []Span
	switch d.Syntax {
	case HCL:
		tokens, _ := hclsyntax.LexConfig(d.Source[item.Start:item.End], d.File, hcl.Pos{Byte: item.Start, Line: 1, Column: 1})
		for _, token := range tokens {
			if token.Type == hclsyntax.TokenComment {
				start := token.Range.Start.Byte
				comments = append(comments, Span{start, start + len(strings.TrimRight(string(token.Bytes), "\r\n"))})
			}
		}
	case YAML:
		at := item.Start
		scanTo := func(text Span) {
			for ; at < text.Start; at++ {
				if d.Source[at] == '#' {
					comments = append(comments, Span{at, d.lineEnd(at)})
					at = d.lineEnd(at) - 1
				}
			}
			at = max(at, text.End)
		}
		item.Value.Walk(func(n *Node) {
			if scanTo(n.Owner.key); len(n.Items) == 0 {
				scanTo(n.Span)
			}
		})
	}
	return comments
}
