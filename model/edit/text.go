package edit

import (
	"bytes"
	"strings"
)

func (d *Document) text(span Span) string { return string(d.Source[span.Start:span.End]) }

// byteAt returns 0 outside the file.
func (d *Document) byteAt(offset int) byte {
	if offset < 0 || offset >= len(d.Source) {
		return 0
	}
	return d.Source[offset]
}

func (d *Document) hasPrefix(offset int, prefix string) bool {
	return bytes.HasPrefix(d.Source[offset:], []byte(prefix))
}

func (d *Document) textStart() int {
	if d.hasPrefix(0, byteOrderMark) {
		return len(byteOrderMark)
	}
	return 0
}

func (d *Document) lineStart(offset int) int {
	return max(bytes.LastIndexByte(d.Source[:offset], '\n')+1, min(offset, d.textStart()))
}

// lineEnd returns the offset of the line's break, or the end of the file.
func (d *Document) lineEnd(offset int) int {
	end := d.nextLine(offset)
	for _, c := range []byte("\n\r") {
		if end > offset && d.byteAt(end-1) == c {
			end--
		}
	}
	return end
}

func (d *Document) nextLine(offset int) int {
	if i := bytes.IndexByte(d.Source[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(d.Source)
}

func (d *Document) column(offset int) int { return offset - d.lineStart(offset) }

// indentation returns the leading space of the line that contains offset.
func (d *Document) indentation(offset int) string {
	start := d.lineStart(offset)
	return d.text(Span{start, d.skipSpaces(start)})
}

func (d *Document) startsLine(offset int) bool { return d.skipSpaces(d.lineStart(offset)) == offset }

func (d *Document) isBlankLine(offset int) bool {
	start := d.lineStart(offset)
	return d.skipSpaces(start) == d.lineEnd(start)
}

func (d *Document) spansLines(span Span) bool {
	return bytes.IndexByte(d.Source[span.Start:span.End], '\n') >= 0
}

func (d *Document) skipSpaces(offset int) int {
	for d.byteAt(offset) == ' ' || d.byteAt(offset) == '\t' {
		offset++
	}
	return offset
}

func (d *Document) skipSpacesBack(offset int) int {
	for d.byteAt(offset-1) == ' ' || d.byteAt(offset-1) == '\t' {
		offset--
	}
	return offset
}

// skipComment returns the end of the comment that starts at offset, or offset.
func (d *Document) skipComment(offset int) int {
	switch {
	case d.byteAt(offset) == '#', d.Syntax == HCL && d.hasPrefix(offset, "//"):
		return d.lineEnd(offset)
	case d.Syntax == HCL && d.hasPrefix(offset, "/*"):
		if i := bytes.Index(d.Source[offset+2:], []byte("*/")); i >= 0 {
			return offset + i + 4
		}
	}
	return offset
}

// skipSpacesAndComments skips spaces and comments, and stops at a line break.
func (d *Document) skipSpacesAndComments(offset int) int {
	for {
		next := d.skipComment(d.skipSpaces(offset))
		if next == offset {
			return offset
		}
		offset = next
	}
}

// skipBlank skips spaces, comments and line breaks.
func (d *Document) skipBlank(offset int) int {
	for {
		if offset = d.skipSpacesAndComments(offset); d.byteAt(offset) != '\n' && d.byteAt(offset) != '\r' {
			return offset
		}
		offset++
	}
}

// comma returns the offset of the comma after an item, or -1.
func (d *Document) comma(item *Item) int {
	if at := d.skipBlank(item.End); !item.Parent.indented && d.byteAt(at) == ',' {
		return at
	}
	return -1
}

// lineTail skips the comma and comments after an item, and reports whether its line ends there.
func (d *Document) lineTail(item *Item) (end int, endsLine bool) {
	if end = d.skipSpacesAndComments(item.End); d.byteAt(end) == ',' {
		end = d.skipSpacesAndComments(end + 1)
	}
	return end, end == d.lineEnd(end)
}

// lines gives new text the file's line breaks, and indents all but its first line.
func (d *Document) lines(text, indentation string) string {
	parts := strings.Split(text, "\n")
	for i, part := range parts {
		if i > 0 && part != "" {
			parts[i] = indentation + part
		}
	}
	return strings.Join(parts, d.newline)
}
