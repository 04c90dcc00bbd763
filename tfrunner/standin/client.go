package standin

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	requestTimeout = time.Minute
	taskPollEvery  = 40 * time.Millisecond
)

var tokenFormat = regexp.MustCompile(`^\S+@\S+!\S+=\S+$`)

// params are the parameters of a call, or a guest's settings.
type params map[string]string

// client calls the API, with the same error messages as the real provider.
type client struct {
	http   *http.Client
	base   string
	header http.Header
	ssh    values
	// allocating keeps two new guests from taking the same free VMID.
	allocating sync.Mutex
}

func newClient(config values) (*client, error) {
	endpoint, err := url.Parse(config.text("endpoint"))
	if err != nil || !isLoopback(endpoint.Hostname()) {
		return nil, fmt.Errorf("the stand-in provider talks only to a simulated cluster on a loopback address, not to %q",
			config.text("endpoint"))
	}
	c := &client{
		base: strings.TrimSuffix(endpoint.String(), "/") + "/api2/json/", header: http.Header{}, ssh: config.in("ssh").shared(),
		http: &http.Client{
			Timeout:       requestTimeout,
			Transport:     &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: config.flag("insecure")}, MaxIdleConnsPerHost: 10},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	return c, during("Unable to create Proxmox VE API credentials", c.logIn(config))
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback()
}

func (c *client) logIn(config values) error {
	token := config.text("api_token")
	switch {
	case tokenFormat.MatchString(token):
		c.header.Set("Authorization", "PVEAPIToken="+token)
		return nil
	case token != "":
		return errors.New("the API token must be in the format 'USER@REALM!TOKENID=UUID'")
	case config.text("password") == "":
		return errors.New("must provide either username and password, an API token, or a ticket")
	}
	session, err := call[struct{ Ticket, CSRFPreventionToken string }](c, http.MethodPost, "access/ticket",
		params{"username": config.text("username"), "password": config.text("password")})
	c.header.Set("Cookie", "PVEAuthCookie="+session.Ticket)
	c.header.Set("CSRFPreventionToken", session.CSRFPreventionToken)
	return err
}

// refusal is a reply with an error status.
type refusal struct {
	status int
	reason string
}

func (r refusal) Error() string {
	return fmt.Sprintf("received an HTTP %d response - Reason: %s", r.status, r.reason)
}

func isGone(err error) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && strings.Contains(r.reason, "does not exist")
}

func call[Data any](c *client, method, path string, parameters params) (Data, error) {
	var reply struct {
		Data   Data
		Errors map[string]string
	}
	form := url.Values{}
	for name, value := range parameters {
		form.Set(name, value)
	}
	body := form.Encode()
	if (method == http.MethodGet || method == http.MethodDelete) && body != "" {
		path, body = path+"?"+body, ""
	}
	request, err := http.NewRequest(method, c.base+path, strings.NewReader(body))
	if err != nil {
		return reply.Data, err
	}
	request.Header = c.header.Clone()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := c.http.Do(request)
	if err != nil {
		return reply.Data, fmt.Errorf("failed to perform HTTP %s request (path: %s) - Reason: %w", method, path, err)
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&reply)
	if response.StatusCode == http.StatusOK {
		return reply.Data, err
	}
	_, reason, _ := strings.Cut(response.Status, " ")
	for _, name := range slices.Sorted(maps.Keys(reply.Errors)) {
		reason += fmt.Sprintf(" (%s: %s)", name, reply.Errors[name])
	}
	return reply.Data, refusal{status: response.StatusCode, reason: reason}
}

func get[Data any](c *client, path string, parameters params) (Data, error) {
	return call[Data](c, http.MethodGet, path, parameters)
}

// do makes a call and, if it starts a task, waits for that to end.
func (c *client) do(method, path string, parameters params) error {
	upid, err := call[string](c, method, path, parameters)
	if err != nil {
		return err
	}
	return c.await(upid)
}

func (c *client) await(upid string) error {
	parts := strings.Split(upid, ":")
	if len(parts) < 2 {
		return nil
	}
	for {
		task, err := get[struct{ Status, ExitStatus string }](c, "nodes/"+parts[1]+"/tasks/"+url.PathEscape(upid)+"/status", nil)
		switch {
		case err != nil:
			return fmt.Errorf("error retrieving task status: %w", err)
		case task.ExitStatus == "OK":
			return nil
		case task.Status != "running":
			return fmt.Errorf("task %q failed to complete with exit code: %s\ntask log:\n  TASK ERROR: %[2]s", upid, task.ExitStatus)
		}
		time.Sleep(taskPollEvery)
	}
}
