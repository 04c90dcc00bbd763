package redact

import (
	"regexp"
	"slices"
	"strings"
)

var (
	secretName = regexp.MustCompile(`passw(or)?d|passphrase|secret|token|credential|ticket|conn_str|` +
		`(private|api|access|auth|license|customer|encryption)[_-]?key|` +
		`(preshared|signing|master|certificate|unseal|^app)[_-]?keys?($|[^a-z])|` +
		`(^|[_.-])((require|db|root|admin|user)?pass|pwd?|psk)($|[_-])`)
	passwordName = regexp.MustCompile(`(?i)(passw(or)?d|pass|pwd?)$`)
	// notSecretName matches a name that only describes a secret, such as token_id, or that names a guest or a command.
	notSecretName = regexp.MustCompile(`(^|[_.-]|token|key|secret)(id|name|user(name)?|files?|path|dir|url|length|ttl|enabled?|required|` +
		`expir[a-z]*|auth(entication)?|validation|through|type|realm|server|service|system|store|host|node|vm|ip)$|` +
		`(^|\W)(ch|no|lock[_-]|etc/)passwd$|passwordauth|passwordless|tokeniz|ticketing`)
	// hints are far quicker to look for than the patterns, and most text has none.
	hints = []string{"pass", "pw", "secret", "token", "key", "credential", "psk", "ticket", "conn_str"}
)

// IsSecretName reports whether an attribute, variable, field or setting is named like a secret.
func IsSecretName(name string) bool {
	name = strings.ToLower(name)
	return hasHint(name) && secretName.MatchString(name) && !notSecretName.MatchString(name)
}

// IsPasswordName reports whether even a number under this name is a secret. Under a name like max_tokens it is not.
func IsPasswordName(name string) bool { return IsSecretName(name) && passwordName.MatchString(name) }

func hasHint(lowered string) bool {
	return slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lowered, hint) })
}
