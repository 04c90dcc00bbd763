package proxmox

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"pvefleet/model"
	"pvefleet/proxmox/sim"
)

func TestBadSettingsFailBeforeAnyRequest(t *testing.T) {
	const endpoint = "https://127.0.0.1:1/"
	notPEM := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(notPEM, []byte("nothing"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		connection model.Connection
		class      error
		text       string
	}{
		{model.Connection{Token: sim.Token}, model.ErrNoEndpoint, "--endpoint"},
		{model.Connection{Endpoint: endpoint, Unreadable: "api_token comes from a data source"}, model.ErrNoCredentials, "data source"},
		{model.Connection{Endpoint: endpoint, Token: sim.TokenSecret}, model.ErrUnauthorized, "USER@REALM!NAME=SECRET"},
		{model.Connection{Endpoint: endpoint, Username: "root", Password: sim.Password}, model.ErrUnauthorized, "root@pam"},
		{model.Connection{Endpoint: endpoint, Token: sim.Token, CAFile: notPEM}, nil, "no PEM certificate"},
		{model.Connection{Endpoint: endpoint, Token: sim.Token, CAFile: notPEM + ".gone"}, nil, "no such file"},
	} {
		_, err := New(c.connection)
		wantError(t, err, c.class, c.text)
	}
}

func TestCertificateIsVerifiedUnlessTurnedOff(t *testing.T) {
	cluster := startCluster(t)
	connection := model.Connection{Endpoint: cluster.Endpoint(), Token: " PVEAPIToken=" + sim.Token + "\n"}
	_, err := connect(t, connection).Snapshot(t.Context())
	wantError(t, err, model.ErrUntrusted, "--ca-file", "insecure")
	if cluster.Requests("") != 0 {
		t.Error("the token was sent to an untrusted server")
	}
	connection.CAFile = filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(connection.CAFile, cluster.Certificate(), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := connect(t, connection).Snapshot(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestFailuresHaveAClassAndANextStep(t *testing.T) {
	cluster := startCluster(t, sim.NewVM(101, "db", "pve2"))
	client := connect(t, cluster.Connection())
	for _, c := range []struct {
		faults sim.Faults
		class  error
		texts  []string
	}{
		{sim.Faults{Unauthorized: true}, model.ErrUnauthorized, []string{sim.TokenID, "401", "pveum"}},
		{sim.Faults{NoPrivileges: true}, model.ErrForbidden, []string{"/vms/101", "VM.Audit", "grant"}},
		{sim.Faults{OfflineNodes: []string{"pve2"}}, model.ErrNodeDown, []string{"guest 101", "node"}},
		{sim.Faults{Outage: true}, model.ErrUnreachable, []string{"cannot reach", "pveproxy"}},
	} {
		cluster.SetFaults(c.faults)
		_, err := client.Config(t.Context(), running(101, "pve2"))
		wantError(t, err, c.class, c.texts...)
	}
	cluster.SetFaults(sim.Faults{Stall: true})
	client.transport.ResponseHeaderTimeout = 50 * time.Millisecond
	_, err := client.Snapshot(t.Context())
	wantError(t, err, model.ErrUnreachable, "no answer in time")
	cluster.Close()
	_, err = client.Snapshot(t.Context())
	wantError(t, err, model.ErrUnreachable, "connection refused")
}

func TestOtherServersAreNotTakenForAnEmptyCluster(t *testing.T) {
	for _, body := range []string{"<html>Sign in</html>", `{"data":null}`, `{"data":{"a":1}}`, `[]`, ``} {
		_, err := serveBody(t, body).Snapshot(t.Context())
		wantError(t, err, model.ErrUnreachable, "does not answer like Proxmox VE")
	}
	_, err := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/elsewhere" {
			t.Error("a redirect was followed")
		}
		http.Redirect(w, r, "/elsewhere", http.StatusFound)
	}).Snapshot(t.Context())
	wantError(t, err, model.ErrUnreachable, "302")
}

func TestFailsOverToAnotherNode(t *testing.T) {
	cluster := startCluster(t, sim.NewVM(101, "db", "pve1"))
	client := connect(t, model.Connection{
		Endpoint: cluster.NodeEndpoint("pve1"), Failover: cluster.NodeEndpoint("pve2") + "," + cluster.NodeEndpoint("pve3"),
		Insecure: true, Username: sim.Username, Password: sim.Password,
	})
	must(client.Snapshot(t.Context()))
	cluster.SetFaults(sim.Faults{OfflineNodes: []string{"pve1"}})
	must(client.Snapshot(t.Context()))
	if !strings.Contains(cluster.NodeEndpoint("pve2"), client.Endpoint()) {
		t.Errorf("%s answered", client.Endpoint())
	}
	_, err := client.Config(t.Context(), running(101, "pve1"))
	wantError(t, err, model.ErrNodeDown)
	if asked := cluster.Requests("/config"); asked != 1 {
		t.Errorf("the dead node was asked for through %d endpoints", asked)
	}
}

func concurrently(ctx context.Context, client *Client) []error {
	errs := make([]error, 8)
	var group sync.WaitGroup
	for i := range errs {
		group.Go(func() { _, errs[i] = client.Version(ctx) })
	}
	group.Wait()
	return errs
}

func TestOneLoginServesAllCallersAndIsRenewed(t *testing.T) {
	cluster := startCluster(t)
	client := connect(t, model.Connection{Endpoint: cluster.Endpoint(), Insecure: true, Username: sim.Username, Password: sim.Password})
	expectLogins := func(client *Client, want int) {
		t.Helper()
		for _, err := range concurrently(t.Context(), client) {
			if err != nil {
				t.Fatal(err)
			}
		}
		if got := cluster.Requests("/access/ticket"); got != want {
			t.Fatalf("%d logins, want %d", got, want)
		}
	}
	age := func(client *Client) {
		client.tickets.current.Store(&ticket{value: client.tickets.current.Load().value, issued: time.Now().Add(-90 * time.Minute)})
	}
	expectLogins(client, 1)
	age(client)
	expectLogins(client, 2)
	cluster.ExpireTickets()
	expectLogins(client, 3)

	byTicket := connect(t, model.Connection{Endpoint: cluster.Endpoint(), Insecure: true, Ticket: client.tickets.current.Load().value})
	expectLogins(byTicket, 3)
	age(byTicket)
	expectLogins(byTicket, 4)
	cluster.ExpireTickets()
	_, err := byTicket.Version(t.Context())
	wantError(t, err, model.ErrUnauthorized, "two hours")
}

func TestAWrongPasswordIsTriedOnce(t *testing.T) {
	cluster := startCluster(t)
	client := connect(t, model.Connection{Endpoint: cluster.Endpoint(), Insecure: true, Username: sim.Username, Password: "wrong"})
	for _, err := range concurrently(t.Context(), client) {
		wantError(t, err, model.ErrUnauthorized, sim.Username, "password")
	}
	if got := cluster.Requests(""); got != 1 {
		t.Errorf("%d requests", got)
	}
}

func TestASecondFactorPointsToTokens(t *testing.T) {
	endpoint := serveBody(t, `{"data":{"ticket":"PVE:!tfa!x","NeedTFA":1}}`).endpoints[0]
	login := model.Connection{Endpoint: endpoint, Insecure: true, Username: sim.Username, Password: sim.Password}
	_, err := connect(t, login).Version(t.Context())
	wantError(t, err, model.ErrUnauthorized, "second factor", "API token")
}
