package edit

import (
	"strings"
	"unicode/utf8"
)

// Align returns the splices that line up the "=" signs in an HCL object or block, as terraform fmt does. Use it on new text.
func (n *Node) Align() (splices []Splice) {
	d := n.doc
	if d.Syntax != HCL || !n.hasFields() {
		return nil
	}
	var run []*Item
	flush := func() {
		width := 0
		for _, item := range run {
			width = max(width, utf8.RuneCountInString(d.text(item.key)))
		}
		for _, item := range run {
			padding := strings.Repeat(" ", width-utf8.RuneCountInString(d.text(item.key))+1)
			if d.text(Span{item.key.End, item.assign}) != padding {
				splices = append(splices, d.splice(item.key.End, item.assign, padding))
			}
		}
		run = nil
	}
	for _, item := range n.Items {
		plain := !item.IsBlock() && d.startsLine(item.Start) && d.byteAt(item.assign) == '=' && d.skipSpaces(item.key.End) == item.assign
		alone := !plain || d.spansLines(item.Span) && !d.isHeredoc(item.Value)
		if alone || len(run) > 0 && d.blankLineBetween(run[len(run)-1], item) {
			flush()
		}
		if !alone {
			run = append(run, item)
		}
	}
	flush()
	return splices
}
