package configuring

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"pvefleet/model"
	"pvefleet/model/workflow/watching"
)

const play = "---\n# A comment\n- name: A play\n  hosts: all\n"

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	root := filepath.Join(t.TempDir(), "terraform")
	for name, content := range files {
		path := filepath.Join(root, name)
		err := errors.Join(os.MkdirAll(root, 0o755), os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
		if err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestPlaybooksAreToldFromOtherYAML(t *testing.T) {
	root := writeFiles(t, map[string]string{
		"ansible/ansible.cfg":        "",
		"ansible/playbooks/base.yml": "\ufeff---\r\n- hosts: all\r\n",
		"ansible/requirements.yml":   "- name: a.role\n",
		"ansible/hosts.yml":          "all:\n  hosts:\n    a:\n",
		"ansible/web.yaml":           play,
		"../ansible/site.yml":        "- ansible.builtin.import_playbook: web.yml\n",
		"playbooks/web.yml":          play,
		"fleet.yaml":                 "- name: web-01\n  cores: 2\n",
	})
	want := []string{"../ansible/site.yml", "ansible/web.yaml", "ansible/playbooks/base.yml", "playbooks/web.yml"}
	if diff := cmp.Diff(want, Playbooks(root)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	for name, want := range map[string]string{
		"": "../ansible/site.yml", "base": "ansible/playbooks/base.yml", "web.yml": "playbooks/web.yml", "ansible/web.yaml": "ansible/web.yaml",
		"web": "name the playbook to run: ansible/web.yaml, playbooks/web.yml", "db": "there is no playbook db: choose from ../ansible/site.yml",
	} {
		got, err := findPlaybook(root, name)
		if errors.Is(err, model.ErrUsage) {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%q gives %q, want %q", name, got, want)
		}
	}
	if got := workingDirectory(filepath.Join(root, "ansible/playbooks/base.yml")); got != filepath.Join(root, "ansible") {
		t.Errorf("Ansible starts in %s, where its ansible.cfg is not", got)
	}
}

// world has the managed guests old, new and silent, and the unmanaged stranger. Only old has an address at first.
type world struct {
	selected []string
	stateErr error
	refusals int
	output   string

	mutex    sync.Mutex
	waitedOn []string
	knocked  []string
}

func (w *world) Census(context.Context) (*watching.Census, error) {
	overview := &watching.Census{StateKnown: true, Written: watching.Written{StateErr: w.stateErr}}
	overview.Addresses = map[int]model.Address{
		100: {State: model.AddressOK, IP: "10.0.0.100"},
		103: {State: model.AddressOK, IP: "10.0.0.103"},
	}
	for i, name := range []string{"old", "new", "silent", "stranger"} {
		member := model.Member{
			Live: &model.LiveGuest{VMID: 100 + i, Name: name, Status: "running", Kind: model.KindVM, Tags: []string{"role-web"}},
		}
		if name != "stranger" {
			member.Recorded = &model.RecordedGuest{Spec: model.Spec{VMID: 100 + i, Name: name, Kind: model.KindVM}}
		}
		if name == "new" {
			member.Live.Name = ""
		}
		overview.Members = append(overview.Members, member)
	}
	return overview, nil
}

func (w *world) Wait(_ context.Context, targets []watching.Target, _ func(watching.Progress)) (progress []watching.Progress, _ error) {
	for _, target := range targets {
		w.waitedOn = append(w.waitedOn, target.Name)
		address := model.Address{State: model.AddressOK, IP: "10.0.0.7"}
		if target.Name == "silent" {
			address = model.Address{State: model.AddressAgentOff}
		}
		progress = append(progress, watching.Progress{Target: target, Guest: model.LiveGuest{Status: "running"}, Address: address, Done: true})
	}
	return progress, nil
}

func (w *world) Hosts(_ context.Context, invocation Invocation) ([]string, bool) {
	unlisted := func(name string) bool { return !strings.Contains(invocation.Inventory, `"`+name+`":`) }
	return slices.DeleteFunc(slices.Clone(w.selected), unlisted), w.selected != nil
}

func (w *world) Play(_ context.Context, _ Invocation, _ io.Reader, onLine func(string)) error {
	for line := range strings.SplitSeq(w.output, "\n") {
		onLine(line)
	}
	return errors.New("exit status 4")
}

func (w *world) knock(_ context.Context, _, ip string) (string, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.knocked = append(w.knocked, ip); len(w.knocked) <= w.refusals {
		return "Connection refused", nil
	}
	return "", nil
}

func (w *world) prepare(t *testing.T, request Request) (run *Run, err error) {
	t.Helper()
	c := Configurer{Root: writeFiles(t, map[string]string{"only.yml": play}), Directory: w, Waiter: w, Ansible: w, Knock: w.knock}
	request.Timeout = time.Minute
	synctest.Test(t, func(t *testing.T) { run, err = c.Prepare(t.Context(), request, func(Step) {}) })
	return run, err
}

func TestOnlyTheSelectedGuestsAreWaitedFor(t *testing.T) {
	w := &world{selected: []string{"new", "stranger"}, refusals: 2}
	run, err := w.prepare(t, Request{Limit: "new"})
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(w.waitedOn, []string{"new"}) || len(w.knocked) != 3 || !slices.Equal(run.invocation.Arguments, []string{"--limit=new"}) {
		t.Errorf("waited on %v, knocked on %v, and passes %v", w.waitedOn, w.knocked, run.invocation.Arguments)
	}
	inventory := run.invocation.Inventory
	has := func(text string) bool { return strings.Contains(inventory, text) }
	if !has("10.0.0.7") || !has("10.0.0.100") || has("stranger") || has("pending") {
		t.Errorf("the inventory is:\n%s", inventory)
	}
	if len(run.LeftOut) != 1 || !strings.HasPrefix(run.LeftOut[0], "silent has no address") {
		t.Errorf("left out: %v", run.LeftOut)
	}
}

func TestEveryoneWithoutWaiting(t *testing.T) {
	w := &world{stateErr: errors.New("no state")}
	run, err := w.prepare(t, Request{Everyone: true, NoWait: true})
	if err != nil || !strings.Contains(run.invocation.Inventory, "stranger") || len(w.waitedOn)+len(w.knocked) > 0 {
		t.Errorf("got %+v, %v, after waiting on %v", run, err, w.waitedOn)
	}
}

func TestWhatStopsARun(t *testing.T) {
	for says, w := range map[string]*world{
		"silent has no address":                     {},
		"would run on no host":                      {selected: []string{}},
		"which guests belong to this root: no init": {stateErr: errors.New("no init")},
		"new (10.0.0.7): Connection refused":        {selected: []string{"new"}, refusals: 1000},
	} {
		_, err := w.prepare(t, Request{})
		if err == nil || !strings.Contains(err.Error(), says) || errors.Is(err, model.ErrTimedOut) != (w.refusals > 0) {
			t.Errorf("got %v, want %s", err, says)
		}
	}
}

func TestAFailureNamesHostAndTask(t *testing.T) {
	w := &world{output: `TASK [Try something] ***
fatal: [old]: FAILED! => {"msg": "no"}
...ignoring
fatal: [new]: UNREACHABLE! => {"msg": "@ WARNING: REMOTE HOST IDENTIFICATION HAS CHANGED! @ Host key verification failed."}
TASK [join : Make a join command] ***
fatal: [silent -> old(10.0.0.100)]: FAILED! => {}
PLAY RECAP ***
new    : ok=0    changed=0    unreachable=1    failed=0    skipped=0
old    : ok=9    changed=4    unreachable=0    failed=0    skipped=0
silent : ok=1    changed=1    unreachable=0    failed=1    skipped=0`}
	hosts, err := Configurer{Ansible: w}.Play(t.Context(), &Run{Playbook: "site.yml"}, nil, func(string) {})
	if diff := cmp.Diff([]HostResult{{"new", 0, false, true}, {"old", 4, false, false}, {"silent", 1, true, false}}, hosts); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	for _, part := range []string{"new is unreachable: its host key has changed", `silent failed at the task "join : Make a join command"`} {
		if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "Try something") {
			t.Errorf("got %v, want %s", err, part)
		}
	}
	w.output = "ERROR! the role 'x' was not found"
	_, err = Configurer{Ansible: w}.Play(t.Context(), &Run{Playbook: "site.yml"}, nil, func(string) {})
	if !strings.Contains(err.Error(), "could not run site.yml (exit status 4)") {
		t.Errorf("got %v", err)
	}
}
