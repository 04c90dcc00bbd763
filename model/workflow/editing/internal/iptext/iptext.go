package iptext

import (
	"net/netip"
	"regexp"
	"strings"
)

// staticAddress matches a guest's own addresses, but not gateways, in a setting or in its source text.
var staticAddress = regexp.MustCompile(`(?:^"?|ip6?=)([\dA-Fa-f]*[.:][\dA-Fa-f.:]+(?:/\d+)?)`)

// Static returns the guest's own addresses in a setting, with their prefix lengths.
func Static(setting string) (found []string) {
	for _, match := range staticAddress.FindAllStringSubmatch(setting, -1) {
		if _, err := netip.ParseAddr(WithoutPrefix(match[1])); err == nil {
			found = append(found, match[1])
		}
	}
	return found
}

// WithoutPrefix returns an address without its prefix length.
func WithoutPrefix(address string) string {
	bare, _, _ := strings.Cut(address, "/")
	return bare
}

// ReplaceFirst replaces the first address in a text. If the text has no prefix length, none is added.
func ReplaceFirst(text, address string) string {
	old := Static(text)[0]
	if !strings.Contains(old, "/") || !strings.Contains(address, "/") {
		old, address = WithoutPrefix(old), WithoutPrefix(address)
	}
	return Replace(text, old, address)
}

// Replace replaces an address in a text, and skips a gateway that starts with the same digits.
func Replace(text, old, fresh string) string {
	for _, match := range staticAddress.FindAllStringSubmatchIndex(text, -1) {
		if found := text[match[2]:match[3]]; found == old || WithoutPrefix(found) == old {
			return text[:match[2]] + fresh + text[match[2]+len(old):]
		}
	}
	return text
}

var addressPattern = regexp.MustCompile(`(?i)[\da-f]*:[\da-f:]+|\d+(\.\d+){3}`)

// Find returns the first IP address in a text such as "ip=10.0.0.5/24,gw=10.0.0.1".
func Find(text string) (netip.Addr, bool) {
	address, err := netip.ParseAddr(addressPattern.FindString(text))
	return address, err == nil
}
