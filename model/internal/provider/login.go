package provider

import (
	"slices"
	"strings"
)

// Setting is an argument of a provider block, and the environment variables that can set it.
type Setting struct {
	Argument  string
	Variables []string
}

// Login lists a provider's connection settings. Those that it does not support are zero.
type Login struct {
	Endpoint, Insecure, Username, Password Setting
	// Token is a full API token. TokenID and TokenSecret are for providers that configure the two parts separately.
	Token, TokenID, TokenSecret Setting
	Ticket, CSRFToken           Setting
	// SSH is the block with the nodes' SSH login. SSHNodes is its list of node addresses.
	SSH, SSHNodes                          string
	SSHUser, SSHAgent, SSHKey, SSHPassword Setting
	// VariablePrefix is the prefix of the provider's environment variables.
	VariablePrefix string
}

// Needed returns the endpoint and credential settings.
func (l *Login) Needed() []Setting {
	return []Setting{l.Endpoint, l.Token, l.TokenID, l.TokenSecret, l.Ticket, l.Username, l.Password}
}

// IsVariable reports whether an environment variable is one of a provider's.
func IsVariable(name string) bool {
	return slices.ContainsFunc(Providers, func(p *Provider) bool { return strings.HasPrefix(name, p.Login.VariablePrefix) })
}

// bpgSetting derives the environment variable names from the argument name.
func bpgSetting(argument string) Setting {
	name := strings.ToUpper(strings.ReplaceAll(argument, ".0.", "_"))
	return Setting{argument, []string{"PROXMOX_VE_" + name, "PM_VE_" + name}}
}

var bpgLogin = Login{
	Endpoint: bpgSetting("endpoint"), Insecure: bpgSetting("insecure"), Username: bpgSetting("username"), Password: bpgSetting("password"),
	Token: bpgSetting("api_token"), Ticket: bpgSetting("auth_ticket"), CSRFToken: bpgSetting("csrf_prevention_token"),
	SSH: "ssh", SSHNodes: "ssh.0.node", SSHUser: bpgSetting("ssh.0.username"), SSHAgent: bpgSetting("ssh.0.agent"),
	SSHKey: bpgSetting("ssh.0.private_key"), SSHPassword: bpgSetting("ssh.0.password"),
	VariablePrefix: "PROXMOX_VE_",
}

func telmateSetting(argument string) Setting {
	return Setting{argument, []string{strings.ToUpper(argument)}}
}

var telmateLogin = Login{
	Endpoint: telmateSetting("pm_api_url"), Insecure: telmateSetting("pm_tls_insecure"), Username: telmateSetting("pm_user"),
	Password: Setting{"pm_password", []string{"PM_PASS"}},
	TokenID:  telmateSetting("pm_api_token_id"), TokenSecret: telmateSetting("pm_api_token_secret"),
	VariablePrefix: "PM_",
}
