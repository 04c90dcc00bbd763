package config

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
)

// CodeSeveralEndpoints is the finding of a root whose guests are on more than one cluster.
const CodeSeveralEndpoints = "several-endpoints"

// providerBlock is a provider configuration in the module that declares it. Its block may be nil.
type providerBlock struct {
	block  *block
	module *moduleInstance
}

// provider resolves a name such as proxmox.lab, which a module may declare, be handed, or inherit.
func (m *moduleInstance) provider(name string) providerBlock {
	if b := m.config.named["provider."+name]; b != nil && (m.call == nil || slices.ContainsFunc(b.Children, func(n *Node) bool { return n.Key != "alias" })) {
		return providerBlock{b, m}
	}
	if m.call == nil {
		// The root may know the provider by another name than its modules do.
		for _, b := range m.config.all("provider") {
			if b.Child("alias") == nil && m.config.isProxmox(b.Labels[0]) {
				return providerBlock{b, m}
			}
		}
		return providerBlock{module: m}
	}
	if passed := m.call.block.Child("providers"); passed != nil {
		for _, pair := range passed.Children {
			if pair.Key == name || (pair.keyExpr != nil && dottedName(pair.keyExpr) == name) {
				name = dottedName(pair.syntax())
				break
			}
		}
	}
	return m.parent().provider(name)
}

func dottedName(expr hcl.Expression) string {
	if expr == nil {
		return ""
	}
	// OpenTofu picks one of a provider's instances with an index, which is left out.
	variables := expr.Variables()
	if len(variables) == 0 {
		return ""
	}
	return strings.Join(PathOf(variables[0][:min(len(variables[0]), 2)]), ".")
}

func (m *module) providerSource(localName string) string {
	for _, settings := range m.all("terraform") {
		for _, required := range settings.blocks("required_providers") {
			if source := required.At(localName, "source").text(); source != "" {
				return strings.ToLower(source)
			}
		}
	}
	return ""
}

func (m *module) isProxmox(localName string) bool {
	return localName == "proxmox" || strings.HasSuffix(m.providerSource(localName), "/proxmox")
}

// mainProvider picks the configuration that the most guests use, and says so if they are spread over several clusters.
// It also returns the others that guests use on the same cluster.
func (r *Root) mainProvider(root *moduleInstance) (main providerBlock, others []providerBlock) {
	var providers []providerBlock
	guests := map[*block]int{}
	for _, guest := range r.guests {
		i := r.instances[guest.Address]
		used := i.scope.module.provider(cmp.Or(dottedName(i.block.Child("provider").syntax()), "proxmox"))
		if guests[used.block]++; guests[used.block] == 1 {
			providers = append(providers, used)
		}
	}
	if len(providers) == 0 {
		for _, b := range root.config.all("provider") {
			if root.provider("proxmox").block == nil && root.config.isProxmox(b.Labels[0]) {
				return providerBlock{b, root}, nil
			}
		}
		return root.provider("proxmox"), nil
	}
	main = slices.MaxFunc(providers, func(a, b providerBlock) int { return guests[a.block] - guests[b.block] })
	for _, other := range providers {
		switch {
		case other == main:
		case other.block == nil || other.connection().Endpoint == main.connection().Endpoint:
			others = append(others, other)
		default:
			root.report(model.Finding{
				Code: CodeSeveralEndpoints, Severity: model.Note,
				Message: fmt.Sprintf("%s has another endpoint than most guests use, and pvefleet reads only one cluster at a time", other.block.name),
				Fix:     "Name the other with --endpoint to see its guests live.",
			})
		}
	}
	return main, others
}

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

// providerSettings is an evaluated provider block, with the environment behind it.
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

// spelling says how to read the settings: as the most used provider does, unless they show signs of another.
func (p providerSettings) spelling() *provider.Login {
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
	login := p.spelling()
	c := model.Connection{
		Endpoint: p.text(login.Endpoint), Insecure: isTrue(p.text(login.Insecure)), Token: p.text(login.Token),
		Ticket: p.text(login.Ticket), CSRFToken: p.text(login.CSRFToken),
		Username: p.text(login.Username), Password: p.text(login.Password), SSH: p.ssh(login),
	}
	if id, secret := p.text(login.TokenID), p.text(login.TokenSecret); id != "" && secret != "" {
		c.Token = id + "=" + secret
	}
	// The environment may stand in for what cannot be read, such as a token from a secret store.
	for _, wanted := range login.Needed() {
		name := wanted.Argument
		needed := c.Endpoint == "" || (c.Token == "" && c.Ticket == "" && c.Password == "") || (c.Token == "" && c.Ticket == "" && c.Username == "")
		if setting := p.body.find(name); needed && setting != nil && setting.value != nil && setting.value.partial {
			c.Unreadable = fmt.Sprintf("%s at %s cannot be read from the files: %s", name, p.body.node.Child(name).Location, setting.value.why)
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
