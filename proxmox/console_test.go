package proxmox

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"pvefleet/model"
	"pvefleet/proxmox/sim"
)

func serialVM() sim.Guest {
	vm := sim.NewVM(101, "web-01", "pve1")
	vm.Config["serial0"] = "socket"
	return vm
}

func readUntil(t *testing.T, console *Console, text string) {
	t.Helper()
	var output []byte
	for !bytes.Contains(output, []byte(text)) {
		part := make([]byte, 64)
		n, err := console.Read(part)
		if output = append(output, part[:n]...); err != nil {
			t.Fatalf("%v before %q in %q", err, text, output)
		}
	}
}

func TestAConsoleWorksWithEachLoginAndEndsWithItsGuest(t *testing.T) {
	cluster := startCluster(t)
	caFile := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(caFile, cluster.Certificate(), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, connection := range []model.Connection{
		{Endpoint: cluster.Endpoint(), Token: sim.Token, CAFile: caFile},
		{Endpoint: cluster.Endpoint(), Username: sim.Username, Password: sim.Password, Insecure: true},
	} {
		cluster.Add(serialVM())
		opening, cancel := context.WithCancel(t.Context())
		console := must(connect(t, connection).OpenConsole(opening, running(101, "pve1")))
		cancel()
		readUntil(t, console, "web-01 login: ")
		if err := console.Resize(132, 43); err != nil {
			t.Fatal(err)
		}
		must(io.WriteString(console, "zoë\rsecret\rstty size\r"))
		readUntil(t, console, "43 132")
		cluster.Edit(101, func(g *sim.Guest) { g.Running = false })
		if _, err := io.ReadAll(console); err != nil {
			t.Errorf("the end of the guest gave %v, want a plain end", err)
		}
		_ = console.Close()
	}
}

func TestAConsoleThatIsRefusedSaysWhy(t *testing.T) {
	cluster := startCluster(t, serialVM())
	open := func(connection model.Connection) error {
		_, err := connect(t, connection).OpenConsole(t.Context(), running(101, "pve1"))
		return err
	}
	readOnly := cluster.Connection()
	readOnly.ReadOnly = true
	if err := open(readOnly); !errors.Is(err, model.ErrReadOnly) || cluster.CountTasks("vncproxy", 101) != 0 {
		t.Errorf("--read-only gave %v", err)
	}
	wantError(t, open(model.Connection{Endpoint: cluster.Endpoint(), Token: sim.Token}), model.ErrUntrusted)
	cluster.SetFaults(sim.Faults{MissingPrivileges: []string{"VM.Console"}})
	wantError(t, open(cluster.Connection()), model.ErrForbidden, "VM.Console")
	cluster.SetFaults(sim.Faults{ConsoleRefusesTokens: true})
	wantError(t, open(cluster.Connection()), nil, "refuses API tokens", "qemu-server 9.1.7")
}

// serveConsole answers termproxy, and leaves the WebSocket to the handler.
func serveConsole(t *testing.T, webSocket http.HandlerFunc) *Client {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/vncwebsocket") {
			webSocket(w, r)
			return
		}
		_, _ = io.WriteString(w, `{"data": {"version": "9.0", "user": "u@pve!t", "ticket": "the-ticket", "port": "5900"}}`)
	})
}

func TestAFailedWebSocketDoesNotShowTheTicket(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"must forward WebSockets": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
		"302":                     func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/elsewhere", http.StatusFound) },
		"cannot be reached":       func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		_, err := serveConsole(t, handler).OpenConsole(t.Context(), running(101, "pve1"))
		if wantError(t, err, nil, want); strings.Contains(err.Error(), "the-ticket") {
			t.Errorf("%q holds the ticket", err)
		}
	}
}

func TestALongPasteStaysUnderTheFrameLimit(t *testing.T) {
	const size = 300 << 10
	client := serveConsole(t, func(w http.ResponseWriter, r *http.Request) {
		conn := must(websocket.Accept(w, r, nil))
		defer func() { _ = conn.CloseNow() }()
		conn.SetReadLimit(128 << 10)
		for typed := 0; typed < size; {
			_, message, err := conn.Read(r.Context())
			if err != nil {
				return
			}
			if typed += bytes.Count(message, []byte("x")); typed == 0 {
				_ = conn.Write(r.Context(), websocket.MessageBinary, []byte("OKearly "))
			}
		}
		_ = conn.Write(r.Context(), websocket.MessageBinary, []byte("complete"))
	})
	console := must(client.OpenConsole(t.Context(), running(101, "pve1")))
	defer console.Close()
	must(console.Write(bytes.Repeat([]byte("x"), size)))
	readUntil(t, console, "early complete")
}

func TestTheWebLinkKeepsTheEndpointsPath(t *testing.T) {
	client := connect(t, model.Connection{Endpoint: "https://pve.example.invalid/lab/api2/json", Token: sim.Token})
	got := client.WebLink(model.LiveGuest{VMID: 205, Kind: model.KindLXC, Node: "pve3"})
	if want := "https://pve.example.invalid/lab/#v1:0:=lxc%2F205"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
