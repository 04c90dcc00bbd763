package diagnose

import (
	"slices"
	"testing"
)

func TestAGuardIsBlamedOnlyOnACLIThatEvaluatesBothSides(t *testing.T) {
	const (
		oneLine = "Error: Invalid index\n\non a.tf line 4:\n4: a = length(var.l) > 0 && var.l[0] == 1\n"
		wrapped = "Error: Invalid index\n\non a.tf line 8:\n8: var.l[0] == 1\n"
		null    = "Error: Attempt to get attribute from null value\n\non a.tf line 5:\n5: b = var.o == null || var.o.y > 1\n"
	)
	for _, c := range []struct {
		text, cli, version string
		want               bool
	}{
		{oneLine, "", "", true}, {null, "", "", true}, {wrapped, "", "", false},
		{wrapped, "terraform", "1.11.4", true}, {oneLine, "terraform", "1.12.0", false},
		{oneLine, "tofu", "1.9.4", true}, {oneLine, "tofu", "1.11.5", false},
	} {
		if got := slices.Contains(codes(Text(c.text, Context{CLI: c.cli, CLIVersion: c.version})), "guard-needs-newer-cli"); got != c.want {
			t.Errorf("%+v gives %v", c, got)
		}
	}
}
