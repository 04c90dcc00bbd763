package form

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/kit/kittest"
)

const tfvars = "terraform.tfvars"

func TestEachChangeShowsItsConsequence(t *testing.T) {
	d := newShop(t)
	before := d.read(tfvars)
	d.edit("db-01").Golden("opened")
	d.at("memory").Type("16G")
	d.put("tags", "Role-DB").put("disks.0.size", "40").Golden("typed")
	d.Press("enter").Golden("blocked").Press("y").Expect("Save?").Press("esc", "ctrl+r")
	d.at("tags").Press("ctrl+r", "enter").Golden("diff").Press("y").Expect("Fleet")
	if want := strings.Replace(before, "8192", "16384", 1); d.read(tfvars) != want {
		t.Errorf("saved:\n%s", d.read(tfvars))
	}
	d.reload()
	d.Run(Undo(d.session, d.fleet)).Expect("undo: set memory").Press("y")
	if d.read(tfvars) != before {
		t.Errorf("undone:\n%s", d.read(tfvars))
	}
}

func TestConsequencesInAWord(t *testing.T) {
	for _, test := range [][4]string{
		{"web-02", "cores", "8", "hard stop: web-02"},
		{"web-01", "node", "pve2", "recreates web-01"},
		{"web-01", "node", "pve9", `has no node "pve9"`},
		{"web-01", "vm_id", "103", "VMID 103 belongs to"},
		{"web-01", "memory", "2 GiB", "the same value"},
		{"web-01", "address", "10.0.0.12/24", "also used by web-02"},
	} {
		screen := newShop(t).edit(test[0]).put(test[1], test[2]).Screen(120, 30)
		_, line, _ := strings.Cut(screen, "▌")
		if line, _, _ = strings.Cut(line, "\n"); !strings.Contains(line, test[3]) {
			t.Errorf("%v:\n%s", test, screen)
		}
	}
}

func TestTheFormNamesWhatOverridesOrIgnoresAChange(t *testing.T) {
	d := newDesk(t, fleets+"/tfvars-precedence")
	d.edit("deck-1").Expect("cluster.auto.tfvars overrides", "terraform.tfvars")

	d = newShop(t)
	d.write("main.tf", strings.Replace(d.read("main.tf"), "  agent {", "  lifecycle { ignore_changes = [memory] }\n  agent {", 1))
	d.edit("db-01").put("memory", "4G").Expect("ignore_changes")
}

func TestABadValueKeepsTheOthersAndTheFormOpen(t *testing.T) {
	d := newShop(t).edit("db-01").put("cores", "many").put("memory", "4G")
	d.Expect("restarts db-01", "✗").Press("enter").Expect("▌  cores")
}

func TestABlockerCanBeOverridden(t *testing.T) {
	d := newShop(t).edit("db-01").put("disks.0.size", "40")
	d.Press("enter", "F").Expect("Fleet")
	d.holds(tfvars, "size = 40")
}

func TestALossTakesMoreThanEnter(t *testing.T) {
	d := newShop(t)
	d.Run(Remove(d.session, d.fleet, []model.Guest{d.guest("db-01")})).Golden("remove").Press("enter").Expect("DESTROY").Press("y")
	if strings.Contains(d.read(tfvars), "db-01") {
		t.Error("db-01 is still there")
	}
}

func TestEscNeverLosesWhatWasTyped(t *testing.T) {
	d := newShop(t).edit("db-01")
	d.Press("esc").Expect("Fleet")
	d.edit("db-01").put("cores", "6").Press("esc").Expect("Discard").Press("esc", "esc", "enter", "esc").Expect("was 4")
	d.Press("esc", "y").Expect("Fleet")
	d.holds(tfvars, "cores = 4 memory")
}

func TestClearingAFieldRestoresItsDefault(t *testing.T) {
	d := newShop(t).edit("db-01")
	d.at("cores").Press("backspace")
	d.at("memory").Press("ctrl+x").Expect("(default)")
	d.at("agent").Press("space")
	if guest := d.save().guest("db-01"); guest.Cores != 2 || guest.MemoryMB != 2048 || guest.Agent {
		t.Errorf("got %+v", guest.Spec)
	}
}

func TestElementsAreAddedAndRemoved(t *testing.T) {
	d := newShop(t).edit("db-01").put("disks.2.size", "250")
	d.at("disks.1.size").Press("ctrl+x")
	d.at("+disks").Press("enter").Type("1T")
	d.at("+labels").Press("enter").Type("team = shop").Press("enter")
	d.Golden("elements")
	guest := d.save().guest("db-01")
	if got := fmt.Sprint(guest.Disks); got != "[{scsi0 local-lvm 50 } {scsi1 local-lvm 250 } {scsi2 local-lvm 1024 }]" {
		t.Errorf("got %s", got)
	}
	d.holds(tfvars, `team = "shop"`)
}

func TestValuesCompleteFromTheCluster(t *testing.T) {
	d := newShop(t).edit("web-01")
	d.at("node").Expect("pve2 41G free").Press("ctrl+n").Expect("recreates").Press("ctrl+r")
	d.at("tags").Type(",ba").Press("tab").Expect("web,backup-nightly")
	d.at("disks.0.store").Type("c").Press("tab", "tab")
	d.save().holds(tfvars, `store = "ceph"`, `"backup-nightly"`)
}

func TestSecretsReachNoScreen(t *testing.T) {
	d := newShop(t).edit("db-01").at("password")
	screens := d.Screen(160, 45)
	d.Type("battery-staple")
	screens += d.Screen(160, 45) + d.Press("up").Screen(160, 45) + d.Press("enter").Screen(160, 45)
	if strings.Contains(screens, "horse") || strings.Contains(screens, "staple") {
		t.Errorf("a secret is shown:\n%s", screens)
	}
	d.Press("y")
	d.holds(tfvars, `"battery-staple"`)
}

func TestAPastedSecretKeepsItsLines(t *testing.T) {
	d := newShop(t).edit("db-01").put("password", "first\nsecond\n")
	d.Press("backspace", "up", "down")
	d.save().holds(tfvars, `"first\nsecond\n"`)
}

func TestASecondEnterOpensNoSecondDiff(t *testing.T) {
	d := newShop(t).edit("db-01").put("cores", "6")
	opening, _ := kit.Dispatch(d.Top().Keys(), kittest.Key("enter"))
	d.Press("enter", "y").Run(opening).Press("y").Expect("Fleet")
	d.holds(tfvars, "cores = 6 memory")
}

func TestAFileChangedMeanwhileIsNeverOverwritten(t *testing.T) {
	d := newShop(t).edit("db-01").put("cores", "6")
	d.Press("enter")
	d.write(tfvars, "# theirs\n"+d.read(tfvars))
	d.Press("y").Expect("changed elsewhere", "was 4")

	d.write(tfvars, strings.Replace(d.read(tfvars), "8192", "4096", 1))
	d.reload()
	d.Send(d.fleet).Expect("4G").Send(event.Fleet{RootErr: fmt.Errorf("a syntax error")}).Expect("a syntax error").Send(d.fleet)
	d.save().holds(tfvars, "# theirs", "cores = 6 memory = 4096")
}

func TestTypingNeverWaitsForAPreview(t *testing.T) {
	d := newShop(t).edit("db-01").at("memory")
	var started []tea.Cmd
	for _, key := range strings.Split("12288", "") {
		if cmd := d.Top().Update(kittest.Key(key)); cmd != nil {
			started = append(started, cmd)
		}
	}
	if len(started) != 1 {
		t.Fatalf("%d previews are under way", len(started))
	}
	// Keys that follow an early enter must not land in the field.
	d.Expect("12288").Press("enter", "y").Run(started[0]).Expect("Save?", "= 12288")
}

func TestSharedValuesAskForTheirReach(t *testing.T) {
	d := newDesk(t, fleets+"/locals-map").edit("forecast").put("cores", "8")
	d.Press("enter").Golden("reach").Press("enter", "y")
	d.holds("vms.tf", "cores = 8 memory = local")

	d = newDesk(t, fleets+"/count-scalars").edit("drone-01").put("cpu.cores", "8")
	d.Expect("for all").Press("enter").Expect("drone-02, drone-03", "no place to override").Press("down", "enter", "y")
	if d.guest("drone-03").Cores != 8 {
		t.Error("drone-03 did not follow")
	}
}

func TestVariablesTakePastedText(t *testing.T) {
	d := newShop(t)
	d.Run(Variables(d.session, d.fleet))
	d.put("ssh_keys", "ssh-ed25519 AAAA one@desk\r\nssh-ed25519 BBBB two@desk\r\n").Golden("variables")
	d.at("cloud_config").Press("enter").Type("#").Press("enter", "esc")
	d.at("+sites").Press("enter").Type("north").Press("enter").Type("example.org")
	d.save().holds(tfvars, `"ssh-ed25519 AAAA one@desk",`, `"ssh-ed25519 BBBB two@desk"`, "- curl", `domain = "example.org"`)
}

func TestEveryExampleFleetCanBeEditedAndExtended(t *testing.T) {
	roots, _ := filepath.Glob(fleets + "/*/expected.json")
	if len(roots) == 0 {
		t.Fatal("no example fleets")
	}
	if testing.Short() {
		roots = []string{roots[0], roots[len(roots)-1]}
	}
	for _, root := range roots {
		t.Run(filepath.Base(filepath.Dir(root)), func(t *testing.T) { newDesk(t, filepath.Dir(root)).openEveryForm() })
	}
}

func (d *desk) openEveryForm() {
	for _, guest := range d.fleet.Root.Guests() {
		d.Run(Edit(d.session, d.fleet, guest)).Expect("Edit ")
		d.Screen(20, 8)
		d.Screen(200, 60)
		d.Press("enter").Expect("Fleet")
		if guest.Template {
			continue
		}
		if d.Run(Copy(d.session, d.fleet, guest)); d.formScreen().preview.proposal == nil {
			d.t.Errorf("%s cannot be copied:\n%s", guest.Name, d.Screen(80, 24))
		}
		d.Press("esc")
	}
	if d.Run(Add(d.session, d.fleet)); d.formScreen().preview.proposal == nil {
		d.t.Errorf("no guest can be added:\n%s", d.Screen(80, 24))
	}
	d.Run(Bulk(d.session, d.fleet, d.fleet.Root.Guests())).Run(Variables(d.session, d.fleet))
	for _, msg := range d.Sent {
		if failure, failed := msg.(kit.FailureMsg); failed {
			d.t.Error(failure.Err)
		}
	}
}

func TestAnEditRightAfterASaveStartsFromTheSavedFile(t *testing.T) {
	d := newShop(t)
	db, web := d.guest("db-01"), d.guest("web-01")
	behind := d.fleet
	d.Run(Edit(d.session, behind, db))
	d.put("cores", "6").save()
	d.Run(Edit(d.session, behind, db)).Send(behind)
	d.put("cores", "8").Expect("was 6")
	d.save().Run(Remove(d.session, behind, []model.Guest{web})).Press("y").Expect("Fleet")
	if d.holds(tfvars, "cores = 8"); strings.Contains(d.read(tfvars), "web-01") {
		t.Error("web-01 is still there")
	}
}

func TestAFormStaysWithItsGuestWhenAnItemIsInsertedAboveIt(t *testing.T) {
	source := t.TempDir()
	must(t, os.WriteFile(filepath.Join(source, "main.tf"), []byte(`
		locals { vms = [{ name = "db", cores = 2 }] }
		resource "proxmox_virtual_environment_vm" "vm" {
			count = length(local.vms)
			name  = local.vms[count.index].name
			cpu { cores = local.vms[count.index].cores }
		}`), 0o600))
	d := newDesk(t, source).edit("db").put("cores", "6")
	d.write("main.tf", strings.Replace(d.read("main.tf"), "[{", `[{ name = "new", cores = 1 }, {`, 1))
	d.reload()
	d.Send(d.fleet).Expect("changed elsewhere")
	d.save().holds("main.tf", `{ name = "new", cores = 1 }, { name = "db", cores = 6 }`)
}
