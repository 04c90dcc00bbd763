package tfrunner

import (
	"strings"
	"testing"

	"pvefleet/model"
)

func TestAnErrorIsReadFromTheLog(t *testing.T) {
	vertex := func(key string) string {
		return `2026-01-02T04:55:30.047Z [ERROR] vertex "a.b[\"` + key + `\"] (destroy)" error: VM clone` + "\n"
	}
	provider := func(detail string) string {
		return `2026-01-02T04:55:30.046Z [ERROR] provider.terraform-provider-proxmox_v0.111.1: Response contains error diagnostic: ` +
			`@module=sdk.proto diagnostic_summary="VM clone" diagnostic_detail=` + detail + " tf_rpc=ApplyResourceChange\n"
	}
	for want, log := range map[string][]string{
		`a.b["x"] VM clone: no "room"`:              {provider(`"no \"room\""`), vertex("x")},
		`a.b["x"] VM clone: ; a.b["x"] VM clone: a`: {vertex("x"), provider("a")},
		"a.b[\"x\"] VM clone: one\ntwo":             {provider("\n  | one\n  | two\n "), vertex("x")},
		`a.b["y"] VM clone: ; a.b["x"] VM clone: `:  {provider("a"), provider("b"), vertex("y"), vertex("x")},
		"": {"2026-01-02T04:55:29.699Z [ERROR] AttachSchemaTransformer: No provider config schema available\n"},
	} {
		var got []string
		early := newEarlyErrors(func(d model.Diagnostic) { got = append(got, d.Address+" "+d.Summary+": "+d.Detail) })
		readEntries(strings.NewReader(strings.Join(log, "")+endOfLog), early.take)
		if strings.Join(got, "; ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
