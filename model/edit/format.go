package edit

import (
	"bytes"

	"github.com/hashicorp/hcl/v2/hclwrite"
)

// Formatted returns the new content formatted like terraform fmt, if the file is new or was already formatted. Any other
// file keeps its author's layout.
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

// changesOneValue detects the most common edit without formatting a large file twice: a correctly spaced change after the
// "=" on one line with no comment. It cannot affect alignment.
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
