package config

import (
	"maps"
	"slices"

	"pvefleet/model/internal/provider"
)

// SecretVariable is an environment variable through which a secret can reach a provider.
type SecretVariable struct {
	Name, Value string
	// Direct is set for a provider's own variable. The others set the root's variables, and may not contain a secret.
	Direct bool
	// Endpoint is the address that the environment gives the same provider, if any.
	Endpoint string
}

// SecretVariables lists the secret variables that are set in an environment.
func SecretVariables(environ []string) (variables []SecretVariable) {
	env := parseEnvironment(environ)
	for _, p := range provider.Providers {
		l := p.Login
		for _, setting := range []provider.Setting{l.Token, l.TokenSecret, l.Ticket, l.CSRFToken, l.Password, l.SSHPassword} {
			for _, name := range setting.Variables {
				variables = append(variables, SecretVariable{name, env[name], true, env.first(l.Endpoint.Variables...)})
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if setsVariables(name) {
			variables = append(variables, SecretVariable{Name: name, Value: env[name]})
		}
	}
	return slices.DeleteFunc(variables, func(v SecretVariable) bool { return v.Value == "" })
}

// writtenEndpoint is the provider block's own endpoint, without the fallback to the environment.
type writtenEndpoint struct {
	text       string
	unreadable bool
}

func (p providerSettings) writtenEndpoint() writtenEndpoint {
	endpoint := p.loginSettings().Endpoint
	return writtenEndpoint{p.attributes.Text(endpoint.Argument), p.unreadable(endpoint)}
}

// WrittenEndpoint returns the endpoint in the provider block. It is "" when the block has none, or it is unknown until a plan.
func (r *Root) WrittenEndpoint() (endpoint string, unreadable bool) {
	return r.endpoint.text, r.endpoint.unreadable
}
