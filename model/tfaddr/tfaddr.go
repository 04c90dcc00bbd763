// Package tfaddr parses and formats Terraform resource addresses, such as module.a["x"].type.b[0].
package tfaddr

import (
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// Suffix formats a for_each key for use in an address: ["web-01"].
func Suffix(key string) string {
	if strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"\{`, r) }) {
		return "[" + string(hclwrite.TokensForValue(cty.StringVal(key)).Bytes()) + "]"
	}
	return `["` + key + `"]`
}

// cutSuffix splits an address around its first key, which keeps its brackets. A quoted key may contain any text.
func cutSuffix(address string) (before, suffix, after string) {
	start := strings.IndexByte(address, '[')
	if start < 0 {
		return address, "", ""
	}
	for at, quoted := start, false; at < len(address); at++ {
		switch c := address[at]; {
		case c == '\\':
			at++
		case c == '"':
			quoted = !quoted
		case c == ']' && !quoted:
			return address[:start], address[start : at+1], address[at+1:]
		}
	}
	return address, "", ""
}

// Block returns an address without its keys, as it is written in the configuration.
func Block(address string) string {
	block, _, rest := cutSuffix(address)
	if rest == "" {
		return block
	}
	return block + Block(rest)
}

// LastSuffix returns the last key of an address with its brackets, or "".
func LastSuffix(address string) (last string) {
	for _, suffix, rest := cutSuffix(address); suffix != ""; _, suffix, rest = cutSuffix(rest) {
		last = suffix
	}
	return last
}

// Key returns the instance's for_each key or count index, or else that of its module, or "".
func Key(address string) string {
	suffix := LastSuffix(address)
	if suffix == "" {
		return ""
	}
	key := suffix[1 : len(suffix)-1]
	if !strings.ContainsAny(key, `\{`) {
		return strings.Trim(key, `"`)
	}
	literal, _ := hclsyntax.ParseExpression([]byte(key), "", hcl.InitialPos)
	if value, _ := literal.Value(nil); value.IsKnown() && value.Type() == cty.String {
		return value.AsString()
	}
	return key
}

// Index returns the last count index of an address, which may be that of a module, or -1.
func Index(address string) int {
	index := -1
	for _, suffix, rest := cutSuffix(address); suffix != ""; _, suffix, rest = cutSuffix(rest) {
		if number, err := strconv.Atoi(suffix[1 : len(suffix)-1]); err == nil {
			index = number
		}
	}
	return index
}

// Steps splits an address into its modules and its resource, each with its key: module.a["x"] and type.b[0].
func Steps(address string) (steps []string) {
	start, dots := 0, 0
	for at := 0; at < len(address); at++ {
		switch address[at] {
		case '[':
			_, suffix, _ := cutSuffix(address[at:])
			at += max(len(suffix)-1, 0)
		case '.':
			if dots++; dots%2 == 0 {
				steps, start = append(steps, address[start:at]), at+1
			}
		}
	}
	if start < len(address) {
		steps = append(steps, address[start:])
	}
	return steps
}

// Type returns the type of the resource or data source at an address, or "" if it names none.
func Type(address string) string {
	names := strings.Split(Block(address), ".")
	for len(names) >= 2 && names[0] == "module" {
		names = names[2:]
	}
	if len(names) > 0 && names[0] == "data" {
		names = names[1:]
	}
	if len(names) < 2 {
		return ""
	}
	return names[0]
}

// IsPlumbing reports whether the address is a terraform_data or null_resource, which manage no real infrastructure.
func IsPlumbing(address string) bool {
	resourceType := Type(address)
	return resourceType == "terraform_data" || resourceType == "null_resource"
}

// Within reports whether an address is outer, an instance of it, or something inside it.
func Within(address, outer string) bool {
	rest, ok := strings.CutPrefix(address, outer)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
