package proxmox

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	pve "github.com/luthermonson/go-proxmox"

	"pvefleet/model"
	"pvefleet/model/redact"
)

// explain turns a failed read into an error of one of model's classes, with the cause and the next step.
func (c *Client) explain(ctx context.Context, what string, err error) error {
	switch {
	case err == nil || errors.Is(err, model.ErrUnauthorized):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	}
	if refusal, ok := pve.AsAPIError(err); ok {
		return c.explainRefusal(what, refusal)
	}
	if isDecodeError(err) {
		return c.notProxmox(what, unexpectedFormat)
	}
	if failure, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return c.explainCertificate(failure.Err)
	}
	return model.Errorf(model.ErrUnreachable, "cannot reach %s: %s; check the endpoint, the network or VPN, and that pveproxy is running",
		strings.Join(c.endpoints, " or "), networkCause(err))
}

const unexpectedFormat = "its response has an unexpected format"

func isDecodeError(err error) bool {
	_, syntax := errors.AsType[*json.SyntaxError](err)
	_, wrongType := errors.AsType[*json.UnmarshalTypeError](err)
	return syntax || wrongType
}

func (c *Client) explainRefusal(what string, refusal *pve.APIError) error {
	reason := reasonOf(refusal)
	switch status := refusal.StatusCode; {
	case status == http.StatusUnauthorized && c.tickets == nil:
		return model.Errorf(model.ErrUnauthorized,
			"%s rejected the API token %s (401 %s): its secret is wrong, or it has expired or was removed; "+
				"correct it, or create a new one with `pveum user token add`",
			c.Endpoint(), c.identity, reason)
	case status == http.StatusUnauthorized && c.tickets.password == "":
		return model.Errorf(model.ErrUnauthorized,
			"%s rejected the ticket (401 %s): a ticket lasts two hours; get a new one, or use an API token", c.Endpoint(), reason)
	case status == http.StatusUnauthorized:
		return model.Errorf(model.ErrUnauthorized,
			"%s rejected the login of %s (401 %s): check the password and the realm", c.Endpoint(), c.identity, reason)
	case status == http.StatusForbidden:
		return model.Errorf(model.ErrForbidden, "%s may not read %s (403 %s): grant that privilege; both a token and its user need it",
			cmp.Or(c.identity, "the login"), what, reason)
	case status >= firstRelayStatus:
		return model.Errorf(model.ErrNodeDown, "cannot read %s: its node does not answer (%s); check that the node is up", what, reason)
	case status == http.StatusBadGateway || status == http.StatusServiceUnavailable || status == http.StatusGatewayTimeout:
		return model.Errorf(model.ErrUnreachable,
			"cannot reach %s: %d %s; check that pveproxy is running behind it", c.Endpoint(), status, reason)
	case status < http.StatusBadRequest || status == http.StatusNotFound:
		return c.notProxmox(what, fmt.Sprintf("it answered %d %s", status, reason))
	}
	return fmt.Errorf("cannot read %s: the cluster answered %d %s", what, refusal.StatusCode, reason)
}

func (c *Client) explainCertificate(cause error) error {
	next := passTheCA + ", or set insecure = true in the provider block (PROXMOX_VE_INSECURE=true) to skip the check"
	if _, ok := errors.AsType[x509.HostnameError](cause); ok {
		next = "use a name that is in the certificate as the endpoint"
	} else if invalid, ok := errors.AsType[x509.CertificateInvalidError](cause); ok && invalid.Reason == x509.Expired {
		next = "check this machine's clock, or renew the certificate with `pvecm updatecerts --force`"
	}
	return model.Errorf(model.ErrUntrusted,
		"the certificate of %s is not trusted (%s): %s", c.Endpoint(), redact.Printable(cause.Error()), next)
}

func (c *Client) notProxmox(what, evidence string) error {
	return model.Errorf(model.ErrUnreachable,
		"cannot read %s: %s does not answer like Proxmox VE (%s); check the endpoint and its port, which is usually 8006",
		what, c.Endpoint(), evidence)
}

func networkCause(err error) string {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return "the name " + dns.Name + " does not resolve"
	}
	if system, ok := errors.AsType[*os.SyscallError](err); ok {
		return system.Err.Error()
	}
	if network, ok := errors.AsType[net.Error](err); ok && network.Timeout() {
		return "no answer in time"
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return "the connection was closed"
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	return redact.Printable(err.Error())
}

// reasonOf returns Proxmox's error message, from the body or else the status line.
func reasonOf(refusal *pve.APIError) string {
	return redact.Printable(refusal.Message)
}

func statusOf(err error) int {
	if refusal, ok := pve.AsAPIError(err); ok {
		return refusal.StatusCode
	}
	return 0
}
