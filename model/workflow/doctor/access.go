package doctor

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"

	"pvefleet/model"
	"pvefleet/model/diagnose"
	"pvefleet/model/versions"
)

const (
	asRoot           = "On a node, as root:\n"
	trustHint        = "Copy /etc/pve/pve-root-ca.pem from a node and add it to this machine's trust store. " + certFileHint
	certFileHint     = "On Linux, you can point SSL_CERT_FILE at it instead."
	quorumFix        = "Bring more than half of the nodes back. `pvecm status` on a node shows the votes."
	storageStatusFix = "Run `pvesm status` on the node to see why."
)

// providerToken is the provider's token format, which is stricter than pvefleet's.
var providerToken = regexp.MustCompile(`^\S+@\S+!\S+=[a-zA-Z0-9-]+$`)

// clusterProbe is what was read from the cluster.
type clusterProbe struct {
	// setupErr means that no request could be sent, and requestErr that one failed.
	setupErr, requestErr error
	version              string
	survey               *model.Survey
	status               *model.ClusterStatus
	// systemTrusts is set if the certificate is valid without a CA file. The provider cannot use one.
	systemTrusts bool
	agentVMIDs   []int
}

func (e *examination) probeCluster(ctx context.Context) (v clusterProbe) {
	if e.Connect == nil {
		return v
	}
	cluster, err := e.Connect(e.Connection)
	if err != nil {
		return clusterProbe{setupErr: err}
	}
	defer cluster.Close()
	if v.version, v.requestErr = cluster.Version(ctx); answered(v.requestErr) {
		v.systemTrusts = e.trustedWithoutCAFile(ctx, v.requestErr == nil)
	}
	if v.requestErr != nil {
		return v
	}
	if v.survey, v.requestErr = cluster.Survey(ctx, model.SurveyRequest{Backups: true}); v.requestErr != nil {
		return v
	}
	if status, err := cluster.ClusterStatus(ctx); err == nil {
		v.status = &status
	}
	if v.agentVMIDs = e.agentsToAsk(v.survey.Snapshot); len(v.agentVMIDs) > 0 {
		cover := v.survey.Cover
		if v.survey, v.requestErr = cluster.Survey(ctx, model.SurveyRequest{Addresses: v.agentVMIDs}); v.requestErr == nil {
			v.survey.Cover = cover
		}
	}
	return v
}

// answered reports whether a request got through TLS to the API.
func answered(err error) bool {
	return !errors.Is(err, model.ErrUnreachable) && !errors.Is(err, model.ErrUntrusted)
}

func (e *examination) trustedWithoutCAFile(ctx context.Context, loggedIn bool) bool {
	strict := e.Connection
	// Rejected credentials are not sent again, as each failure counts towards a lock-out.
	if verified := !strict.Insecure && strict.CAFile == ""; verified || !loggedIn {
		return verified
	}
	strict.Insecure, strict.CAFile = false, ""
	cluster, err := e.Connect(strict)
	if err != nil {
		return false
	}
	defer cluster.Close()
	_, err = cluster.Version(ctx)
	return answered(err)
}

func (e *examination) badCredentials() bool {
	return errors.Is(e.setupErr, model.ErrUnauthorized) || errors.Is(e.setupErr, model.ErrNoCredentials)
}

func (e *examination) notTried() string {
	switch {
	case e.Connect == nil:
		return "--offline allows no request"
	case e.badCredentials():
		return "there are no usable credentials"
	}
	return ""
}

func (e *examination) notReached() string {
	if e.setupErr != nil || errors.Is(e.requestErr, model.ErrUnreachable) {
		return "the cluster was not reached"
	}
	return ""
}

func (e *examination) notTrusted() string {
	if errors.Is(e.requestErr, model.ErrUntrusted) {
		return "the certificate is not trusted"
	}
	return ""
}

func (e *examination) notSurveyed() string {
	if e.survey != nil {
		return ""
	}
	return cmp.Or(e.notTried(), e.notReached(), e.notTrusted(), "the login failed")
}

func (e *examination) credentials(c *Check) {
	connection := e.Connection
	switch token := connection.Token; {
	case token != "" && !providerToken.MatchString(token):
		c.Summary = "a malformed API token"
		c.add(model.Blocker, "token-format", "Write it as USER@REALM!NAME=SECRET. In a shell put it in single quotes, so that the ! is kept.",
			"the API token %s", tokenFlaw(token))
	case token != "":
		c.Summary = strings.TrimSpace("API token " + diagnose.PrincipalOf(connection))
	case connection.Ticket != "":
		c.Summary = "a ticket, which lasts two hours"
	case connection.Username != "" && connection.Password != "":
		c.Summary = "the password of " + connection.Username
		if !strings.Contains(connection.Username, "@") {
			c.add(model.Blocker, "no-realm", "Write it as "+connection.Username+"@pam or "+connection.Username+"@pve.", "the user name has no realm")
		}
	case connection.Unreadable != "":
		c.Summary = "cannot be read from the files"
		c.add(model.Warning, "credentials-unreadable", "To let pvefleet read the cluster: export PROXMOX_VE_API_TOKEN='USER@REALM!NAME=SECRET'",
			"%s", connection.Unreadable)
	default:
		c.Summary = "none"
		c.add(model.Blocker, "no-credentials",
			"export PROXMOX_VE_API_TOKEN='USER@REALM!NAME=SECRET'\nTo create a token, on a node, as root:\n"+diagnose.NewToken(diagnose.Context{}),
			"neither the provider block nor the environment has a token, or a user and a password")
	}
	if e.badCredentials() && len(c.Findings) == 0 {
		c.failWith(e.setupErr, "token-format", "Correct the credentials.", e.diagnosis())
	}
}

// tokenFlaw describes a malformed token without quoting any of it.
func tokenFlaw(token string) string {
	id, secret, hasSecret := strings.Cut(token, "=")
	switch {
	case strings.TrimSpace(token) != token:
		return "has a space or a line break at one end, which the provider rejects"
	case strings.ContainsAny(token, `"'`):
		return "has quotes in it"
	case !hasSecret && !strings.Contains(id, "!"):
		return "lacks the USER@REALM!NAME= that goes before its secret"
	case secret == "":
		return "lacks its secret"
	case !strings.Contains(id, "!"):
		return "lacks the !NAME after its user; a shell may have expanded it"
	case !strings.Contains(id, "@"):
		return "lacks the @REALM after its user"
	}
	return "has characters that a token cannot have"
}

func (e *examination) connection(c *Check) {
	endpoints, _ := e.Connection.Endpoints()
	c.Summary = cmp.Or(strings.Join(endpoints, ", "), "no endpoint")
	switch {
	case errors.Is(e.setupErr, model.ErrNoEndpoint):
		c.add(model.BlockerIf(e.Connection.Unreadable == ""), "no-endpoint",
			"Set endpoint in the provider block, or: export PROXMOX_VE_ENDPOINT=https://HOST:8006/",
			"%s", cmp.Or(e.Connection.Unreadable, "the cluster's address is not set"))
	case e.setupErr != nil:
		c.failWith(e.setupErr, "connection-settings", "Correct the endpoint or --ca-file.", e.diagnosis())
	case errors.Is(e.requestErr, model.ErrUnreachable):
		c.failWith(e.requestErr, "cluster-unreachable",
			"Open the endpoint in a browser on this machine: it must show Proxmox's login.", e.diagnosis())
	case e.version != "":
		c.Summary += ", Proxmox VE " + e.version
		if versions.IsOlder(e.version, "8") {
			c.add(model.Warning, "pve-old", "Upgrade the cluster.", "pvefleet's privilege lists and rules are for Proxmox VE 8 and 9")
		}
	}
}

func (e *examination) certificate(c *Check) {
	insecure, caFile := e.Connection.Insecure, e.Connection.CAFile
	switch {
	case e.notTrusted() != "":
		c.Summary = "not trusted"
		c.failWith(e.requestErr, "certificate-untrusted", trustHint, e.diagnosis())
	case insecure && e.systemTrusts:
		c.Summary = "valid, but not verified"
		c.add(model.Warning, "tls-insecure", "Remove insecure = true, or PROXMOX_VE_INSECURE. The certificate is valid without it.",
			"verification is turned off for no reason")
	case insecure:
		c.Summary = "not verified"
		if caFile != "" {
			c.Summary = "signed by " + caFile + ", but not verified by the provider"
		}
		c.add(model.Warning, "tls-insecure", trustHint+" Then remove insecure = true.",
			"verification is turned off, so anyone on the network path can intercept the credentials")
	case caFile != "" && !e.systemTrusts && e.Root != nil && e.requestErr == nil:
		c.Summary = "signed by " + caFile
		c.add(model.Blocker, "provider-distrusts", "Add "+caFile+" to this machine's trust store. "+certFileHint,
			"--ca-file applies only to pvefleet; the provider will reject this certificate")
	case caFile != "":
		c.Summary = "signed by " + caFile
	default:
		c.Summary = "verified"
	}
}

func (e *examination) login(c *Check) {
	who := cmp.Or(diagnose.PrincipalOf(e.Connection), "the ticket")
	switch {
	case errors.Is(e.requestErr, model.ErrUnauthorized):
		c.Summary = "rejected (401), so more privileges will not help"
		c.failWith(e.requestErr, "credentials-rejected", "Correct the credentials, or create a new token.", e.diagnosis())
	case errors.Is(e.requestErr, model.ErrForbidden):
		c.Summary = "accepted, but refused (403)"
		c.failWith(e.requestErr, "permission-denied", "Check the privileges of "+who+", and any proxy in front of the cluster.", e.diagnosis())
	case e.requestErr != nil:
		c.Summary = "the cluster returned an error"
		c.failWith(e.requestErr, "cluster-error", "Check the node's log: journalctl -u pveproxy -u pvedaemon", e.diagnosis())
	default:
		c.Summary = who + " is accepted"
	}
}
