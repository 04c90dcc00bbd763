package review

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pvefleet/model"
)

// planned is one entry of resource_changes. Its sides are the members of a JSON object, and "" is a side that does not exist.
func planned(resourceType, name, actions, before, after string) string {
	side := func(members string) string {
		if members == "" {
			return "null"
		}
		return "{" + members + "}"
	}
	list, _ := json.Marshal(strings.Fields(actions))
	return fmt.Sprintf(`{"address":"%s.%s","type":%q,"change":{"actions":%s,"before":%s,"after":%s}}`,
		resourceType, name, resourceType, list, side(before), side(after))
}

func planOf(t *testing.T, changes ...string) *Plan {
	t.Helper()
	return parse(t, `{"format_version":"1.2","resource_changes":[`+strings.Join(changes, ",")+`]}`)
}

func destroyed(resourceType, members string) string {
	return planned(resourceType, "x", "delete", members, "")
}

func created(resourceType, members string) string {
	return planned(resourceType, "x", "create", "", members)
}

func updated(resourceType, same, before, after string) string {
	return planned(resourceType, "x", "update", same+","+before, same+","+after)
}

func kept(resourceType, name, members string) string {
	return planned(resourceType, name, "no-op", members, members)
}

const (
	dbValues = `"id":"101","vm_id":101,"name":"db","node_name":"pve1","started":true,"hostpci":[{"mapping":"gpu"}],
		"cdrom":[{"file_id":"local:iso/tools.iso"}],"network_device":[{"bridge":"vmbr1"}],
		"disk":[{"interface":"scsi0","datastore_id":"fast","size":20}]`
	proxyValues = `"id":"205","vm_id":205,"initialization":[{"hostname":"proxy"}],"node_name":"pve2","started":true,
		"network_interface":[{"bridge":"lab"}],"disk":[{"datastore_id":"tank","size":4}]`
)

// busyCluster has the plan's guests, and two that are not in the plan: nas runs, and old is stopped.
func busyCluster(plan *Plan) *model.Survey {
	survey := soundCluster(plan)
	addGuest(survey, model.Spec{Kind: model.KindVM, VMID: 500, Name: "nas", Node: "pve2", Started: true})
	addGuest(survey, model.Spec{Kind: model.KindVM, VMID: 501, Name: "old", Node: "pve1"})
	survey.Configs[500] = model.GuestConfig{"unused0": "bulk:vm-500-disk-1", "scsi0": "images:500/a.raw,size=1T", "net0": "bridge=vmbr1"}
	survey.Configs[501] = model.GuestConfig{"scsi0": "attic:vm-501-disk-0,size=8G", "net0": "bridge=vmbr9"}
	survey.Backings = map[string]model.Backing{
		"fast": {Type: "rbd", Pools: []string{"ssd"}}, "bulk": {Type: "rbd", Pools: []string{"meta", "ssd"}},
		"attic": {Type: "rbd", Pools: []string{"ssd"}, External: true},
		"tank":  {Type: "zfspool", Pools: []string{"tank/guests"}}, "images": {Type: "dir", Path: "/tank/images"},
	}
	return survey
}

// harmOf summarizes the change to the resource named x: its harm, its guests and its findings.
func harmOf(review *Review) string {
	change := review.where(func(c Change) bool { return strings.HasSuffix(c.Address, ".x") })[0]
	return strings.Join(strings.Fields(string(change.Harm)+" "+change.AffectedNames()+" "+codesOf(&Review{Changes: []Change{change}})), " ")
}

func TestHarmByOtherResources(t *testing.T) {
	const (
		bridge = "proxmox_network_linux_bridge"
		vmbr1  = `"name":"vmbr1","node_name":"pve1"`
		ha     = "proxmox_virtual_environment_haresource"
	)
	guests := []string{
		kept(model.TypeVM, "db", dbValues), kept(model.TypeContainer, "proxy", proxyValues),
		kept(bridge, "base", vmbr1+`,"ports":["bond0.10"]`), kept("proxmox_sdn_vnet", "lab", `"id":"lab","zone":"inner"`),
		kept(ha, "proxy", `"resource_id":"ct:205","group":"edge"`),
	}
	for name, c := range map[string]struct{ change, alone, withCluster string }{
		"a Ceph pool in use": {
			destroyed("proxmox_ceph_pool", `"name":"ssd"`), "deletes-data", "deletes-data db, nas blocker:pool-in-use",
		},
		"a Ceph pool, by force": {
			destroyed("proxmox_ceph_pool", `"name":"fast","force_destroy":true`), "deletes-data db", "deletes-data",
		},
		"a Ceph pool's size":    {updated("proxmox_ceph_pool", `"name":"ssd"`, `"size":2`, `"size":3`), "", ""},
		"a Ceph pool, released": {planned("proxmox_ceph_pool", "x", "forget", `"name":"ssd"`, ""), "", ""},
		"a ZFS pool, replaced": {
			planned("proxmox_node_disk_zfs", "x", "delete create", `"name":"tank","node_name":"pve2"`, `"name":"tank","node_name":"pve2"`),
			"deletes-data proxy", "deletes-data nas, proxy",
		},
		"another node's ZFS pool": {
			destroyed("proxmox_node_disk_zfs", `"name":"tank","node_name":"pve3"`), "deletes-data", "deletes-data",
		},

		"a datastore": {
			destroyed("proxmox_virtual_environment_storage_nfs", `"id":"fast"`), "cuts-off db", "cuts-off db",
		},
		"an unused datastore": {destroyed("proxmox_storage_pbs", `"id":"pbs"`), "cuts-off", ""},
		"a stopped guest's":   {destroyed("proxmox_storage_lvm", `"id":"attic"`), "cuts-off", "warning:still-in-use"},
		"a datastore, disabled": {
			updated("proxmox_storage_lvm", `"id":"fast"`, `"disable":false`, `"disable":true`), "cuts-off db", "cuts-off db",
		},
		"a datastore, enabled": {
			updated("proxmox_storage_lvm", `"id":"fast"`, `"disable":true`, `"disable":false`), "", "",
		},
		"a datastore off its node": {
			updated("proxmox_storage_lvm", `"id":"fast"`, `"nodes":[]`, `"nodes":["pve2"]`), "cuts-off db", "cuts-off db",
		},
		"a datastore off other node": {
			updated("proxmox_storage_lvm", `"id":"fast"`, `"nodes":[]`, `"nodes":["pve1"]`), "cuts-off", "",
		},
		"a datastore's content grows": {
			updated("proxmox_storage_nfs", `"id":"fast"`, `"content":["images"]`, `"content":["images","iso"]`), "", "",
		},
		"fewer backups": {
			updated("proxmox_storage_nfs", `"id":"nfs"`, `"backups":{"keep_last":7}`, `"backups":{"keep_last":2}`),
			"warning:retention-lowered", "warning:retention-lowered",
		},
		"more backups": {
			updated("proxmox_backup_job", `"id":"j"`, `"prune_backups":{"keep-last":"2"}`, `"prune_backups":{"keep-last":"7"}`), "", "",
		},
		"a backup job": {destroyed("proxmox_backup_job", `"vmid":["101"]`), "warning:backups-end", "warning:backups-end"},

		"a backup": {
			destroyed("proxmox_virtual_environment_file", `"id":"nfs:backup/a.vma","content_type":"backup"`), "deletes-data", "deletes-data",
		},
		"a backup, as older releases call it": {
			destroyed("proxmox_virtual_environment_file", `"id":"nfs:backup/a.vma","content_type":"dump"`), "deletes-data", "deletes-data",
		},
		"disk image": {
			destroyed("proxmox_virtual_environment_file", `"id":"nfs:import/a.raw","content_type":"import"`), "deletes-data", "deletes-data",
		},
		"a snippet": {
			destroyed("proxmox_virtual_environment_file", `"id":"nfs:snippets/a","content_type":"snippets"`), "", "",
		},
		"a mounted ISO": {
			destroyed("proxmox_download_file", `"id":"local:iso/tools.iso","content_type":"iso"`),
			"warning:still-in-use", "warning:still-in-use",
		},
		"a mapping": {
			destroyed("proxmox_hardware_mapping_pci", `"name":"gpu"`), "warning:still-in-use", "warning:still-in-use",
		},

		"HA stops": {
			updated(ha, `"resource_id":"vm:101"`, `"state":"started"`, `"state":"stopped"`), "stops db", "stops db",
		},
		"HA starts": {updated(ha, `"resource_id":"vm:101"`, `"state":"stopped"`, `"state":"started"`), "", ""},
		"HA ends":   {destroyed(ha, `"resource_id":"vm:101","state":"started"`), "", ""},
		"HA begins as disabled": {
			created("proxmox_haresource", `"resource_id":"vm:500","state":"disabled"`), "stops guest 500", "stops nas",
		},
		"HA of a stopped guest": {
			created("proxmox_haresource", `"resource_id":"vm:501","state":"stopped"`), "stops guest 501", "",
		},
		"an HA rule that moves": {
			created("proxmox_harule", `"resources":["vm:101","ct:205"],"nodes":{"pve3":2,"pve2":1}`), "restarts proxy", "restarts proxy",
		},
		"an HA rule that keeps": {
			created("proxmox_harule", `"resources":["vm:101","ct:205"],"nodes":{"pve3":1,"pve2":2}`), "", "",
		},
		"an HA group": {
			updated("proxmox_hagroup", `"group":"edge"`, `"nodes":{"pve2":1}`, `"nodes":{"pve1":1}`), "restarts proxy", "restarts proxy",
		},
		"a replica": {destroyed("proxmox_replication", `"id":"101-0"`), "deletes-data db", "deletes-data db"},

		"a bridge":         {destroyed(bridge, vmbr1), "cuts-off db", "cuts-off db"},
		"a bridge's ports": {updated(bridge, vmbr1, `"ports":["eno1"]`, `"ports":["eno2"]`), "cuts-off db", "cuts-off db"},
		"a bridge's comment": {
			updated(bridge, vmbr1, `"comment":"a","vlan_aware":null`, `"comment":"b","vlan_aware":false`), "", "",
		},
		"an unused bridge": {destroyed(bridge, `"name":"vmbr7","node_name":"pve1"`), "cuts-off", ""},
		"a bond": {
			destroyed("proxmox_network_linux_bond", `"name":"bond0","node_name":"pve1"`), "cuts-off db", "cuts-off db",
		},
		"a zone": {
			updated("proxmox_sdn_zone_vlan", `"id":"inner"`, `"bridge":"vmbr0"`, `"bridge":"vmbr1"`), "cuts-off proxy", "cuts-off proxy",
		},
		"a subnet": {
			destroyed("proxmox_virtual_environment_sdn_subnet", `"vnet":"lab"`), "cuts-off proxy", "cuts-off proxy",
		},

		"Telmate's mount point": {
			destroyed("proxmox_lxc_disk", `"container":"pve2/lxc/205","slot":1`), "deletes-data proxy", "deletes-data proxy",
		},
		"its size": {
			updated("proxmox_lxc_disk", `"container":"pve2/lxc/205","slot":1`, `"size":"4G"`, `"size":"8G"`), "", "",
		},
		"a resource pool": {destroyed("proxmox_pool", `"poolid":"lab"`), "", ""},
	} {
		plan := planOf(t, append([]string{c.change}, guests...)...)
		alone, withCluster := Of(plan, Context{}), Of(plan, Context{Survey: busyCluster(plan)})
		if harmOf(alone) != c.alone || harmOf(withCluster) != c.withCluster {
			t.Errorf("%s: got %q, and with the cluster %q", name, harmOf(alone), harmOf(withCluster))
		}
		harmful := alone.Changes[0].Harm != ""
		if refused := errors.Is(alone.Verdict("restart", true), model.ErrRefused); refused != harmful {
			t.Errorf("%s: --fail-on restart refuses: %v", name, refused)
		}
		if needsConsent := len(alone.Losses())+len(alone.Downtime()) > 0; needsConsent != harmful || harmful && alone.Changes[0].Routine() {
			t.Errorf("%s: needs consent: %v", name, needsConsent)
		}
	}
}

func TestAPoolListsTheDisksThatGoWithIt(t *testing.T) {
	plan := planOf(t, kept(model.TypeVM, "db", dbValues), destroyed("proxmox_ceph_pool", `"name":"ssd","force_destroy":true`))
	if request := plan.SurveyRequest(); !request.AllConfigs || !request.Backings {
		t.Errorf("the request is %+v", request)
	}
	var stored Review
	if err := json.Unmarshal([]byte(asJSON(t, Of(plan, Context{Survey: busyCluster(plan)}))), &stored); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"all data in Ceph pool ssd", "2 disks of db, nas"}, stored.Losses()[0].Loses); diff != "" {
		t.Error(diff)
	}
	if err := stored.Verdict("destroy", false); err == nil || !strings.HasSuffix(err.Error(), "proxmox_ceph_pool.x (db, nas)") {
		t.Errorf("got %v", err)
	}
	if stored.Summary() != "1 deleting data" {
		t.Errorf("the summary is %q", stored.Summary())
	}
}

func TestAGuestThatGoesTooIsNotNamedTwice(t *testing.T) {
	for _, other := range []string{
		destroyed("proxmox_network_linux_bridge", `"name":"vmbr1","node_name":"pve1"`), destroyed("proxmox_replication", `"id":"101-0"`),
	} {
		plan := planOf(t, planned(model.TypeVM, "db", "delete", dbValues, ""), other)
		if got := harmOf(Of(plan, Context{Survey: busyCluster(plan)})); got != "" {
			t.Errorf("got %q for %s", got, other)
		}
	}
}
