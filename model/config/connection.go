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
		settings.telmate = strings.Contains(p.module.config.providerSource(p.block.Labels[0]), "telmate/")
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
	telmate    bool
}

// bpg reads an argument of bpg/proxmox, or the variable that is named after it.
func (p providerSettings) bpg(path string) string {
	name := strings.ToUpper(strings.ReplaceAll(path, ".0.", "_"))
	return cmp.Or(p.attributes.Text(path), p.env.first("PROXMOX_VE_"+name, "PM_VE_"+name))
}

func isTrue(text string) bool {
	flag, _ := strconv.ParseBool(text)
	return flag
}

func connectionOf(p providerSettings) model.Connection {
	telmate := func(argument, variable string) string { return cmp.Or(p.attributes.Text(argument), p.env[variable]) }
	c := model.Connection{
		Endpoint: p.bpg("endpoint"), Insecure: isTrue(p.bpg("insecure")), Token: p.bpg("api_token"),
		Ticket: p.bpg("auth_ticket"), CSRFToken: p.bpg("csrf_prevention_token"),
		Username: p.bpg("username"), Password: p.bpg("password"), SSH: p.ssh(),
	}
	if p.telmate || p.body.find("pm_api_url") != nil || (c.Endpoint == "" && p.env["PM_API_URL"] != "") {
		c = model.Connection{
			Endpoint: telmate("pm_api_url", "PM_API_URL"), Insecure: isTrue(telmate("pm_tls_insecure", "PM_TLS_INSECURE")),
			Username: telmate("pm_user", "PM_USER"), Password: telmate("pm_password", "PM_PASS"),
		}
		if id, secret := telmate("pm_api_token_id", "PM_API_TOKEN_ID"), telmate("pm_api_token_secret", "PM_API_TOKEN_SECRET"); id != "" && secret != "" {
			c.Token = id + "=" + secret
		}
	}
	// The environment may stand in for what cannot be read, such as a token from a secret store.
	for _, name := range []string{"endpoint", "pm_api_url", "api_token", "pm_api_token_id", "pm_api_token_secret", "auth_ticket", "username", "pm_user", "password", "pm_password"} {
		needed := c.Endpoint == "" || (c.Token == "" && c.Ticket == "" && c.Password == "") || (c.Token == "" && c.Ticket == "" && c.Username == "")
		if setting := p.body.find(name); needed && setting != nil && setting.value != nil && setting.value.partial {
			c.Unreadable = fmt.Sprintf("%s at %s cannot be read from the files: %s", name, p.body.node.Child(name).Location, setting.value.why)
			break
		}
	}
	return c
}

func (p providerSettings) ssh() *model.SSHSettings {
	if p.body.find("ssh") == nil && p.bpg("ssh.0.username") == "" && p.bpg("ssh.0.private_key") == "" && p.bpg("ssh.0.agent") == "" {
		return nil
	}
	has := func(path string) bool { return p.bpg(path) != "" || p.attributes.Unknown(path) }
	settings := &model.SSHSettings{
		Username: p.bpg("ssh.0.username"), Agent: isTrue(p.bpg("ssh.0.agent")),
		HasKey: has("ssh.0.private_key"), HasPassword: has("ssh.0.password"), Nodes: map[string]string{},
	}
	for _, node := range p.attributes.Elements("ssh.0.node") {
		if name, address := p.attributes.Text(node+".name"), p.attributes.Text(node+".address"); name != "" && address != "" {
			settings.Nodes[name] = net.JoinHostPort(address, cmp.Or(p.attributes.Text(node+".port"), "22"))
		}
	}
	return settings
}

// backend reads the last backend or cloud block, since an override replaces an earlier one.
func (m *moduleInstance) backend() model.Backend {
	backend := model.Backend{Type: "local", Settings: model.Attributes{}}
	for _, settings := range m.config.all("terraform") {
		for _, n := range settings.Children {
			if n.Kind == Block && (n.Key == "cloud" || (n.Key == "backend" && len(n.Labels) == 1)) {
				backend = model.Backend{Type: slices.Concat(n.Labels, []string{n.Key})[0], Settings: m.scope().body(n, nil).attributes()}
			}
		}
	}
	for path, setting := range backend.Settings {
		if looksSecret(path) {
			m.learnSecret(setting.Text)
			backend.Settings[path] = model.Value{Text: setting.Text, Unknown: setting.Unknown, Sensitive: true}
		}
	}
	return backend
}
