package edit

import (
	"bytes"

	"github.com/hashicorp/hcl/v2/hclwrite"
)

// Formatted returns the new content as terraform fmt lays it out, if the file was laid out so before or is new.
// Any other file keeps the layout that its author gave it.
func (c FileChange) Formatted() []byte {
	if SyntaxOf(c.File) != HCL || len(c.After) == 0 || c.changesOneValue() {
		return c.After
	}
	if formatted := hclwrite.Format(c.After); !bytes.Equal(formatted, c.After) && isFormatted(c.Before) {
		return formatted
	}
	return c.After
}

func isFormatted(source []byte) bool { return bytes.Equal(hclwrite.Format(source), source) }

// changesOneValue recognises the commonest edit, which moves no column, without reading a large file twice:
// a well-spaced change after the "=" of one line that has no comment.
func (c FileChange) changesOneValue() bool {
	prefix, suffix := CommonEnds(c.Before, c.After)
	start := bytes.LastIndexByte(c.After[:prefix], '\n') + 1
	key, _, assigns := bytes.Cut(c.After[start:prefix], []byte("= "))
	if !assigns || bytes.ContainsRune(c.Before[prefix:len(c.Before)-suffix], '\n') {
		return false
	}
	line, _, _ := bytes.Cut(c.After[start+len(key):], []byte("\n"))
	hasComment := bytes.ContainsRune(line, '#') || bytes.Contains(line, []byte("//")) || bytes.Contains(line, []byte("/*"))
	return start+len(key)+len(line) >= len(c.After)-suffix && !hasComment && isFormatted(append([]byte("key "), line...))
}
