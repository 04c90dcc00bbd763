package config

import (
	"slices"
	"strings"

	"pvefleet/model"
)

// Logins returns the user or token that each provider block for the root's cluster logs in as. One that cannot be read is "".
func (r *Root) Logins() []string { return slices.Clone(r.logins) }

func loginsOf(providers []providerBlock) (logins []string) {
	for _, provider := range providers {
		logins = append(logins, provider.settings().login())
	}
	slices.Sort(logins)
	return slices.Compact(logins)
}

// login returns the user or token that the provider's tasks run as, or "" if the files do not show it. If the block's
// value is unreadable, the environment does not count, since the provider prefers the block.
func (p providerSettings) login() string {
	c := connectionOf(p)
	names := p.loginSettings()
	token, _, hasToken := model.ParseToken(c.Token)
	if !hasToken && p.unreadable(names.TokenSecret) {
		token = p.text(names.TokenID)
	}
	switch ticket := strings.Split(c.Ticket, ":"); {
	case p.unreadable(names.Token), p.unreadable(names.TokenID):
		return ""
	case token != "":
		return token
	case p.unreadable(names.Ticket):
		return ""
	case len(ticket) > 1:
		return ticket[1]
	case p.unreadable(names.Username):
		return ""
	}
	return strings.TrimSpace(c.Username)
}
