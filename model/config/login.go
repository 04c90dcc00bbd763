package config

import (
	"cmp"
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

// login returns the user or token that the provider's tasks bear, or "" when the files do not tell.
// What the environment stands in with does not count, since the provider takes the block's own value.
func (p providerSettings) login() string {
	c := connectionOf(p)
	unreadable := func(names ...string) bool {
		for _, name := range names {
			if setting := p.body.find(name); setting != nil && setting.value != nil && setting.value.partial {
				return true
			}
		}
		return false
	}
	token, _, hasToken := model.ParseToken(c.Token)
	if !hasToken && unreadable("pm_api_token_secret") {
		token = cmp.Or(p.attributes.Text("pm_api_token_id"), p.env["PM_API_TOKEN_ID"])
	}
	switch ticket := strings.Split(c.Ticket, ":"); {
	case unreadable("api_token", "pm_api_token_id"):
		return ""
	case token != "":
		return token
	case unreadable("auth_ticket"):
		return ""
	case len(ticket) > 1:
		return ticket[1]
	case unreadable("username", "pm_user"):
		return ""
	}
	return strings.TrimSpace(c.Username)
}
