package form

import (
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/workflow/editing"
)

func TestAFormOpensOnAHarmlessField(t *testing.T) {
	for _, fleet := range []string{"tfvars-map", "telmate-map", "count-scalars", "tfvars-json"} {
		d := newDesk(t, fleets+"/"+fleet)
		r := d.edit(d.fleet.Root.Guests()[0].Address).formScreen().current()
		if r.Fact != model.FactCores && r.Fact != model.FactMemory {
			t.Errorf("%s opens on %s", fleet, r.Path)
		}
	}
}

func TestAnObjectHeadsItsMembersInEachSection(t *testing.T) {
	var got []string
	for _, r := range newDesk(t, fleets+"/tfvars-json").editFirst().formScreen().rows[:7] {
		got = append(got, r.Label)
	}
	if want := []string{"Size", "compute", "cpuCount", "memoryMiB", "Disks", "compute", "rootDiskGiB"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func (d *desk) editFirst() *desk { return d.edit(d.fleet.Root.Guests()[0].Address) }

func TestAFieldIsFoundByNameOrByWhatItSets(t *testing.T) {
	d := newStarter(t)
	d.Golden("starter").Press("ctrl+f").Type("gate").Golden("search").Press("down", "enter").Type("fe80::1")
	if typed, _ := d.formScreen().draft.find("ipv6_gateway"); typed.Text != "fe80::1" {
		t.Errorf("the form holds %+v", d.formScreen().draft)
	}
	for query, path := range map[string]string{"floating": "balloon_minimum", "MEMORY": "memory", "uefi": "bios", "placement": "vm_id"} {
		if r := d.at("cores").Type("/" + query).Press("enter").Top().(*formScreen).current(); r.Path != path {
			t.Errorf("%s leads to %s", query, r.Path)
		}
	}
	d.at("bios").Press("ctrl+f").Type("corez").Expect("No field matches").Press("enter", "esc").Type("/")
	if typed, _ := d.formScreen().draft.find("bios"); typed.Text != "/" {
		t.Errorf("after a search that found nothing, the form holds %+v", d.formScreen().draft)
	}
}

func TestSizesAndFlagsAreSpelledOneWay(t *testing.T) {
	mebibytes := editing.FormField{Kind: editing.NumberField, Unit: model.MiB, SureUnit: true}
	for _, c := range []struct {
		field      editing.FormField
		text, want string
	}{
		{mebibytes, "8192", "8G"}, {mebibytes, "1536", "1.5G"}, {mebibytes, "8000", "8000M"}, {mebibytes, "2 GiB", "2G"},
		{mebibytes, "0", "0"}, {mebibytes, "lots", "lots"},
		{editing.FormField{Kind: editing.NumberField, Unit: model.GiB, SureUnit: true}, "1100", "1100G"},
		{editing.FormField{Kind: editing.NumberField, Unit: model.GiB}, "3", "3"},
		{editing.FormField{Kind: editing.BoolField}, "Yes", "true"}, {editing.FormField{Kind: editing.BoolField}, "off", "false"},
	} {
		if got := (row{FormField: c.field}).format(c.text); got != c.want {
			t.Errorf("%q is shown as %q, not %q", c.text, got, c.want)
		}
	}
	newShop(t).edit("db-01").at("memory").Type("16").Expect("16M").Press("ctrl+u").Type("8192").Press("esc").Expect("Fleet")
}

func TestTheFirstGuestOfAStarterOpensWithNoBlocker(t *testing.T) {
	d := newStarter(t)
	if proposal := d.formScreen().preview.proposal; proposal == nil || proposal.Blocked() {
		t.Fatal(d.Screen(160, 45))
	}
	screen := d.at("ip_address").Press("ctrl+x").Screen(160, 45)
	if !strings.Contains(screen, "no address") || strings.Contains(screen, "terraform_data") {
		t.Error(screen)
	}
	if d.Press("ctrl+r"); d.save().guest("vm-01").IP() != "dhcp" {
		t.Error(d.read(tfvars))
	}
}

func TestEveryChangedSettingIsNamed(t *testing.T) {
	d := newShop(t).edit("db-01").put("cores", "6").put("memory", "4G").put("tags", "db").put("disks.2.size", "300")
	for _, screen := range []string{d.Screen(80, 24), d.Press("enter").Screen(80, 24)} {
		if flat := strings.Join(strings.Fields(screen), " "); strings.Contains(flat, " more") || !strings.Contains(flat, "300G") {
			t.Error(screen)
		}
	}
}

func TestTheFormFitsASmallTerminal(t *testing.T) {
	d := newShop(t).edit("db-01").put("disks.0.size", "40")
	for _, screen := range []string{d.Screen(60, 16), d.Press("ctrl+f").Type("size").Screen(60, 16)} {
		if !strings.Contains(screen, "40G") || !strings.Contains(screen, "cannot shrink") {
			t.Error(screen)
		}
	}
}
