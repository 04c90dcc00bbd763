package proxmox

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"time"

	pve "github.com/luthermonson/go-proxmox"

	"pvefleet/model"
	"pvefleet/model/redact"
)

// writeTimeout is above the 30 s after which a node gives up relaying a request.
const writeTimeout = 45 * time.Second

// parameters are the arguments of a write. Proxmox accepts every value as text.
type parameters map[string]string

// write sends one request, once, to one endpoint, and returns the reply if that is text.
// The action completes "cannot ...". A read comes first: it finds an endpoint that answers and renews the
// ticket, so that neither a failover nor a login is ever a reason to send the write again.
func (c *Client) write(ctx context.Context, action, method, path string, params parameters) (string, error) {
	reply, err := writeFor[text](ctx, c, action, method, path, params)
	return string(reply), err
}

// writeFor is write for a reply of any type.
func writeFor[T any](ctx context.Context, c *Client, action, method, path string, params parameters) (reply T, err error) {
	if c.readOnly {
		return reply, model.ErrReadOnly
	}
	if _, err := c.Version(ctx); err != nil {
		return reply, err
	}
	if c.tickets != nil {
		if err := c.tickets.readyToWrite(ctx); err != nil {
			return reply, c.explain(ctx, "a new ticket", err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	maps.DeleteFunc(params, func(_, value string) bool { return value == "" })
	switch api := c.writer(); {
	case method == http.MethodDelete && len(params) > 0:
		err = api.DeleteWithParams(ctx, path, params, &reply)
	case method == http.MethodDelete || len(params) == 0:
		err = api.Req(ctx, method, path, nil, &reply)
	case method == http.MethodPut:
		err = api.Put(ctx, path, params, &reply)
	default:
		err = api.Post(ctx, path, params, &reply)
	}
	if err != nil {
		return reply, c.explainWrite(action, err)
	}
	return reply, nil
}

// writer uses only the endpoint that responded last. It opens a new connection, since an idle one may be dead.
func (c *Client) writer() *pve.Client {
	once := c.transport.Clone()
	once.DisableKeepAlives, once.ResponseHeaderTimeout = true, writeTimeout
	return pve.NewClient(c.answeringURL()+apiPath, append([]pve.Option{pve.WithHTTPClient(httpClient(once))}, c.common...)...)
}

// startTask is write for a request that returns a task.
func (c *Client) startTask(ctx context.Context, action, method, path string, params parameters) (model.Task, error) {
	reply, err := c.write(ctx, action, method, path, params)
	if err != nil {
		return model.Task{}, err
	}
	if task, ok := taskOf(reply); ok {
		return task, nil
	}
	// vzdump returns this if the guest is not on its node.
	if reply == "OK" {
		return model.Task{}, model.Errorf(model.ErrGuestMoved, "cannot %s: it has moved to another node, and nothing was done; try again", action)
	}
	return model.Task{}, outcomeUnknown(action, "the response has no task ID")
}

func (c *Client) explainWrite(action string, err error) error {
	refusal, answered := pve.AsAPIError(err)
	if !answered {
		dial, failed := errors.AsType[*net.OpError](err)
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || failed && dial.Op == "dial" {
			return model.Errorf(model.ErrUnreachable, "cannot %s: %s cannot be reached (%s)", action, c.Endpoint(), networkCause(err))
		}
		return outcomeUnknown(action, networkCause(err))
	}
	reason := reasonOf(refusal)
	for _, name := range slices.Sorted(maps.Keys(refusal.Errors)) {
		reason += " " + redact.Printable(name+": "+refusal.Errors[name])
	}
	switch status := refusal.StatusCode; {
	case status == http.StatusUnauthorized:
		return c.explainRefusal(action, refusal)
	case status == http.StatusForbidden:
		return model.Errorf(model.ErrForbidden, "%s may not %s (403 %s): grant that privilege; `pvefleet doctor` prints the commands",
			cmp.Or(c.identity, "the login"), action, reason)
	case status == firstRelayStatus:
		return model.Errorf(model.ErrNodeDown, "cannot %s: its node does not answer (%s); check that the node is up", action, reason)
	case status > http.StatusNotImplemented:
		// A proxy or a relaying node gave up, perhaps after passing the request on.
		return outcomeUnknown(action, fmt.Sprintf("%d %s", status, reason))
	}
	return fmt.Errorf("cannot %s: the cluster answered %d %s", action, refusal.StatusCode, reason)
}

func outcomeUnknown(action, cause string) error {
	return model.Errorf(model.ErrOutcomeUnknown,
		"the request to %s was sent, but its outcome is not known (%s): check the cluster's tasks before you try again", action, cause)
}
