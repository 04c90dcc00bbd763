package config

import (
	"bytes"
	"errors"
	"fmt"
	"sort"
	"unicode"
	"unicode/utf8"

	"pvefleet/model"
)

// oddCharacter is invisible or looks like another character. Web pages and word processors add these to pasted text.
type oddCharacter struct {
	name string
	// plain is the character that the author meant.
	plain string
}

var oddCharacters = map[rune]oddCharacter{
	0:        {"a null character", ""},
	'\r':     {"a carriage return without a line feed", "\n"},
	0x1a:     {"an end-of-file mark", ""},
	0x1b:     {"an escape character", ""},
	0x85:     {"a next-line character", "\n"},
	'\u00a0': {"a no-break space", " "},
	'\u00ad': {"a soft hyphen", ""},
	'\u200b': {"a zero-width space", ""},
	'\u200c': {"a zero-width non-joiner", ""},
	'\u200d': {"a zero-width joiner", ""},
	'\u200e': {"a left-to-right mark", ""},
	'\u200f': {"a right-to-left mark", ""},
	'\u201c': {"a curly quote", `"`},
	'\u201d': {"a curly quote", `"`},
	'\u2028': {"a line separator", "\n"},
	'\u2029': {"a paragraph separator", "\n"},
	'\u202f': {"a narrow no-break space", " "},
	'\u2060': {"a word joiner", ""},
	'\u3000': {"a full-width space", " "},
	'\ufeff': {"a byte order mark", ""},
}

var oddFixes = map[string]string{
	"": "Delete it.", " ": "Replace it with a plain space.", "  ": "Indent with spaces.",
	`"`: "Replace it with a straight quote.", "\n": "Save the file with LF or CRLF line endings.",
}

// oddAt is an odd character in a file.
type oddAt struct {
	oddCharacter
	Range
}

func oddCharactersIn(source []byte, as format) (found []oddAt) {
	for at := len(source) - len(bytes.TrimPrefix(source, byteOrderMark)); at < len(source); {
		char, width := utf8.DecodeRune(source[at:])
		odd, named := oddCharacters[char]
		switch {
		case char == '\n', char == ' ', char == '\t' && as != yamlData, bytes.HasPrefix(source[at:], []byte("\r\n")):
			odd = oddCharacter{}
		case named:
		case char == '\t':
			odd = oddCharacter{"a tab", "  "}
		case unicode.IsSpace(char):
			odd = oddCharacter{"an unusual space", " "}
		case unicode.In(char, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
			odd = oddCharacter{"an invisible character", ""}
		}
		if odd.name != "" {
			odd.name += fmt.Sprintf(" (%U)", char)
		} else if source[at] == 0xa0 {
			odd = oddCharacter{"a no-break space that is not UTF-8 (byte A0)", " "}
		}
		if odd.name != "" {
			found = append(found, oddAt{odd, Range{at, at + width}})
		}
		at += width
	}
	return found
}

func madePlain(f *file, odd []oddAt) *file {
	var source []byte
	done := 0
	for _, character := range odd {
		source, done = append(append(source, f.source[done:character.Start]...), character.plain...), character.End
	}
	return &file{name: f.name, source: append(source, f.source[done:]...), readOnly: f.readOnly}
}

// blameOddCharacter rewrites a syntax error that an odd character causes. They are harmless in
// strings and comments, so one is blamed only if the file parses further without it.
func blameOddCharacter(f *file, as format, err error) error {
	syntaxErr, ok := errors.AsType[*FileError](err)
	if !ok || errors.Is(err, errLimit) {
		return err
	}
	if bytes.HasPrefix(f.source, []byte{0xff, 0xfe}) || bytes.HasPrefix(f.source, []byte{0xfe, 0xff}) {
		return &FileError{Location: model.Location{File: f.name, Line: 1}, Cause: "the file is saved as UTF-16", Fix: "Save it as UTF-8."}
	}
	if conflict := conflictIn(f); conflict != nil {
		return conflict
	}
	odd := oddCharactersIn(f.source, as)
	if len(odd) == 0 {
		return err
	}
	errorKeepingFirst := func(n int) (left FileError) {
		_, err := parseAs(madePlain(f, odd[n:]), as)
		if other, failed := errors.AsType[*FileError](err); failed {
			left = *other
		}
		return left
	}
	left := errorKeepingFirst(0)
	if left == *syntaxErr || left.Cause != "" && left.Line < syntaxErr.Line {
		return err
	}
	culprit := odd[sort.Search(len(odd)-1, func(i int) bool { return errorKeepingFirst(i+1) != left })]
	before := bytes.TrimPrefix(f.source[:culprit.Start], byteOrderMark)
	column := 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	return &FileError{
		Location: model.Location{File: f.name, Line: 1 + bytes.Count(before, []byte("\n"))},
		Cause:    fmt.Sprintf("column %d has %s, which is not allowed there", column, culprit.name), Fix: oddFixes[culprit.plain],
	}
}
