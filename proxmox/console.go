package proxmox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coder/websocket"

	"pvefleet/model"
	"pvefleet/model/redact"
)

const (
	// Proxmox closes a console that has been idle for five minutes.
	consolePingEvery = 30 * time.Second
	// Proxmox ends the connection at a frame of over 128 KiB.
	largestConsoleInput  = 32 << 10
	largestConsoleOutput = 4 << 20
)

// Console is an open serial or container console. Read gives the guest's output, and Write types.
type Console struct {
	conn   *websocket.Conn
	ctx    context.Context
	cancel context.CancelFunc
	unread []byte
}

// WebLink returns the guest's page in the web interface. It makes no request.
func (c *Client) WebLink(guest model.LiveGuest) string {
	id := strings.TrimPrefix(guestPath(guest), nodePath(guest.Node)+"/")
	return c.answeringURL() + "/#v1:0:=" + url.QueryEscape(id)
}

// OpenConsole connects to a VM's serial port or a container's console. ctx bounds only the opening. The caller must Close it.
func (c *Client) OpenConsole(ctx context.Context, guest model.LiveGuest) (*Console, error) {
	type termProxy struct {
		User, Ticket text
		Port         number
	}
	action := "open the console of " + nameOf(guest)
	proxy, err := writeFor[termProxy](ctx, c, action, http.MethodPost, guestPath(guest)+"/termproxy", nil)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	query := url.Values{"port": {strconv.Itoa(int(proxy.Port))}, "vncticket": {string(proxy.Ticket)}}
	conn, err := c.dialWebSocket(ctx, guestPath(guest)+"/vncwebsocket?"+query.Encode())
	if err != nil {
		return nil, fmt.Errorf("cannot %s: %w", action, err)
	}
	conn.SetReadLimit(largestConsoleOutput)
	output, accepted := logInToConsole(ctx, conn, string(proxy.User), string(proxy.Ticket))
	if !accepted {
		_ = conn.CloseNow()
		return nil, fmt.Errorf("cannot %s: %s", action, c.whyConsoleRefused(ctx, guest))
	}
	console := &Console{conn: conn, unread: output}
	console.ctx, console.cancel = context.WithCancel(context.WithoutCancel(ctx))
	go console.keepAlive()
	return console, nil
}

// dialWebSocket uses the login, the TLS settings and the proxy of every other request.
func (c *Client) dialWebSocket(ctx context.Context, path string) (*websocket.Conn, error) {
	signed := &http.Request{Method: http.MethodGet, URL: &url.URL{}, Header: http.Header{"User-Agent": {"pvefleet"}}}
	if err := c.sign(signed); err != nil {
		return nil, err
	}
	options := &websocket.DialOptions{
		HTTPClient: httpClient(c.transport.Clone()), HTTPHeader: signed.Header, Subprotocols: []string{"binary"},
	}
	conn, response, err := websocket.Dial(ctx, c.answeringURL()+apiPath+path, options) //nolint:bodyclose // the library closes it
	switch {
	case err == nil:
		return conn, nil
	case response == nil:
		// The library's own error quotes the URL, which contains the ticket.
		return nil, model.Errorf(model.ErrUnreachable, "%s cannot be reached (%s)", c.Endpoint(), networkCause(err))
	}
	return nil, fmt.Errorf("%s refused the WebSocket (%s); a proxy in front of Proxmox must forward WebSockets",
		c.Endpoint(), redact.Printable(response.Status))
}

// logInToConsole returns the output that came with the OK.
func logInToConsole(ctx context.Context, conn *websocket.Conn, user, ticket string) (output []byte, accepted bool) {
	err := conn.Write(ctx, websocket.MessageBinary, []byte(user+":"+ticket+"\n"))
	for err == nil && len(output) < len("OK") {
		var message []byte
		_, message, err = conn.Read(ctx)
		output = append(output, message...)
	}
	return bytes.CutPrefix(output, []byte("OK"))
}

// whyConsoleRefused has to infer the cause, as Proxmox only closes the connection.
func (c *Client) whyConsoleRefused(ctx context.Context, guest model.LiveGuest) string {
	if ctx.Err() != nil {
		return "its node did not answer in time"
	}
	if c.tickets != nil {
		return "its node refused the login; the console task in the web interface has the reason"
	}
	needed := "qemu-server 9.1.7 (8.4.7 on Proxmox VE 8)"
	if guest.Kind == model.KindLXC {
		needed = "pve-container 6.1.3 (5.3.4 on Proxmox VE 8)"
	}
	return "this Proxmox refuses API tokens for consoles. A token needs " + needed + " or later, and an ID of at most 64 characters. " +
		"Update the node, or log in with a user and a password"
}

func (c *Console) keepAlive() {
	for tick := time.Tick(consolePingEvery); ; {
		select {
		case <-c.ctx.Done():
			return
		case <-tick:
			// A failure closes the connection, which Read reports.
			_ = c.send([]byte("2"))
		}
	}
}

func (c *Console) send(message []byte) error {
	ctx, cancel := context.WithTimeout(c.ctx, answerTimeout)
	defer cancel()
	return c.conn.Write(ctx, websocket.MessageBinary, message)
}

// Read returns io.EOF once the node has closed the console. It is for one goroutine.
func (c *Console) Read(output []byte) (n int, err error) {
	for len(c.unread) == 0 {
		_, c.unread, err = c.conn.Read(c.ctx)
		// Proxmox may close the connection without a close frame.
		if errors.Is(err, io.EOF) || websocket.CloseStatus(err) >= 0 {
			return 0, io.EOF
		} else if err != nil {
			return 0, model.Errorf(model.ErrUnreachable, "the connection was lost (%s)", networkCause(err))
		}
	}
	n = copy(output, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

// Write types into the console.
func (c *Console) Write(input []byte) (n int, err error) {
	for part := range slices.Chunk(input, largestConsoleInput) {
		if err := c.send(fmt.Appendf(nil, "0:%d:%s", len(part), part)); err != nil {
			return n, err
		}
		n += len(part)
	}
	return n, nil
}

// Resize tells the console the terminal's size. A serial port does not pass it on to the VM.
func (c *Console) Resize(columns, rows int) error {
	return c.send(fmt.Appendf(nil, "1:%d:%d:", columns, rows))
}

// Close disconnects immediately, even if the network is down. A login in the guest stays open.
func (c *Console) Close() error {
	defer c.cancel()
	return c.conn.CloseNow()
}
