package proxmox

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pvefleet/model"
)

// serveReplies answers for a cluster with the one VM 101. fail may give a path another status than 200.
func serveReplies(t *testing.T, replies map[string]string, fail func(path string) int) *Client {
	replies["/cluster/resources"] = `[{"type":"node","node":"a","status":"online"},{"type":"qemu","vmid":101,"node":"a","status":"running"}]`
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		path := strings.TrimPrefix(r.URL.Path, apiPath)
		if status := fail(path); status != 0 || replies[path] == "" {
			w.WriteHeader(max(status, http.StatusForbidden))
			return
		}
		_, _ = w.Write([]byte(`{"data":` + replies[path] + `}`))
	})
}

func TestSurveyTriesAConfigurationAgain(t *testing.T) {
	for name, c := range map[string]struct {
		status          int
		failures, tries int32
		read            bool
	}{
		"one failure":    {http.StatusInternalServerError, 1, 2, true},
		"a lasting one":  {http.StatusInternalServerError, 9, 3, false},
		"no permission":  {http.StatusForbidden, 9, 1, false},
		"a failed relay": {596, 1, 2, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var tries atomic.Int32
			client := serveReplies(t, map[string]string{"/nodes/a/qemu/101/config": `{"cores":2}`}, func(path string) int {
				if strings.HasSuffix(path, "/config") && tries.Add(1) <= c.failures {
					return c.status
				}
				return 0
			})
			survey := must(client.Survey(t.Context(), model.SurveyRequest{Configs: []int{101, 999}}))
			if read := survey.Configs[101] != nil; read != c.read || tries.Load() != c.tries {
				t.Errorf("read: %v, after %d tries", read, tries.Load())
			}
		})
	}
}

func TestSurveyReadsWhatAGuestIsTiedTo(t *testing.T) {
	request := model.SurveyRequest{Pending: []int{101}, GuestSnapshots: []int{101}, Jobs: true, Backings: true}
	client := serveReplies(t, map[string]string{
		"/nodes/a/qemu/101/pending":  `[{"key":"cores","value":2,"pending":4},{"key":"name","value":"db"}]`,
		"/nodes/a/qemu/101/snapshot": `[{"name":"current"},{"name":"b","snaptime":1},{"name":"a","snaptime":"2"}]`,
		"/cluster/backup":            `[{"id":"nightly","vmid":"101,102"},{"id":"one","vmid":101},{"id":"every","all":1,"exclude":"101"}]`,
		"/cluster/replication":       `[{"id":"101-0","guest":101,"target":"b"}]`,
		"/storage": `[{"storage":"vms","type":"rbd","pool":"meta","data-pool":"ec"},{"storage":"far","type":"rbd","monhost":"m"},
			{"storage":"local","type":"dir","path":"/var/lib/vz"}]`,
	}, func(string) int { return 0 })
	survey := must(client.Survey(t.Context(), request))
	got := model.Survey{
		Pending: survey.Pending, GuestSnapshots: survey.GuestSnapshots,
		BackupJobs: survey.BackupJobs, Replications: survey.Replications, Backings: survey.Backings,
	}
	want := model.Survey{
		Pending:        map[int][]model.PendingChange{101: {{Key: "cores", Current: "2", Next: "4"}}},
		GuestSnapshots: map[int][]string{101: {"b", "a"}},
		BackupJobs:     map[int][]string{101: {"nightly", "one"}, 102: {"nightly"}},
		Replications:   map[int][]string{101: {"101-0"}},
		Backings: map[string]model.Backing{
			"vms": {Type: "rbd", Pools: []string{"meta", "ec"}}, "far": {Type: "rbd", Pools: []string{"rbd"}, External: true},
			"local": {Type: "dir", Pools: []string{}, Path: "/var/lib/vz"},
		},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	unread := must(serveReplies(t, map[string]string{}, func(string) int { return 0 }).Survey(t.Context(), request))
	if unread.BackupJobs != nil || unread.Replications != nil || unread.Backings != nil ||
		len(unread.Pending)+len(unread.GuestSnapshots) > 0 {
		t.Errorf("what could not be read looks read: %+v", unread)
	}
}
