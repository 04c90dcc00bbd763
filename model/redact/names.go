package redact

import "regexp"

var (
	secretName    = regexp.MustCompile(`(?i)(passw(or)?d|passphrase|secret|token|credential|(private|api|access|auth|license)_?key|ticket)|(^|[_-])(pass|pwd?|psk)($|[_-])`)
	notSecretName = regexp.MustCompile(`(?i)_(id|name|file|path|length|ttl|enabled|auth|authentication)$`)
)

// IsSecretName reports whether an attribute, variable or field is named like a secret.
func IsSecretName(name string) bool {
	return secretName.MatchString(name) && !notSecretName.MatchString(name)
}
