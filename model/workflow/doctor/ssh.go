package doctor

import (
	"cmp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
	"pvefleet/model/lists"
)

// sshNodes lists the nodes that the provider logs in to, to upload a snippet or import a disk.
func (e *examination) sshNodes() (nodes []string) {
	for _, r := range e.resources() {
		t := provider.For(r.Type)
		content := t.Paths.ContentType.Text(r.Attributes)
		if t.Kind == provider.Upload && (content == "snippets" || content == "backup") || t.ImportsOverSSH(r.Attributes) {
			nodes = append(nodes, t.Paths.Node.Text(r.Attributes))
		}
	}
	return lists.SortedSet(nodes)
}

func (e *examination) ssh(c *Check) {
	nodes := e.sshNodes()
	if len(nodes) == 0 {
		c.Summary = "not needed, as the root uploads no snippet"
		return
	}
	settings := *cmp.Or(e.Connection.SSH, &model.SSHSettings{})
	// The provider falls back to the API password. With a token it has none.
	if api := e.Connection; api.Token == "" && api.Password != "" {
		user, _, _ := strings.Cut(api.Username, "@")
		settings.Username, settings.HasPassword = cmp.Or(settings.Username, user), true
	}
	hasSecret := settings.HasKey || settings.HasPassword
	c.Summary = "incomplete"
	switch {
	case !hasSecret && !settings.Agent:
		c.add(model.BlockerIf(e.Connection.Unreadable == ""), "ssh-missing",
			`Give the provider an ssh block with username = "root" and either agent = true or a private_key. It ignores ~/.ssh/config.`,
			"this root copies files to %s over SSH, and the provider has no key, agent or password for that", listSome(nodes))
		return
	case settings.Username == "":
		c.add(model.Warning, "ssh-no-user", `Set username in the provider's ssh block, or: export PROXMOX_VE_SSH_USERNAME=root`,
			"no SSH user can be read from the files, and the provider cannot derive one from a token")
		return
	case !hasSecret && e.agentErr != nil:
		c.add(model.Warning, "ssh-agent", `Run: eval "$(ssh-agent)" && ssh-add`, "the provider logs in through ssh-agent, but %v", e.agentErr)
	case !hasSecret && e.agentKeys == 0:
		c.add(model.Warning, "ssh-agent", "Run ssh-add with a key that the nodes accept.",
			"the provider logs in through ssh-agent, which has no key")
	default:
		c.Summary = "set up for " + settings.Username + "; no login was tried"
	}
	unnamed := slices.DeleteFunc(nodes, func(node string) bool { return node == "" || settings.Nodes[node] != "" })
	if len(unnamed) > 0 {
		c.add(model.Note, "ssh-node-address",
			"If this machine cannot reach that address, add a node block with its name and address to the ssh block.",
			"for %s the provider will connect to port 22 on the node's interface that has a gateway", listSome(unnamed))
	}
}
