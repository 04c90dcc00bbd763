package sim

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/coder/websocket"

	"pvefleet/model"
)

const (
	firstConsolePort, consolePorts = 5900, 100
	// consoleTimeout is how long a node waits for the WebSocket, and then for the login.
	consoleTimeout      = 10 * time.Second
	largestConsoleFrame = 128 << 10
)

// console is one run of termproxy. Its fields are under the cluster's lock.
type console struct {
	vmid, port       int
	user, ticket     string
	opened           time.Time
	connected, ended bool
	columns, rows    int
}

func (s *console) over() bool {
	return s.ended || !s.connected && time.Since(s.opened) > consoleTimeout
}

// OpenConsoles counts the consoles that somebody is connected to.
func (c *Cluster) OpenConsoles() int {
	defer c.lock()()
	return len(slices.DeleteFunc(slices.Clone(c.consoles), func(s *console) bool { return !s.connected || s.ended }))
}

func (c *Cluster) startConsole(r *request, guest *Guest) (any, error) {
	s := &console{
		vmid: guest.VMID, port: firstConsolePort + len(c.consoles)%consolePorts, user: r.user, opened: time.Now(),
		ticket: fmt.Sprintf("PVEVNC:%08X::%s+/==", time.Now().Unix(), rand.Text()), columns: 80, rows: 20,
	}
	c.consoles = append(c.consoles, s)
	t := c.newTask(r.actor, "vncproxy", guest.id(), func() error { return nil })
	t.ready = s.over
	return object{"user": s.user, "ticket": s.ticket, "port": s.port, "upid": t.upid}, nil
}

func (c *Cluster) connectConsole(r *request, guest *Guest) (any, error) {
	at := slices.IndexFunc(c.consoles, func(s *console) bool {
		return s.vmid == guest.VMID && s.user == r.user && s.ticket == r.params["vncticket"] && s.port == number(r.params["port"])
	})
	if at < 0 {
		return nil, c.unauthorized("permission denied - invalid PVEVNC ticket")
	}
	s := c.consoles[at]
	if r.Header.Get("Upgrade") == "" {
		return object{"port": strconv.Itoa(s.port)}, nil
	}
	if s.connected || s.over() {
		return nil, errDropped
	}
	s.connected = true
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { c.serveConsole(w, r, s) }), nil
}

func (c *Cluster) serveConsole(w http.ResponseWriter, r *http.Request, s *console) {
	defer func() {
		defer c.lock()()
		s.ended = true
	}()
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"binary"}})
	if err != nil {
		return
	}
	// As on a real node, the connection ends with no close frame.
	defer func() { _ = conn.CloseNow() }()
	conn.SetReadLimit(largestConsoleFrame)
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
	defer cancel()
	if conn.Subprotocol() != "binary" || !c.admitToConsole(ctx, conn, s) {
		return
	}
	line := &consoleLine{cluster: c, console: s, ctx: ctx, conn: conn}
	if problem := c.consoleProblem(s); problem != "" {
		_, _ = io.WriteString(line, "OK"+problem+"\r\n")
		return
	}
	go c.watchConsole(ctx, cancel, s)
	_, _ = io.WriteString(line, "OK")
	for c.runLogin(line, s) {
	}
}

func (c *Cluster) admitToConsole(ctx context.Context, conn *websocket.Conn, s *console) bool {
	ctx, cancel := context.WithTimeout(ctx, consoleTimeout)
	defer cancel()
	_, login, err := conn.Read(ctx)
	defer c.lock()()
	refusedToken := c.faults.ConsoleRefusesTokens && strings.Contains(s.user, "!")
	return err == nil && string(login) == s.user+":"+s.ticket+"\n" && !refusedToken
}

// consoleProblem returns the error that qm terminal or lxc-console would exit with.
func (c *Cluster) consoleProblem(s *console) string {
	defer c.lock()()
	guest := c.guests[s.vmid]
	isSocket := func(port string) bool { return guest.current(port) == "socket" }
	switch {
	case guest == nil || !guest.Running || c.faults.Outage:
		return fmt.Sprintf("VM %d not running", s.vmid)
	case guest.Kind == model.KindVM && !slices.ContainsFunc([]string{"serial0", "serial1", "serial2", "serial3"}, isSocket):
		return "unable to find a serial interface"
	}
	return ""
}

// watchConsole ends the console when its guest or the cluster stops.
func (c *Cluster) watchConsole(ctx context.Context, end func(), s *console) {
	defer end()
	for tick := time.Tick(200 * time.Millisecond); c.consoleProblem(s) == ""; {
		select {
		case <-tick:
		case <-ctx.Done():
			return
		case <-c.closed:
			return
		}
	}
}

// consoleLine is the guest's end of a console: it reads what is typed, and writes output.
type consoleLine struct {
	cluster *Cluster
	console *console
	ctx     context.Context
	conn    *websocket.Conn
	typed   []byte
	closed  bool
}

func (l *consoleLine) Write(output []byte) (int, error) {
	return len(output), l.conn.Write(l.ctx, websocket.MessageBinary, output)
}

func (l *consoleLine) Read(input []byte) (int, error) {
	for len(l.typed) == 0 {
		_, message, err := l.conn.Read(l.ctx)
		if err != nil {
			l.closed = true
			return 0, err
		}
		switch parts := strings.SplitN(string(message), ":", 3); {
		case len(parts) == 3 && parts[0] == "0" && number(parts[1]) == len(parts[2]):
			// Ctrl-C drops the line, as in a shell.
			l.typed = bytes.ReplaceAll([]byte(parts[2]), []byte("\x03"), []byte("\x05\x15\r"))
		case len(parts) == 3 && parts[0] == "1":
			unlock := l.cluster.lock()
			l.console.columns, l.console.rows = number(parts[1]), number(strings.TrimSuffix(parts[2], ":"))
			unlock()
		}
	}
	n := copy(input, l.typed)
	l.typed = l.typed[n:]
	return n, nil
}
