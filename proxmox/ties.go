package proxmox

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
)

// tieLists has, for each kind, its API path, the key that names its guests, and the settings needed to recreate it.
var tieLists = []struct {
	kind                   model.TieKind
	path, guests, settings string
}{
	{model.TieBackupJob, "/cluster/backup", "vmid", `schedule enabled storage node mode compress prune-backups notes-template protected
		comment repeat-missed mailto mailnotification notification-mode bwlimit fleecing performance pbs-change-detection-mode`},
	{model.TieHA, "/cluster/ha/resources", "sid", "state group max_restart max_relocate failback comment"},
	{model.TieHARule, "/cluster/ha/rules", "resources", "type resources nodes strict affinity disable comment"},
	{model.TieReplication, "/cluster/replication", "guest", "target schedule rate comment disable"},
	// A login sees the ACL entries of every guest that it may create or destroy.
	{model.TieACL, "/access/acl", "path", "type ugid roleid propagate"},
}

// Ties reads the jobs, HA settings and ACL entries that name guests by VMID, and the pools. The result lists what could not be read.
func (c *Client) Ties(ctx context.Context) (ties model.Ties) {
	for _, list := range tieLists {
		var records []map[string]setting
		// Proxmox VE 8 has no HA rules, and answers 501.
		if err := c.get(ctx, list.path, &records); err != nil && statusOf(err) != http.StatusNotImplemented {
			ties.Unread = append(ties.Unread, list.kind)
		}
		for _, record := range records {
			tie := model.Tie{Kind: list.kind, Settings: map[string]string{}}
			tie.ID = string(cmp.Or(record["id"], record["sid"], record["rule"], record["path"]))
			for _, member := range model.SplitTags(string(record[list.guests])) {
				member = strings.TrimPrefix(member[strings.IndexByte(member, ':')+1:], "/vms/")
				if vmid, err := strconv.Atoi(member); err == nil {
					tie.VMIDs = append(tie.VMIDs, vmid)
				}
			}
			for name := range strings.FieldsSeq(list.settings) {
				if record[name] != "" {
					tie.Settings[name] = string(record[name])
				}
			}
			ties.All = append(ties.All, tie)
		}
	}
	if pools, err := readList[struct{ PoolID text }](ctx, c, "the pools", "/pools"); err == nil {
		ties.Pools = make([]string, len(pools))
		for i, pool := range pools {
			ties.Pools[i] = string(pool.PoolID)
		}
	}
	return ties
}

// setting is a value in command-line form. Proxmox returns a property string, such as a retention, as an object.
type setting string

func (s *setting) UnmarshalJSON(data []byte) error {
	var plain text
	var properties map[string]text
	if json.Unmarshal(data, &properties) != nil {
		err := plain.UnmarshalJSON(data)
		*s = setting(plain)
		return err
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		parts = append(parts, name+"="+string(properties[name]))
	}
	*s = setting(strings.Join(parts, ","))
	return nil
}
