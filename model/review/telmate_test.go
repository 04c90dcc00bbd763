package review

import (
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/impact"
)

const telmateValues = `"id":"pve1/qemu/310","vmid":310,"name":"app","target_node":"pve1","vm_state":"running"`

func treeOf(size string) string {
	return `"disks":[{"scsi":[{"scsi0":[{"disk":[{"size":"` + size + `","storage":"local-lvm"}]}]}]}]`
}

func TestATelmateUpdateIsJudgedWithWhatIsPending(t *testing.T) {
	plan := planOf(t, updated(model.TypeTelmateVM, telmateValues, `"tags":"a"`, `"tags":"b"`))
	if asked := plan.SurveyRequest().Pending; !slices.Equal(asked, []int{310}) {
		t.Fatalf("it asks for the pending changes of %v", asked)
	}
	for want, pending := range map[impact.Impact]map[int][]model.PendingChange{
		impact.Update: {310: nil}, impact.Restart: {310: {{Key: "cores", Next: "4"}}}, impact.Unknown: {},
	} {
		survey := soundCluster(plan)
		survey.Pending = pending
		for option := range strings.FieldsSeq("agent balloon bios cores cpu kvm memory numa scsihw sockets") {
			survey.Configs[310][option] = "1"
		}
		if got := Of(plan, Context{Survey: survey}).Changes[0]; got.Impact != want {
			t.Errorf("with %v pending: got %s, want %s: %v", pending, got.Impact, want, got.Findings)
		}
	}
}

func TestADiskGrownByHandIsLostUnlessTheDriftIsAccepted(t *testing.T) {
	drift := updated(model.TypeTelmateVM, telmateValues, treeOf("20G"), treeOf("50G"))
	change := updated(model.TypeTelmateVM, telmateValues, treeOf("50G"), treeOf("20G"))
	reviewed := Of(parse(t, `{"format_version":"1.2","resource_drift":[`+drift+`],"resource_changes":[`+change+`]}`), Context{})
	app := named(t, reviewed.Changes, "app")
	if !slices.Equal(app.Loses, []string{"scsi0 (50G on local-lvm)"}) || app.Blocked() {
		t.Errorf("it loses %v, with %v", app.Loses, app.Findings)
	}
	if len(app.Causes) != 1 || !strings.Contains(app.Causes[0], "outside Terraform (scsi0 size 20G → 50G)") {
		t.Errorf("causes: %q", app.Causes)
	}
	const size = "disks.0.scsi.0.scsi0.0.disk.0.size"
	if first := app.Remedies[0]; first.Kind != RemedyAccept || first.Restores[0].Path != size || first.Restores[0].Value.Text(size) != "50G" {
		t.Errorf("remedies: %+v", app.Remedies)
	}
}
