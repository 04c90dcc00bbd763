package redact

import (
	"regexp"
	"strings"
)

// shape is a pattern whose first group is a secret. The pattern only runs on text that contains the hint.
type shape struct {
	hint    string
	pattern *regexp.Regexp
}

// shapes find credentials that nobody declared, in any text.
var shapes = []shape{
	{"!", regexp.MustCompile(`![\w.-]+=([[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12})`)},
	{"%21", regexp.MustCompile(`%21[\w.-]+%3[Dd]([[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12})`)},
	{"PVEAPIToken=", regexp.MustCompile(`PVEAPIToken=[^\s=]+![^\s=]+=([\w-]{8,})`)},
	{"PVE:", regexp.MustCompile(`PVE:[^\s:]+:[[:xdigit:]]{8}::([\w+/=%]{16,})`)},
	{"password=", regexp.MustCompile(`(?:cipassword|[?&]password)=([^\s&"\\(]+)`)},
	{"://", regexp.MustCompile(`://[^\s/:@"]*:([^\s/@"(]+)@`)},
	{"://", regexp.MustCompile(`https?://([\w-]{20,})@`)},
	{"://", regexp.MustCompile(`(?i)[?&][\w-]*(?:signature|sig|token|secret|key|password|credential)=([^\s&"'\\($][^\s&"'\\]*)`)},
	{"://", regexp.MustCompile(`://(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{16,})`)},
	{"ghp_", regexp.MustCompile(`\b(ghp_\w{30,})`)},
	{"_pat_", regexp.MustCompile(`\b((?:github|dckr)_pat_[\w-]{24,})`)},
	{"glpat-", regexp.MustCompile(`\b(glpat-[\w.-]{20,})`)},
	{"tskey-", regexp.MustCompile(`\b(tskey-[\w-]{20,})`)},
	{"$", regexp.MustCompile(`(\$(?:[156y]|2[aby])\$[\w./=$]{20,})`)},
	{"PRIVATE KEY-----", regexp.MustCompile(`(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----` +
		`(?:.*?-----END [A-Z ]*PRIVATE KEY-----|(?:(?:\\n|[\s│])+[\w+/=]{16,})*))`)},
}

func findShapes(shapes []shape, text string) (spans []span) {
	for _, shape := range shapes {
		if !strings.Contains(text, shape.hint) {
			continue
		}
		for _, match := range shape.pattern.FindAllStringSubmatchIndex(text, -1) {
			spans = append(spans, span{match[2], match[3]})
		}
	}
	return spans
}
