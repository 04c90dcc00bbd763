package review

import (
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/impact"
)

func TestAPartialPlanSaysWhatItsTargetsPulledIn(t *testing.T) {
	guest := func(key string, effect impact.Impact) Change {
		return Change{Address: `module.a.x_vm.all["` + key + `"]`, Name: key, Impact: effect, Guest: true}
	}
	snippet := func(effect impact.Impact) Change {
		return Change{Address: "x_file.data", Name: "x_file.data", Impact: effect}
	}
	db := guest("db", impact.Restart)
	for name, tc := range map[string]struct {
		target   string
		other    Change
		severity model.Severity
		says     string
	}{
		"a whole module":     {"module.a", guest("web", impact.Destroy), "", ""},
		"a whole resource":   {"module.a.x_vm.all", guest("web", impact.Destroy), "", ""},
		"another guest":      {db.Address, guest("db-2", impact.Destroy), model.Warning, "pulls in db-2 (destroy)"},
		"a new snippet":      {db.Address, snippet(impact.Create), model.Note, "pulls in x_file.data (create)"},
		"a replaced snippet": {db.Address, snippet(impact.Recreate), model.Warning, "may not be planned again"},
	} {
		r := &Review{Changes: []Change{db, tc.other}, Findings: []model.Finding{{Code: CodePartial}}}
		r.MarkPartial([]string{tc.target})
		if first := r.Findings[0]; first.Code != CodePartial || !Leads(first) {
			t.Errorf("%s: the first finding is %+v", name, first)
		}
		var pulled model.Finding
		if len(r.Findings) > 1 {
			pulled = r.Findings[1]
		}
		if pulled.Severity != tc.severity || !strings.Contains(pulled.Message+pulled.Fix, tc.says) || len(r.Findings) > 2 {
			t.Errorf("%s: got %+v", name, r.Findings)
		}
	}
}
