package edit

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// jsonReader turns a decoder's tokens into nodes with spans.
type jsonReader struct {
	*Document
	decoder *json.Decoder
}

func (d *Document) parseJSON() (*Node, error) {
	source := d.Source[d.textStart():]
	if err := json.Unmarshal(source, new(json.RawMessage)); err != nil {
		return nil, err
	}
	reader := jsonReader{d, json.NewDecoder(bytes.NewReader(source))}
	reader.decoder.UseNumber()
	return reader.value(), nil
}

// token cannot fail, as the text is known to be valid.
func (r jsonReader) token() (json.Token, Span) {
	start := r.textStart() + int(r.decoder.InputOffset())
	for strings.IndexByte(" \t\r\n,:", r.byteAt(start)) >= 0 {
		start++
	}
	token, _ := r.decoder.Token()
	return token, Span{start, r.textStart() + int(r.decoder.InputOffset())}
}

func (r jsonReader) value() *Node {
	token, span := r.token()
	node := r.newNode(Literal, span)
	switch token := token.(type) {
	case json.Delim:
		r.members(node, token == '{')
	case string:
		node.literal = String(token)
		if r.Syntax == TemplateJSON {
			if strings.Contains(strings.NewReplacer("$${", "", "%%{", "", "%{", "${").Replace(token), "${") {
				node.Kind = Expression
			}
			node.literal = String(strings.NewReplacer("$${", "${", "%%{", "%{").Replace(token))
		}
	case json.Number:
		node.literal = Value{Type: NumberType, Text: token.String()}
	case bool:
		node.literal = Bool(token)
	}
	return node
}

func (r jsonReader) members(node *Node, keyed bool) {
	node.Kind = List
	if keyed {
		node.Kind = Object
	}
	for r.decoder.More() {
		item := &Item{}
		if keyed {
			key, span := r.token()
			item.Key, item.key, item.assign = cty.NormalizeString(key.(string)), span, r.skipBlank(span.End)
		}
		item.Value = r.value()
		item.Span = item.Value.Span
		if keyed {
			item.Start = item.key.Start
		}
		node.add(item)
	}
	_, closer := r.token()
	node.End = closer.End
}
