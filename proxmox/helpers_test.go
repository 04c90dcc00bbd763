package proxmox

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/proxmox/sim"
)

func startCluster(t testing.TB, guests ...sim.Guest) *sim.Cluster {
	t.Helper()
	cluster, err := sim.Start(sim.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	cluster.Add(guests...)
	return cluster
}

func connect(t testing.TB, connection model.Connection) *Client {
	t.Helper()
	client, err := New(connection)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

// serve returns a client of a server that gives replies which the simulator never would.
func serve(t testing.TB, handler http.HandlerFunc) *Client {
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	return connect(t, model.Connection{Endpoint: server.URL, Insecure: true, Token: sim.Token})
}

func serveBody(t testing.TB, body string) *Client {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(body)) })
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err, class error, texts ...string) {
	t.Helper()
	if err == nil || class != nil && !errors.Is(err, class) {
		t.Fatalf("got %v, want an error of the class %v", err, class)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("%q lacks %q", err, text)
		}
	}
	if strings.Contains(err.Error(), sim.TokenSecret) || strings.Contains(err.Error(), sim.Password) {
		t.Errorf("%q holds a secret", err)
	}
}

func running(vmid int, node string) model.LiveGuest {
	return model.LiveGuest{VMID: vmid, Kind: model.KindVM, Node: node, Status: "running"}
}
