package config

import (
	"crypto"
	"encoding/base64"
	"errors"
	"net"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
)

func stringTest(test func(text, part string) bool) builtin {
	return withStringArgs(2, func(_ scope, texts []string) (cty.Value, error) { return cty.BoolVal(test(texts[0], texts[1])), nil })
}

// replace treats a pattern between slashes as a regular expression.
func replace(_ scope, texts []string) (cty.Value, error) {
	text, pattern, replacement := texts[0], texts[1], texts[2]
	if !isPattern(pattern) {
		return cty.StringVal(strings.ReplaceAll(text, pattern, replacement)), nil
	}
	expression, err := regexp.Compile(pattern[1 : len(pattern)-1])
	if err != nil {
		return cty.NilVal, err
	}
	return cty.StringVal(expression.ReplaceAllString(text, replacement)), nil
}

func isPattern(text string) bool { return len(text) >= 2 && text[0] == '/' && text[len(text)-1] == '/' }

func base64Decode(_ scope, texts []string) (cty.Value, error) {
	decoded, err := base64.StdEncoding.DecodeString(texts[0])
	if err != nil || !utf8.Valid(decoded) {
		return cty.NilVal, errors.New("the argument is not UTF-8 text in Base64")
	}
	return cty.StringVal(string(decoded)), nil
}

func compareTimes(_ scope, texts []string) (cty.Value, error) {
	first, firstErr := time.Parse(time.RFC3339, texts[0])
	second, secondErr := time.Parse(time.RFC3339, texts[1])
	if firstErr != nil || secondErr != nil {
		return cty.NilVal, errors.New("it needs two RFC 3339 timestamps")
	}
	return cty.NumberIntVal(int64(first.Compare(second))), nil
}

var leadingZeros = regexp.MustCompile(`(^|[./])0+(\d)`)

// withLeadingZeros makes a function accept 10.0.01.0/24, which Terraform allows and Go does not.
func withLeadingZeros(f builtin) builtin {
	return builtin{f.minArgs, f.maxArgs, func(s scope, arguments []*value) (*value, error) {
		if prefix := textOf(arguments[0].cty); leadingZeros.MatchString(prefix) {
			arguments[0] = computed(cty.StringVal(leadingZeros.ReplaceAllString(prefix, "$1$2")), arguments[0])
		}
		return f.call(s, arguments)
	}}
}

func netmask(_ scope, texts []string) (cty.Value, error) {
	_, network, err := net.ParseCIDR(texts[0])
	if err != nil || network.IP.To4() == nil {
		return cty.NilVal, errors.New("it needs an IPv4 address with a prefix length")
	}
	return cty.StringVal(net.IP(network.Mask).String()), nil
}

func digest(algorithm crypto.Hash, encode func([]byte) string) func([]byte) string {
	return func(content []byte) string {
		hash := algorithm.New()
		hash.Write(content)
		return encode(hash.Sum(nil))
	}
}

func ofText(f func([]byte) string) builtin {
	return withStringArgs(1, func(_ scope, texts []string) (cty.Value, error) { return cty.StringVal(f([]byte(texts[0]))), nil })
}
