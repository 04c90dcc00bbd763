package review

import (
	"fmt"
	"strings"
	"testing"
)

func TestAPlanThatPutsTwoGuestsOnOneVolumeIsBlocked(t *testing.T) {
	for resourceType, attributes := range map[string]string{
		"proxmox_virtual_environment_vm": `"node_name": "pve1", "disk": [{"interface": "scsi0", "path_in_datastore": "vm-320-disk-0"}]`,
		"proxmox_lxc":                    `"target_node": "pve1", "mountpoint": [{"volume": "zfs:subvol-320-disk-1"}]`,
	} {
		change := func(name, action, before string) string {
			return fmt.Sprintf(`{"address": "%[1]s.%[2]s", "mode": "managed", "type": %[1]q, "name": %[2]q,
				"change": {"actions": [%[3]q], "before": %[4]s, "after": {%[5]s}}}`, resourceType, name, action, before, attributes)
		}
		plan, err := Parse(strings.NewReader(`{"format_version": "1.2", "resource_changes": [` +
			change("files", "no-op", "{"+attributes+"}") + "," + change("copy", "create", "null") + "]}"))
		if err != nil {
			t.Fatal(err)
		}
		if got := codesOf(Of(plan, Context{})); !strings.Contains(got, "blocker:duplicate-volume") {
			t.Errorf("%s: got %q", resourceType, got)
		}
	}
}
