//go:build ansible

package watching

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pvefleet/model"
)

// Real Ansible must read the exact values from both formats, including strings that YAML could parse as other types.
func TestAnsibleReadsBothFormsAlike(t *testing.T) {
	awkward := shopCensus(t).Inventory(false)
	for _, name := range []string{"yes", "1.10", "0755", "2024-01-01", "null", "1e3", "0x1F"} {
		host := Host{Name: name, HostVars: HostVars{IP: "1:2:3:4:5:6:7:8", User: "1_000", Kind: model.KindLXC, Tags: []string{name, "off"}}}
		awkward.Hosts = append(awkward.Hosts, host)
		host.addToGroups(awkward.Groups, false)
	}
	for _, inventory := range []Inventory{awkward, {}} {
		dir := t.TempDir()
		list, err := json.Marshal(inventory)
		static, yamlErr := inventory.YAML()
		if err != nil || yamlErr != nil {
			t.Fatal(err, yamlErr)
		}
		for file, content := range map[string]string{"hosts.yml": static, "script": "#!/bin/sh\ncat <<'END'\n" + string(list) + "\nEND\n"} {
			mode := map[string]os.FileMode{"hosts.yml": 0o600, "script": 0o700}[file]
			if err := os.WriteFile(filepath.Join(dir, file), []byte(content), mode); err != nil {
				t.Fatal(err)
			}
			var warnings strings.Builder
			ansible := exec.CommandContext(t.Context(), "ansible-inventory", "-i", filepath.Join(dir, file), "--list")
			ansible.Env = append(os.Environ(), "HOME="+dir, "LC_ALL=C.UTF-8", "ANSIBLE_INVENTORY_UNPARSED_FAILED=1")
			ansible.Stderr = &warnings
			output, err := ansible.Output()
			var got map[string]scriptEntry
			if err != nil || warnings.Len() > 0 || json.Unmarshal(output, &got) != nil {
				t.Fatalf("%s: %v\n%s%s", file, err, &warnings, output)
			}
			if diff := cmp.Diff(inventory.hostVars(), got["_meta"].HostVars); diff != "" {
				t.Errorf("%s: %s", file, diff)
			}
			for group, hosts := range inventory.Groups {
				if len(got[group].Hosts) != len(hosts) {
					t.Errorf("%s: %s holds %v, want %v", file, group, got[group].Hosts, hosts)
				}
			}
		}
	}
}
