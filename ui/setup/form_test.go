package setup

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/workflow/starting"
	"pvefleet/ui/kit/kittest"
)

const token = "terraform@pve!fleet=a-secret-value"

func readCluster(connection model.Connection) (*model.Survey, error) {
	if !connection.Insecure {
		return nil, model.Errorf(model.ErrUntrusted, "the certificate of pve1.example.com is not trusted: pass its CA with --ca-file")
	}
	survey := &model.Survey{Version: "9.0.3", Bridges: map[string][]string{}}
	for _, node := range []string{"pve1", "pve2"} {
		survey.Bridges[node] = []string{"vmbr0", "vmbr1"}
		survey.Nodes = append(survey.Nodes, model.Node{Name: node, Status: "online", Memory: 64 * model.GiB, MemoryUsed: 23 * model.GiB})
		survey.Storages = append(survey.Storages,
			model.Storage{Node: node, Name: "local", Type: "dir", Content: []string{"import", "vztmpl"}, Active: true, Total: 90 * model.GiB},
			model.Storage{Node: node, Name: "local-lvm", Type: "lvmthin", Content: []string{"images"}, Active: true, Total: model.TiB})
	}
	return survey, nil
}

func open(t *testing.T, answers map[string]string) (*form, *kittest.Driver) {
	t.Helper()
	f := newForm(starting.Interview{Dir: "/srv/shop", Home: t.TempDir(), Answers: answers}, readCluster)
	return f, kittest.Drive(t, f)
}

func TestFromConnectionToSettings(t *testing.T) {
	f, d := open(t, nil)
	d.Golden("connection")
	d.Type("pve1.example.com").Press("enter").Run(f.Update(tea.PasteMsg{Content: token + "\n"}))
	focused := d.Screen(80, 24)
	if d.Press("enter", "enter").Golden("untrusted"); strings.Contains(focused+d.Screen(80, 24), "a-secret") {
		t.Error("the token is on the screen")
	}
	d.Press("right", "enter").Golden("cloud")
	d.Press("left").Golden("kubernetes")

	d.Press("down").Type("my shop").Press("down", "ctrl+s").Golden("problem")
	if f.accepted {
		t.Fatal("a project with a space was accepted")
	}
	d.Press("left", "left", "left", "left", "backspace").Type("-").Press("down", "down", "down", "right", "ctrl+s")
	b := f.interview.Outcome().Blueprint
	if !f.accepted || b.Starter != starting.Kubernetes || b.Project != "my-shop" || b.Node != "pve2" || b.Token != token || !b.Insecure {
		t.Errorf("accepted: %t, with %+v", f.accepted, b)
	}
}

func TestWithoutTheClusterAndWithAWrongFlag(t *testing.T) {
	f, d := open(t, map[string]string{"nameservers": "dns"})
	d.Press("ctrl+o").Expect("cluster not read").Press("ctrl+s").Expect("▌DNS servers", `"dns" is not an address`)
	d.Press("backspace", "backspace", "backspace").Expect("▌DNS servers").Press("esc").Expect("1 of 2")
	if d.Press("ctrl+o", "ctrl+s"); !f.accepted {
		t.Error("the corrected form was not accepted")
	}
}

func TestTypingReplacesAChoice(t *testing.T) {
	f, d := open(t, map[string]string{"template": "build"})
	d.Press("ctrl+o", "down", "down", "down").Type("105")
	if got := f.interview.Outcome().Blueprint.CloneTemplate; got != 105 {
		t.Errorf("the template is %d", got)
	}
}
