package checkout

import (
	"slices"
	"strings"

	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/redact"
)

// distinctive is the minimum length at which a secret cannot appear in a file by chance.
const distinctive = 16

// Holds reports whether text contains a secret. A short secret may be a common word, so it must be assigned to a secret-like name.
func Holds(text, secret string) bool {
	if len(secret) >= distinctive || !strings.Contains(text, secret) {
		return strings.Contains(text, secret)
	}
	return slices.Contains(redact.Inside(text), secret)
}

// secretsIn returns the secrets in a file: those of the roots, and whatever is written like one.
func secretsIn(name string, content []byte, roots []*config.Root) []string {
	text := string(content)
	found := redact.Inside(text)
	if edit.SyntaxOf(name) == edit.HCL {
		// An unquoted value is an expression or a comment's prose. Secrets in heredocs come from the roots.
		found = slices.DeleteFunc(found, func(secret string) bool { return !strings.Contains(text, secret+`"`) })
	}
	for _, root := range roots {
		var sensitive strings.Builder
		for _, variable := range root.Variables() {
			for _, place := range append([]*config.Node{variable.Node}, variable.Shadowed...) {
				if variable.Sensitive && place != nil && place.File == name {
					sensitive.WriteString(place.Text())
				}
			}
		}
		for _, secret := range root.Secrets() {
			// A variable may be marked sensitive and still contain a public value.
			public := strings.HasPrefix(secret, "ssh-") || secret == root.Connection().Endpoint
			if !public && (Holds(text, secret) || strings.Contains(sensitive.String(), secret)) {
				found = append(found, secret)
			}
		}
	}
	return found
}

// hasNewSecret reports whether a file has a secret that the committed text lacks.
func hasNewSecret(name string, content []byte, roots []*config.Root, committed string) bool {
	isNew := func(secret string) bool {
		if Holds(committed, secret) {
			return false
		}
		// A short secret under a plain name is compared by its whole line, ignoring whitespace.
		squeezed := strings.Join(strings.Fields(committed), "")
		for line := range strings.Lines(string(content)) {
			if strings.Contains(line, secret) && !strings.Contains(squeezed, strings.Join(strings.Fields(line), "")) {
				return true
			}
		}
		return !strings.Contains(committed, secret)
	}
	return slices.ContainsFunc(secretsIn(name, content, roots), isNew)
}
