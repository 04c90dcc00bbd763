package config

import (
	"cmp"
	"fmt"
	"net"
	"strconv"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
)

// CodeSeveralEndpoints is the finding of a root whose guests are on more than one cluster.
const CodeSeveralEndpoints = "several-endpoints"

// ConnectionFrom reads the providers' own environment variables, for use without a root.
func ConnectionFrom(environ []string) model.Connection {
	return connectionOf(providerSettings{env: parseEnvironment(environ)})
}

func (p providerBlock) settings() providerSettings {
	settings := providerSettings{env: p.module.env}
	if p.block != nil {
		s := p.module.scope()
		if p.block.Child("for_each") != nil {
			s = s.bind("each", unknown("the provider block has several instances"), false)
		}
		settings.body = s.body(p.block.Node, []string{"alias", "version", "for_each"})
		settings.attributes = settings.body.attributes()
		settings.named = provider.BySource(p.module.config.providerSource(p.block.Labels[0]))
	}
	return settings
}

func (p providerBlock) connection() model.Connection {
	settings := p.settings()
	for path, setting := range settings.attributes {
		if looksSecret(path) {
			p.module.learnSecret(setting.Text)
		}
	}
	connection := connectionOf(settings)
	p.module.learnSecret(connection.Token)
	return connection
}

// providerSettings is an evaluated provider block, with the environment as its fallback.
type providerSettings struct {
	body       body
	attributes model.Attributes
	env        environment
	// named is the provider that the block's source names, or nil.
	named *provider.Provider
}

func (p providerSettings) text(setting provider.Setting) string {
	return cmp.Or(p.attributes.Text(setting.Argument), p.env.first(setting.Variables...))
}

// unreadable reports whether the block sets an argument to a value that cannot be evaluated from the files.
func (p providerSettings) unreadable(wanted provider.Setting) bool {
	setting := p.body.find(wanted.Argument)
	return setting != nil && setting.value != nil && setting.value.partial
}

// loginSettings returns the names of the login settings: those of the most common provider, unless the block is for another one.
func (p providerSettings) loginSettings() *provider.Login {
	usual := &provider.Providers[0].Login
	for _, other := range provider.Providers[1:] {
		endpoint := other.Login.Endpoint
		if p.named == other || p.body.find(endpoint.Argument) != nil || p.text(usual.Endpoint) == "" && p.text(endpoint) != "" {
			return &other.Login
		}
	}
	return usual
}

func isTrue(text string) bool {
	flag, _ := strconv.ParseBool(text)
	return flag
}

func connectionOf(p providerSettings) model.Connection {
	login := p.loginSettings()
	c := model.Connection{
		Endpoint: p.text(login.Endpoint), Insecure: isTrue(p.text(login.Insecure)), Token: p.text(login.Token),
		Ticket: p.text(login.Ticket), CSRFToken: p.text(login.CSRFToken),
		Username: p.text(login.Username), Password: p.text(login.Password), SSH: p.ssh(login),
	}
	if id, secret := p.text(login.TokenID), p.text(login.TokenSecret); id != "" && secret != "" {
		c.Token = id + "=" + secret
	}
	// An unreadable argument, such as a token from a secret store, does not matter if the environment supplies it.
	incomplete := c.Endpoint == "" || c.Token == "" && c.Ticket == "" && (c.Password == "" || c.Username == "")
	for _, wanted := range login.Needed() {
		if name := wanted.Argument; incomplete && p.unreadable(wanted) {
			at, why := p.body.node.Child(name).Location, p.body.find(name).value.why
			c.Unreadable = fmt.Sprintf("%s at %s cannot be read from the files: %s", name, at, why)
			break
		}
	}
	return c
}

func (p providerSettings) ssh(login *provider.Login) *model.SSHSettings {
	if p.body.find(login.SSH) == nil && p.text(login.SSHUser)+p.text(login.SSHKey)+p.text(login.SSHAgent) == "" {
		return nil
	}
	has := func(setting provider.Setting) bool {
		return p.text(setting) != "" || p.attributes.Unknown(setting.Argument)
	}
	settings := &model.SSHSettings{
		Username: p.text(login.SSHUser), Agent: isTrue(p.text(login.SSHAgent)),
		HasKey: has(login.SSHKey), HasPassword: has(login.SSHPassword), Nodes: map[string]string{},
	}
	for _, node := range p.attributes.Elements(login.SSHNodes) {
		if name, address := p.attributes.Text(node+".name"), p.attributes.Text(node+".address"); name != "" && address != "" {
			settings.Nodes[name] = net.JoinHostPort(address, cmp.Or(p.attributes.Text(node+".port"), "22"))
		}
	}
	return settings
}
