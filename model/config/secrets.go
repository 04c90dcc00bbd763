package config

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"pvefleet/model/attrpath"
	"pvefleet/model/internal/provider"
	"pvefleet/model/redact"
)

// looksSecret goes by the name, since people often leave out sensitive = true.
func looksSecret(name string) bool { return redact.IsSecretName(name) }

func isCredential(path string) bool { return redact.IsSecretName(attrpath.Last(path)) }

// learnSecrets records the strings in v that are sensitive or are named like a secret.
func (e *evaluator) learnSecrets(name string, v *value) {
	if v.isPrimitive() && v.cty.Type() == cty.String && (v.secret || e.isSecretName(name)) {
		e.learnSecret(v.cty.AsString())
	}
	for i, item := range v.items {
		if v.keys != nil {
			e.learnSecrets(v.keys[i], item)
		} else {
			e.learnSecrets(name, item)
		}
	}
}

// isSecretName is looksSecret with a cache, since a fleet repeats a few names many times.
func (e *evaluator) isSecretName(name string) bool {
	secret, seen := e.secretNames[name]
	if !seen {
		secret = looksSecret(name)
		e.secretNames[name] = secret
	}
	return secret
}

func (e *evaluator) learnSecret(text string) {
	e.effects++
	if text == "" {
		return
	}
	e.secrets[text] = true
	// In a Proxmox token, the secret is the part after the equals sign.
	if id, secret, ok := strings.Cut(text, "="); ok && secret != "" && strings.Contains(id, "!") {
		e.secrets[secret] = true
	}
}

// withoutSecrets masks an error_message from the root, which may quote a secret that is not marked sensitive.
func (e *evaluator) withoutSecrets(message string) string {
	quoted := redact.New()
	for secret := range e.secrets {
		if strings.Contains(message, secret) {
			quoted.Add(secret)
		}
	}
	return quoted.Text(message)
}

// EntriesNamedLikeSecrets returns the entries whose key only looks like a secret's name, such as that of a guest api-token.
func (r *Root) EntriesNamedLikeSecrets() []*Node { return slices.Clone(r.namedLikeSecrets) }

func (r *Root) forgetFacts(secrets map[string]bool) {
	for i := range r.guests {
		if guest := &r.guests[i]; looksSecret(guest.Key) {
			guest.ForgetFacts(guest.Key, secrets)
			r.namedLikeSecrets = append(r.namedLikeSecrets, r.entries[guest.Address].node)
		}
	}
}

// learnWritten records the secrets among the literals below n. That includes overridden and unused ones, since a diff can
// show them too.
func (e *evaluator) learnWritten(n *Node, secret bool) {
	if n.Kind == Block && n.Key == "variable" && len(n.Labels) == 1 {
		if fallback := n.Child("default"); fallback != nil {
			e.learnWritten(fallback, n.Child("sensitive").text() == "true" || (fallback.Kind == Literal && e.isSecretName(n.Labels[0])))
		}
		return
	}
	text := ""
	switch isText := n.Kind == Literal && n.literal.Type() == cty.String; {
	case isText && (secret || e.isSecretName(n.Key)):
		e.learnSecret(n.text())
	case isText:
		text = n.text()
	case n.Kind == Expression && n.Syntax == HCL && isQuotedOrHeredoc(n.Text()):
		text = n.Text()
	}
	for _, inside := range redact.Inside(text) {
		e.learnSecret(inside)
	}
	for _, child := range n.Children {
		e.learnWritten(child, secret)
	}
}

func isQuotedOrHeredoc(source string) bool {
	return strings.HasPrefix(source, `"`) || strings.HasPrefix(source, "<<")
}

func (m *moduleInstance) learnAllSecrets() {
	for _, tree := range m.files.trees {
		if !tree.file.readOnly {
			m.learnWritten(tree, false)
		}
	}
	for name, places := range m.assignments {
		for _, place := range places {
			if isSensitive(m.config.named["var."+name]) || place.Syntax == Environment {
				m.learnWritten(place, isSensitive(m.config.named["var."+name]))
			}
		}
	}
	for name, text := range m.env {
		ofProvider := provider.IsVariable(name)
		terraform := strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "TF_") || strings.HasPrefix(name, "CONSUL_")
		if ((ofProvider || terraform) && looksSecret(name)) || strings.HasPrefix(name, "TF_TOKEN_") {
			m.learnSecret(text)
		}
	}
}
