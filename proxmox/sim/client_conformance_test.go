package sim

import (
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pvefleet/model"
	"pvefleet/proxmox"
)

// tap stands between the client and the simulator. It notes each request, and may answer one route with a real reply.
type tap struct {
	mutex    sync.Mutex
	requests []*request
	answer   func(line string) (body string, given bool)
}

func (p *tap) connect(t *testing.T, c *caller) *proxmox.Client {
	router := c.router()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, _ := io.ReadAll(r.Body)
		noted := r.Clone(r.Context())
		noted.Body, r.Body = io.NopCloser(strings.NewReader(string(content))), io.NopCloser(strings.NewReader(string(content)))
		call := &request{Request: noted, params: parameters(noted)}
		p.mutex.Lock()
		p.requests = append(p.requests, call)
		answer := p.answer
		p.mutex.Unlock()
		if answer != nil {
			if body, given := answer(call.line()); given {
				_, _ = io.WriteString(w, body)
				return
			}
		}
		router.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	client, err := proxmox.New(model.Connection{Endpoint: server.URL, Insecure: true, Username: Username, Password: Password})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

// take returns the requests so far, and sets who answers the next ones.
func (p *tap) take(answer func(line string) (string, bool)) []*request {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	taken := p.requests
	p.requests, p.answer = nil, answer
	return taken
}

// sampleOf makes an argument from the given values. A struct or list that is not among them is filled with them.
func sampleOf(t *testing.T, wanted reflect.Type, given []any) reflect.Value {
	for _, value := range given {
		if reflect.TypeOf(value).AssignableTo(wanted) {
			return reflect.ValueOf(value)
		}
	}
	value := reflect.New(wanted).Elem()
	switch wanted.Kind() {
	case reflect.Struct:
		for field, slot := range value.Fields() {
			slot.Set(sampleOf(t, field.Type, given))
		}
	case reflect.Slice:
		value = reflect.Append(value, sampleOf(t, wanted.Elem(), given))
	default:
		t.Fatalf("there is no sample of %s to call the client with", wanted)
	}
	return value
}

// clientCalls has a call of each method of the client that takes a context, about a VM and about a container.
func clientCalls(t *testing.T, c *caller, client *proxmox.Client) map[string]func() error {
	calls := map[string]func() error{}
	for _, vmid := range []int{500, 503} {
		for method, function := range reflect.ValueOf(client).Methods() {
			if function.Type().NumIn() == 0 || function.Type().In(0) != reflect.TypeFor[context.Context]() {
				continue
			}
			calls[method.Name+" "+Guest{VMID: vmid}.id()] = func() error {
				task := model.Task{Node: "pve1", UPID: c.furnish()}
				c.Edit(vmid, func(g *Guest) { g.Running = method.Name != "Restore" && method.Name != "DeleteGuest" })
				guest, _ := c.Guest(vmid)
				backup := model.Backup{
					VolID: c.AddBackup(vmid, "nfs", time.Now()), Storage: "nfs", Node: "pve1", VMID: vmid, Kind: guest.Kind, Protected: true,
				}
				live := model.LiveGuest{VMID: vmid, Kind: guest.Kind, Node: guest.Node, Status: guest.status()}
				given := []any{
					live, backup, model.PowerStop, model.BackupRequest{Guest: live, Storage: "nfs"},
					model.PowerRequest{Guest: live, Action: model.PowerStop, Overrule: true}, model.GuestSnapshot{Name: "first", Memory: true},
					model.RestoreRequest{Backup: backup, Storage: "ceph", Pool: "lab", Force: true},
					model.Snapshot{
						Nodes:    []model.Node{{Name: "pve1", Status: "online"}},
						Storages: []model.Storage{{Name: "nfs", Node: "pve1", Content: []string{"backup"}, Active: true}},
					},
					t.Context(), "pve1", vmid, true, time.Now(), task, guest.Config, model.Datastore{Node: "pve1", Name: "nfs"},
				}
				var arguments []reflect.Value
				for wanted := range function.Type().Ins() {
					arguments = append(arguments, sampleOf(t, wanted, given))
				}
				results := function.Call(arguments)
				err, _ := results[len(results)-1].Interface().(error)
				return err
			}
		}
	}
	return calls
}

func TestTheClientAsksOnlyWhatProxmoxAccepts(t *testing.T) {
	known, c, p := loadRealCluster(t), start(t, Options{}), &tap{}
	calls := clientCalls(t, c, p.connect(t, c))
	for _, name := range slices.Sorted(maps.Keys(calls)) {
		if err := calls[name](); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		for _, r := range p.take(nil) {
			if route, _ := routeOf(c.routes(), r.line()); route == "" {
				t.Errorf("%s: the simulator has no route for %s", name, r.line())
			}
			for release, schema := range known.schemas {
				for _, problem := range schema.checkRequest(r.line(), r.params) {
					if !slices.Contains(schemaGaps[strings.TrimPrefix(r.line(), "GET ")], problem) {
						t.Errorf("%s: %s on %s: %s", name, r.line(), release, problem)
					}
				}
			}
		}
	}
	known.replayToClient(t, c, p, calls)
}

// replayToClient gives each real reply to every method that asks for its route.
func (known realCluster) replayToClient(t *testing.T, c *caller, p *tap, calls map[string]func() error) {
	routes, askers := c.routes(), map[string][]string{}
	for name, call := range calls {
		_ = call()
		for _, r := range p.take(nil) {
			if route, _ := routeOf(routes, r.line()); !slices.Contains(askers[route], name) {
				askers[route] = append(askers[route], name)
			}
		}
	}
	for _, reply := range known.replies {
		route, _ := routeOf(routes, reply.Method+" "+reply.Path)
		for _, name := range askers[route] {
			// Only once, or a task that was running would be awaited forever.
			var given atomic.Bool
			p.take(func(line string) (string, bool) {
				asked, _ := routeOf(routes, line)
				return reply.Body, asked == route && strings.HasPrefix(reply.Status, "200") && !given.Swap(true)
			})
			if err := calls[name](); err != nil {
				t.Errorf("%s, given the real reply to %s: %v", name, reply.Path, err)
			}
		}
	}
}

func TestASnapshotHasEveryRowOfTheResourceList(t *testing.T) {
	known, c, p := loadRealCluster(t), start(t, Options{}), &tap{}
	client := p.connect(t, c)
	c.furnish()
	bodies := []string{strings.TrimPrefix(c.call("GET /cluster/resources"), "200 OK ")}
	for _, reply := range known.replies {
		if reply.Path == "/cluster/resources" && reply.Query == "" {
			bodies = append(bodies, reply.Body)
		}
	}
	for _, body := range bodies {
		p.take(func(line string) (string, bool) { return body, line == "GET /cluster/resources" })
		snapshot, err := client.Snapshot(t.Context())
		rows := rowsByType(parse[object](t, body)["data"])
		got := []int{len(snapshot.Nodes), len(snapshot.Guests), len(snapshot.Storages)}
		if want := []int{len(rows["node"]), len(rows["qemu"]) + len(rows["lxc"]), len(rows["storage"])}; err != nil || !slices.Equal(got, want) {
			t.Errorf("nodes, guests and datastores: %v, want %v; error %v", got, want, err)
		}
	}
}
