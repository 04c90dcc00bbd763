package proxmox

import (
	"context"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	pve "github.com/luthermonson/go-proxmox"

	"pvefleet/model"
)

const (
	loginPath = "/access/ticket"
	// A ticket lasts two hours.
	renewAfter = time.Hour
	// Callers that queued behind a rejected login share its error, so that
	// one wrong password causes one failure in the node's log.
	refusalLasts = 2 * time.Second
)

var ticketFormat = regexp.MustCompile(`^PVE:([^:]+):([0-9A-Fa-f]{8}):`)

// loginOption chooses among the credentials in the provider's order: token, ticket, password.
func (c *Client) loginOption(connection model.Connection) (pve.Option, error) {
	if strings.TrimSpace(connection.Token) != "" {
		id, secret, ok := model.ParseToken(connection.Token)
		if !ok {
			return nil, model.Errorf(model.ErrUnauthorized, "the API token must be in the format USER@REALM!NAME=SECRET: "+
				"correct it, and in a shell put it in single quotes so that the ! is kept")
		}
		c.identity, c.sign = id, func(request *http.Request) error {
			request.Header.Set("Authorization", "PVEAPIToken="+id+"="+secret)
			return nil
		}
		return pve.WithAPIToken(id, secret), nil
	}
	keeper := &ticketKeeper{user: strings.TrimSpace(connection.Username), password: connection.Password, request: c.requestTicket}
	switch ticket := strings.TrimSpace(connection.Ticket); {
	case ticket != "":
		keeper.adopt(ticket, strings.TrimSpace(connection.CSRFToken))
	case keeper.user == "" || keeper.password == "":
		return nil, model.Errorf(model.ErrNoCredentials, "there are no credentials for %s%s: "+
			"set PROXMOX_VE_API_TOKEN, or PROXMOX_VE_USERNAME and PROXMOX_VE_PASSWORD",
			c.Endpoint(), inParentheses(connection.Unreadable))
	case !strings.Contains(keeper.user, "@"):
		return nil, model.Errorf(model.ErrUnauthorized, "the user name %q has no realm: "+
			"write it as %s@pam or %[2]s@pve", keeper.user, keeper.user)
	}
	c.tickets, c.identity, c.sign = keeper, keeper.user, keeper.sign
	return pve.WithRequestInterceptor(keeper.sign), nil
}

func (c *Client) requestTicket(ctx context.Context, user, password string) (*ticket, error) {
	var reply struct {
		Ticket, CSRFPreventionToken string
		NeedTFA                     number
	}
	if err := c.api.Post(ctx, loginPath, pve.Credentials{Username: user, Password: password}, &reply); err != nil {
		return nil, err
	}
	if reply.NeedTFA != 0 {
		return nil, model.Errorf(model.ErrUnauthorized, "%s needs a second factor to log in: "+
			"use an API token instead (PROXMOX_VE_API_TOKEN)", user)
	}
	if reply.Ticket == "" {
		return nil, &pve.APIError{StatusCode: http.StatusUnauthorized, Status: "401 no ticket"}
	}
	return &ticket{value: reply.Ticket, csrf: reply.CSRFPreventionToken, issued: wallClock()}, nil
}

type ticket struct {
	// csrf must go with every write.
	value, csrf string
	issued      time.Time
}

// ticketKeeper logs in once for all callers, and renews the ticket before it
// runs out. The library's own sessions are not safe for concurrent use.
type ticketKeeper struct {
	user, password string
	request        func(ctx context.Context, user, password string) (*ticket, error)
	current        atomic.Pointer[ticket]

	loggingIn sync.Mutex
	refusal   error
	refusedAt time.Time
}

// adopt uses a ticket that was issued elsewhere. The ticket contains its user and issue time.
func (k *ticketKeeper) adopt(value, csrf string) {
	adopted := &ticket{value: value, csrf: csrf, issued: wallClock()}
	if parts := ticketFormat.FindStringSubmatch(value); parts != nil {
		seconds, _ := strconv.ParseInt(parts[2], 16, 64)
		k.user, adopted.issued = parts[1], time.Unix(seconds, 0)
	}
	k.current.Store(adopted)
}

func (k *ticketKeeper) sign(request *http.Request) error {
	held := k.current.Load()
	if held == nil || strings.HasSuffix(request.URL.Path, loginPath) {
		return nil
	}
	request.Header.Set("Cookie", "PVEAuthCookie="+held.value)
	if request.Method != http.MethodGet {
		request.Header.Set("CSRFPreventionToken", held.csrf)
	}
	return nil
}

// readyToWrite renews a ticket that came without its CSRF token.
func (k *ticketKeeper) readyToWrite(ctx context.Context) error {
	if held := k.current.Load(); held.csrf == "" {
		return k.replace(ctx, held)
	}
	return nil
}

// with runs a request under a valid ticket. A ticket that is refused early, as
// after a change of the cluster's key, is replaced once if there is a password.
func (k *ticketKeeper) with(ctx context.Context, call func() error) error {
	held := k.current.Load()
	if held == nil || wallClock().Sub(held.issued) > renewAfter {
		if err := k.replace(ctx, held); err != nil {
			return err
		}
		return call()
	}
	err := call()
	if statusOf(err) != http.StatusUnauthorized || k.password == "" {
		return err
	}
	if err := k.replace(ctx, held); err != nil {
		return err
	}
	return call()
}

func (k *ticketKeeper) replace(ctx context.Context, old *ticket) error {
	k.loggingIn.Lock()
	defer k.loggingIn.Unlock()
	if k.current.Load() != old {
		return nil
	}
	if time.Since(k.refusedAt) < refusalLasts {
		return k.refusal
	}
	password := k.password
	if password == "" {
		password = old.value
	}
	issued, err := k.request(ctx, k.user, password)
	if err == nil {
		k.current.Store(issued)
	} else if statusOf(err) == http.StatusUnauthorized {
		k.refusal, k.refusedAt = err, time.Now()
	}
	return err
}

// wallClock includes the time that a laptop sleeps, unlike the monotonic clock.
func wallClock() time.Time { return time.Now().Round(0) }
