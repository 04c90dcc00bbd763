package review

import (
	"fmt"
	"strings"
	"testing"
)

func TestAGroupThatGoesDownAsOneIsNamed(t *testing.T) {
	const vm = "proxmox_virtual_environment_vm"
	vmid := 100
	guest := func(name, tag, fate string) string {
		vmid++
		values := fmt.Sprintf(`"vm_id":%d,"name":%q,"node_name":"pve1","tags":[%q],"started":%v`, vmid, name, tag, fate != "off")
		label := strings.ReplaceAll(name, "-", "_")
		switch fate {
		case "replace":
			return planned(vm, label, "delete create", values, values)
		case "create":
			return planned(vm, label, "create", "", values)
		case "destroy":
			return planned(vm, label, "delete", values, "")
		case "restart":
			return planned(vm, label, "update", values+`,"bios":"seabios"`, values+`,"bios":"ovmf"`)
		}
		return kept(vm, label, values)
	}
	const roll = " | To take down one at a time, run `pvefleet apply --rolling`."
	for name, test := range map[string]struct {
		guests []string
		want   string
	}{
		"a whole role": {
			[]string{guest("ant", "role-web", "replace"), guest("bee", "role-web", "restart"), guest("db", "role-db", "replace")},
			"this apply takes down all 2 running guests tagged role-web (ant, bee)" + roll,
		},
		"one stays up": {[]string{guest("web-01", "a", "replace"), guest("web-02", "a", "replace"), guest("web-03", "a", "keep")}, ""},
		"the other is off": {
			[]string{guest("web-01", "a", "restart"), guest("web-02", "a", "off")},
			"this apply takes down the only running guest named web-* (web-01) | Start the group's other guests first.",
		},
		"for good": {
			[]string{guest("web-01", "a", "destroy"), guest("web-02", "a", "destroy"), guest("db", "a", "keep")},
			"this apply takes down all 2 running guests named web-* (web-01, web-02) | ",
		},
		"new guests take over": {
			[]string{guest("web-01", "a", "destroy"), guest("web-02", "a", "destroy"), guest("web-03", "a", "create")},
			"this apply takes down all 2 running guests named web-* (web-01, web-02) | " +
				"To start its other guests first, run `pvefleet apply --rolling`.",
		},
		"a quorum for good": {
			[]string{guest("cp-1", "a", "destroy"), guest("cp-2", "a", "destroy"), guest("cp-3", "a", "restart")},
			"this apply takes down all 3 running guests named cp-* (cp-1, cp-2, cp-3) | ",
		},
		"most of a control plane": {
			[]string{guest("cp-1", "a", "restart"), guest("cp-2", "a", "restart"), guest("cp-3", "a", "keep")},
			"this apply takes down 2 of the 3 guests named cp-* (cp-1, cp-2), so that control plane loses its quorum" + roll,
		},
		"a third of a control plane": {[]string{guest("cp-1", "a", "restart"), guest("cp-2", "a", "keep"), guest("cp-3", "a", "keep")}, ""},
		"a destroy of everything":    {[]string{guest("web-01", "a", "destroy"), guest("web-02", "a", "destroy")}, ""},
	} {
		var got []string
		for _, finding := range Of(planOf(t, test.guests...), Context{}).Findings {
			if IsGroupDown(finding) {
				got = append(got, finding.Message+" | "+finding.Fix)
			}
			if (finding.Code == CodeGroupDown) != strings.Contains(finding.Fix, "--rolling") {
				t.Errorf("%s: the code is %s", name, finding.Code)
			}
		}
		if strings.Join(got, "\n") != test.want {
			t.Errorf("%s:\n got %q\nwant %q", name, got, test.want)
		}
	}
}
