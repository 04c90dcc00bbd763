package edit

import (
	"bytes"
	"slices"
	"unicode"

	"github.com/hashicorp/hcl/v2/hclwrite"
)

// Formatted returns the new content formatted like terraform fmt, if the file is new or was already formatted. Any other
// file keeps its author's layout.
func (c FileChange) Formatted() []byte {
	if SyntaxOf(c.File) != HCL || len(c.After) == 0 || c.changesOnlyValues() {
		return c.After
	}
	if formatted := hclwrite.Format(c.After); !bytes.Equal(formatted, c.After) && isFormatted(c.Before) {
		return formatted
	}
	return c.After
}

func isFormatted(source []byte) bool { return bytes.Equal(hclwrite.Format(source), source) }

// changesOnlyValues detects the most common edits without formatting a large file twice.
func (c FileChange) changesOnlyValues() bool {
	return slices.EqualFunc(bytes.Split(c.Before, []byte("\n")), bytes.Split(c.After, []byte("\n")), func(before, after []byte) bool {
		return bytes.Equal(before, after) || changesValue(before, after)
	})
}

// changesValue detects a correctly spaced change after the "=" of a line with no comment. It cannot affect alignment.
func changesValue(before, after []byte) bool {
	prefix, suffix := CommonEnds(before, after)
	key, _, assigns := bytes.Cut(after[:prefix], []byte("= "))
	line := after[len(key):]
	if !assigns || bytes.ContainsRune(line, '#') || bytes.Contains(line, []byte("//")) || bytes.Contains(line, []byte("/*")) {
		return false
	}
	isNumber := func(line []byte) bool {
		changed := line[prefix : len(line)-suffix]
		return len(changed) > 0 && len(bytes.TrimFunc(changed, unicode.IsDigit)) == 0
	}
	return isNumber(before) && isNumber(after) || isFormatted(append([]byte("key "), line...))
}
