package tfaddr

import (
	"slices"
	"testing"
)

func TestPartsOfAnAddress(t *testing.T) {
	for _, c := range []struct {
		address, block, key, resourceType string
		index                             int
		steps                             []string
	}{
		{"vm.a", "vm.a", "", "vm", -1, []string{"vm.a"}},
		{"vm.a[3]", "vm.a", "3", "vm", 3, []string{"vm.a[3]"}},
		{`module.m[2].vm.a["7"]`, "module.m.vm.a", "7", "vm", 2, []string{"module.m[2]", `vm.a["7"]`}},
		{`module.m["a.b]"].vm.a`, "module.m.vm.a", "a.b]", "vm", -1, []string{`module.m["a.b]"]`, "vm.a"}},
		{`module.data["x"]`, "module.data", "x", "", -1, []string{`module.data["x"]`}},
		{`vm.a["open`, `vm.a["open`, "", "vm", -1, []string{`vm.a["open`}},
		{"", "", "", "", -1, nil},
	} {
		if block, key, index := Block(c.address), Key(c.address), Index(c.address); block != c.block || key != c.key || index != c.index {
			t.Errorf("%s: block %q, key %q, index %d", c.address, block, key, index)
		}
		if resourceType, steps := Type(c.address), Steps(c.address); resourceType != c.resourceType || !slices.Equal(steps, c.steps) {
			t.Errorf("%s: type %q, steps %q", c.address, resourceType, steps)
		}
	}
	if got := Type("module.m.data.vms.all"); got != "vms" {
		t.Errorf("the type of a data source is %q", got)
	}
}

func TestAnyKeyReadsBack(t *testing.T) {
	for _, key := range []string{"web-01", `q"[0]`, `back\`, "${x}", "%{y}", "two\nlines", "größe", "a.b.c"} {
		address := "module.m[0].vm.a" + Suffix(key)
		if Key(address) != key || Block(address) != "module.m.vm.a" || len(Steps(address)) != 2 || Index(address) != 0 {
			t.Errorf("%s: key %q, block %q, steps %q", address, Key(address), Block(address), Steps(address))
		}
	}
}

func TestWithinGoesByWholeNames(t *testing.T) {
	if !Within(`vm.web["a"]`, "vm.web") || !Within("module.m.vm.a", "module.m") || Within("vm.web2", "vm.web") {
		t.Error("an address is within its resource and its module, and not within a shorter name")
	}
}
