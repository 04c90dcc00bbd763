// Package proxmox is a client for the Proxmox VE API. It writes only what Terraform cannot do,
// such as a backup or a restore, and every write goes through Client.write.
package proxmox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	pve "github.com/luthermonson/go-proxmox"

	"pvefleet/model"
)

const apiPath = "/api2/json"

// Client talks to one cluster. It is safe for concurrent use, and all callers share its per-node request limits.
type Client struct {
	api       *pve.Client
	transport *transport
	endpoints []string
	// tickets is nil when a token is used.
	tickets  *ticketKeeper
	identity string
	floating atomic.Pointer[[]netip.Addr]
	limits   nodeLimits
	readOnly bool
	// common has the options that every go-proxmox client shares, such as the login.
	common []pve.Option
	// sign adds the login to a request that go-proxmox does not make.
	sign func(*http.Request) error
	// calls is nil unless RecordCalls was called.
	calls atomic.Pointer[callLog]
}

// New checks the connection's settings and returns a client. It makes no request.
func New(connection model.Connection) (*Client, error) {
	endpoints, err := connection.Endpoints()
	if err != nil {
		return nil, err
	}
	if len(endpoints) == 0 {
		return nil, model.Errorf(model.ErrNoEndpoint, "the cluster's address is not known%s: "+
			"pass --endpoint https://HOST:8006/ or set PROXMOX_VE_ENDPOINT", inParentheses(connection.Unreadable))
	}
	transport, err := newTransport(connection)
	if err != nil {
		return nil, err
	}
	c := &Client{transport: transport, endpoints: endpoints, readOnly: connection.ReadOnly}
	c.SetFloating(connection.Floating)
	login, err := c.loginOption(connection)
	if err != nil {
		return nil, err
	}
	c.common = []pve.Option{login, pve.WithUserAgent("pvefleet"), pve.WithLogger(&pve.LeveledLogger{})}
	options := append([]pve.Option{pve.WithHTTPClient(httpClient(transport))}, c.common...)
	for _, endpoint := range endpoints[1:] {
		options = append(options, pve.WithAdditionalEndpoints(endpoint+apiPath))
	}
	c.api = pve.NewClient(endpoints[0]+apiPath, options...)
	return c, nil
}

// Endpoint returns the host and port that answered last, which changes with a failover.
func (c *Client) Endpoint() string {
	if host := c.transport.answering.Load(); host != nil {
		return *host
	}
	first, _ := url.Parse(c.endpoints[0])
	return first.Host
}

// answeringURL returns the full URL of Endpoint.
func (c *Client) answeringURL() string {
	answering := c.Endpoint()
	at := slices.IndexFunc(c.endpoints, func(endpoint string) bool {
		address, err := url.Parse(endpoint)
		return err == nil && address.Host == answering
	})
	return c.endpoints[max(at, 0)]
}

// SetFloating replaces the connection's floating addresses, for example when another root starts to share the client.
func (c *Client) SetFloating(addresses []netip.Addr) { c.floating.Store(&addresses) }

// Identity returns the user or the token's name, without any secret.
func (c *Client) Identity() string { return c.identity }

// Close drops the connections that are kept open.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// get reads one path, and returns go-proxmox's errors unchanged.
func (c *Client) get(ctx context.Context, path string, reply any) (err error) {
	if calls := c.calls.Load(); calls != nil {
		seen := &exchange{method: http.MethodGet, path: path}
		ctx = context.WithValue(ctx, exchangeKey{}, seen)
		defer func() { calls.add(seen, reflect.TypeOf(reply), err) }()
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(len(c.endpoints))*answerTimeout+connectTimeout)
	defer cancel()
	if c.tickets == nil {
		return c.api.Get(ctx, path, reply)
	}
	return c.tickets.with(ctx, func() error { return c.api.Get(ctx, path, reply) })
}

// read returns the response at path. what completes "cannot read ..." in an error.
func read[T any](ctx context.Context, c *Client, what, path string) (T, error) {
	var reply T
	err := c.get(ctx, path, &reply)
	return reply, c.explain(ctx, what, err)
}

// readList is read for a list. A malformed record is left empty and does not affect the others.
func readList[T any](ctx context.Context, c *Client, what, path string) ([]T, error) {
	var records []T
	err := c.get(ctx, path, &records)
	if _, odd := errors.AsType[*json.UnmarshalTypeError](err); odd && records != nil {
		err = nil
	}
	return records, c.explain(ctx, what, err)
}

func nodePath(node string) string { return "/nodes/" + url.PathEscape(node) }

func guestPath(guest model.LiveGuest) string {
	kind := "/qemu/"
	if guest.Kind == model.KindLXC {
		kind = "/lxc/"
	}
	return nodePath(guest.Node) + kind + strconv.Itoa(guest.VMID)
}

func nameOf(guest model.LiveGuest) string {
	return cmp.Or(guest.Name, "guest "+strconv.Itoa(guest.VMID))
}

func inParentheses(reason string) string {
	if reason == "" {
		return ""
	}
	return " (" + reason + ")"
}
