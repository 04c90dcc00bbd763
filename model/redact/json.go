package redact

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
)

// jsonString matches a string, and the colon after it when it is a key.
var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"(?:\s*:)?`)

// identifiers are the keys whose values a program acts on. A mask there would give it the wrong host or file.
var identifiers = []string{
	"address", "dir", "file", "files", "id", "ip", "key", "log", "name", "node", "root", "tags", "user", "var_file", "workspace",
}

// JSON masks secrets inside the strings of a document, which stays valid and keeps
// its layout. A key that merely equals an ordinary word used as a secret is kept.
func (r *Redactor) JSON(document []byte) []byte {
	return maskStrings(document, func(text, _ string, isKey bool) []span {
		if isKey {
			return r.find(text, distinctive)
		}
		return r.find(text, everything)
	})
}

// OwnJSON is Own for a document that pvefleet wrote. Its keys, and the names and addresses that identify things, stay exact.
func (r *Redactor) OwnJSON(document []byte) []byte {
	return maskStrings(document, func(text, key string, isKey bool) []span {
		if isKey || slices.Contains(identifiers, key) {
			return findShapes(shapes, text)
		}
		return r.find(text, exceptWords)
	})
}

// maskStrings calls find for each string, with the last key before it.
func maskStrings(document []byte, find func(text, key string, isKey bool) []span) []byte {
	key := ""
	return jsonString.ReplaceAllFunc(document, func(match []byte) []byte {
		end := bytes.LastIndexByte(match, '"') + 1
		var text string
		if json.Unmarshal(match[:end], &text) != nil {
			return []byte(mask(string(match), find(string(match), "", false)))
		}
		isKey := end < len(match)
		if isKey {
			key = text
		}
		spans := find(text, key, isKey)
		if len(spans) == 0 {
			return match
		}
		quoted, _ := json.Marshal(mask(text, spans))
		return append(quoted, match[end:]...)
	})
}
