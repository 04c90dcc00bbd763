package review

import (
	"regexp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/redact"
)

var (
	// assignment finds "password: x" in cloud-init data, "TOKEN=x" in a command, and "?token=x" in a URL.
	assignment = regexp.MustCompile(`([\w-]+)["']?[ \t]*[:=][ \t]*(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'&,;|>{\[][^\s"'&]*))`)
	// commandFlag finds "--token x".
	commandFlag = regexp.MustCompile(`--([\w-]+)[ \t]+(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'-][^\s"']*))`)
	urlPassword = regexp.MustCompile(`://[^\s/:@]*:([^\s/@]+)@`)
	urlSecret   = regexp.MustCompile(`(?i)[?&][\w-]*(?:signature|sig|token|secret|key|password|credential)=([^\s&"']+)`)
	// userPassword finds the "root:x" lines of chpasswd.
	userPassword = regexp.MustCompile(`(?m)(?:^[ \t]*(?:- )?|echo ["']?)[a-z_][\w-]*:([^\s/"'][^\s"']*)`)
	secretHints  = []string{"pass", "pw", "secret", "token", "key", "credential", "psk"}
)

// noteSecrets keeps a value that is a secret, and the secrets that are written inside one that is not.
func (d *decoder) noteSecrets(path string, value model.Value) {
	named, seen := d.namedSecret[path]
	if !seen {
		named = redact.IsSecretName(attrpath.Name(path))
		d.namedSecret[path] = named
	}
	text := value.Text
	// Proxmox's own mask for a password is no secret.
	if (value.Sensitive || named) && strings.Trim(text, "*") != "" {
		d.secrets[text] = true
	}
	if len(text) < 8 || !strings.ContainsAny(text, ":= ") {
		return
	}
	for _, secret := range secretsInside(text) {
		d.secrets[secret] = true
	}
}

func secretsInside(text string) (secrets []string) {
	collect := func(pattern *regexp.Regexp) {
		for _, match := range pattern.FindAllStringSubmatch(text, -1) {
			secrets = append(secrets, match[1])
		}
	}
	if strings.Contains(text, "://") {
		collect(urlPassword)
		collect(urlSecret)
	}
	if strings.Contains(text, "chpasswd") {
		collect(userPassword)
	}
	lower := strings.ToLower(text)
	if !slices.ContainsFunc(secretHints, func(hint string) bool { return strings.Contains(lower, hint) }) {
		return secrets
	}
	for _, pattern := range []*regexp.Regexp{assignment, commandFlag} {
		secrets = append(secrets, namedValues(pattern, text, 4)...)
	}
	return secrets
}

// namedValues returns the values that are named like a secret, also inside another value: "Server=db;Pwd=x".
func namedValues(pattern *regexp.Regexp, text string, depth int) (secrets []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		if value := match[2] + match[3] + match[4]; redact.IsSecretName(match[1]) {
			secrets = append(secrets, value)
		} else if depth > 0 {
			secrets = append(secrets, namedValues(pattern, value, depth-1)...)
		}
	}
	return secrets
}

// findInputSecrets looks where a plan keeps secrets with no mark: variables,
// their defaults, and the constants of provider blocks and module calls.
func (d *decoder) findInputSecrets() {
	root := d.plan.configuration.RootModule
	for name, variable := range d.variables {
		d.Flatten(map[string]any{name: variable.Value}, nil, root.Variables[name].Sensitive && !isCollectionOfObjects(variable.Value))
	}
	for _, provider := range d.plan.configuration.ProviderConfig {
		d.Flatten(constantsOf(provider.Expressions), nil, nil)
	}
	d.findModuleSecrets(root)
}

func (d *decoder) findModuleSecrets(module configModule) {
	for name, variable := range module.Variables {
		d.Flatten(map[string]any{name: variable.Default}, nil, variable.Sensitive && !isCollectionOfObjects(variable.Default))
	}
	for _, call := range module.ModuleCalls {
		d.Flatten(constantsOf(call.Expressions), nil, nil)
		d.findModuleSecrets(call.Module)
	}
}

// isCollectionOfObjects tells a whole fleet that is marked sensitive for the sake of
// its passwords. Masking each of its names and nodes would leave nothing to read.
func isCollectionOfObjects(value any) bool {
	isObject := func(member any) bool { _, ok := member.(map[string]any); return ok }
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, isObject)
	case map[string]any:
		for _, member := range value {
			if isObject(member) {
				return true
			}
		}
	}
	return false
}
