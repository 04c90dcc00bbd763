package config

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

var (
	trailingComment = regexp.MustCompile(`^[ \t,"']*(?:#|//|/\*)(.*)`)
	wholeComment    = regexp.MustCompile(`^(?:#|//)(.*)`)
	// commentedOut matches commented-out code and separator lines, which are not help text.
	commentedOut = regexp.MustCompile(`^("?[\w-]+"?\s*=.*|[^\pL\pN]*|.*[-=─#*]{3}.*)$`)
)

// comment returns the comment next to a member, or else the one on the lines above it.
func (n *Node) comment() string {
	if n.Syntax == JSON || n.KeyRange == (Range{}) {
		return ""
	}
	source := n.file.source
	lineStart := bytes.LastIndexByte(source[:n.KeyRange.Start], '\n') + 1
	if len(bytes.TrimSpace(source[lineStart:n.KeyRange.Start])) > 0 {
		return ""
	}
	firstLine, _, _ := bytes.Cut(source[n.Range.Start:], []byte("\n"))
	rest, _, _ := bytes.Cut(source[n.Range.End:], []byte("\n"))
	// A value of several lines has its comment after the opening bracket.
	if opening := bytes.LastIndexAny(firstLine, "{["); opening >= 0 && n.Range.Start+len(firstLine) < n.Range.End {
		rest = firstLine[opening+1:]
	}
	if match := trailingComment.FindSubmatch(rest); match != nil {
		return strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(string(match[1])), "*/"))
	}
	// In YAML the lines above may be the end of a block of text, which is indented further.
	return commentAbove(source[:lineStart], source[lineStart:n.KeyRange.Start])
}

func commentAbove(before, indent []byte) string {
	var lines []string
	for len(before) > 0 {
		start := bytes.LastIndexByte(before[:len(before)-1], '\n') + 1
		match := wholeComment.FindSubmatch(bytes.TrimPrefix(before[start:], indent))
		if match == nil {
			break
		}
		text := strings.TrimSpace(string(match[1]))
		if commentedOut.MatchString(text) {
			break
		}
		lines, before = append(lines, text), before[:start]
	}
	slices.Reverse(lines)
	return strings.Join(lines, " ")
}
