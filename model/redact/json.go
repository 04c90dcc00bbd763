package redact

import (
	"bytes"
	"encoding/json"
	"regexp"
)

// jsonString matches a string, and the colon after it when it is a key.
var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"(?:\s*:)?`)

// JSON masks secrets inside the strings of a document, which stays valid and keeps
// its layout. A key that merely equals an ordinary word used as a secret is kept.
func (r *Redactor) JSON(document []byte) []byte {
	return jsonString.ReplaceAllFunc(document, func(match []byte) []byte {
		end := bytes.LastIndexByte(match, '"') + 1
		var text string
		if json.Unmarshal(match[:end], &text) != nil {
			return []byte(r.Text(string(match)))
		}
		isValue := end == len(match)
		spans := r.find(text, isValue)
		if len(spans) == 0 {
			return match
		}
		quoted, _ := json.Marshal(mask(text, spans))
		return append(quoted, match[end:]...)
	})
}
