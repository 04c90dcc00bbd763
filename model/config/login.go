package config

import (
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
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

// login returns the user or token that the provider's tasks bear, or "" when the files do not tell.
// What the environment stands in with does not count, since the provider takes the block's own value.
func (p providerSettings) login() string {
	c := connectionOf(p)
	spelling := p.spelling()
	unreadable := func(wanted provider.Setting) bool {
		setting := p.body.find(wanted.Argument)
		return setting != nil && setting.value != nil && setting.value.partial
	}
	token, _, hasToken := model.ParseToken(c.Token)
	if !hasToken && unreadable(spelling.TokenSecret) {
		token = p.text(spelling.TokenID)
	}
	switch ticket := strings.Split(c.Ticket, ":"); {
	case unreadable(spelling.Token), unreadable(spelling.TokenID):
		return ""
	case token != "":
		return token
	case unreadable(spelling.Ticket):
		return ""
	case len(ticket) > 1:
		return ticket[1]
	case unreadable(spelling.Username):
		return ""
	}
	return strings.TrimSpace(c.Username)
}
