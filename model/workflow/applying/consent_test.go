package applying

import (
	"errors"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/review"
)

var actionsOf = map[impact.Impact][]string{
	impact.Create: {"create"}, impact.Destroy: {"delete"}, impact.Recreate: {"delete", "create"},
	impact.Move: {"no-op"}, impact.Forget: {"forget"},
}

func guestChange(name string, what impact.Impact, loses ...string) review.Change {
	change := review.Change{
		Address: `vm.all["key-` + name + `"]`, Name: name, Guest: true, Impact: what, Loses: loses, Actions: actionsOf[what], VMID: 101,
	}
	for _, slot := range loses {
		change.Lost = append(change.Lost, review.Loss{Kind: review.LostDisk, Disk: model.Disk{Slot: slot}})
	}
	if change.Actions == nil {
		change.Actions = []string{"update"}
	}
	return change
}

func reviewOf(changes ...review.Change) *review.Review { return &review.Review{Changes: changes} }

func TestConsent(t *testing.T) {
	db, web := guestChange("db", impact.Recreate), guestChange("web", impact.Destroy)
	reached := []review.Affected{{Name: "nas", VMID: 500}}
	pool := review.Change{Address: `pool.a["x"]`, Name: `pool.a["x"]`, Impact: impact.Destroy, Harm: review.Deletes, Affects: reached}
	ha := review.Change{Address: "ha.a", Name: "ha.a", Impact: impact.Update, Harm: review.Stops, Affects: reached}
	for name, tc := range map[string]struct {
		reviewed *review.Review
		consent  Consent
		needs    string
	}{
		"routine": {
			reviewOf(guestChange("a", impact.Create), guestChange("b", impact.Update), guestChange("c", impact.Forget)), Consent{}, "",
		},
		"another resource":       {reviewOf(review.Change{Name: "file.a", Impact: impact.Destroy}), Consent{}, ""},
		"a pool":                 {reviewOf(pool), Consent{AllowDowntime: true, AllowLoss: []string{"nas"}}, `--allow-loss 'pool.a["x"]'`},
		"a stop through HA":      {reviewOf(ha), Consent{}, "ha.a (nas) would or might go down: allow that with --allow-downtime"},
		"both allowed":           {reviewOf(pool, ha), Consent{AllowDowntime: true, AllowLoss: []string{pool.Address}}, ""},
		"restart":                {reviewOf(guestChange("a", impact.Restart)), Consent{AllowLoss: []string{"all"}}, "--allow-downtime"},
		"stop":                   {reviewOf(guestChange("a", impact.Stop)), Consent{}, "--allow-downtime"},
		"unknown":                {reviewOf(guestChange("a", impact.Unknown)), Consent{}, "--allow-downtime"},
		"downtime allowed":       {reviewOf(guestChange("a", impact.Restart)), Consent{AllowDowntime: true}, ""},
		"detached disk":          {reviewOf(guestChange("a", impact.Update, "scsi1")), Consent{AllowDowntime: true}, "--allow-loss a"},
		"one of two named":       {reviewOf(db, web), Consent{AllowLoss: []string{"db"}}, "--allow-loss web"},
		"a prefix names nothing": {reviewOf(db), Consent{AllowLoss: []string{"d", ""}}, "--allow-loss db"},
		"list with a space":      {reviewOf(db, web), Consent{AllowLoss: []string{"db, web"}}, ""},
		"key and address":        {reviewOf(db, web), Consent{AllowLoss: []string{"key-db", web.Address}}, ""},
		"all":                    {reviewOf(db, web), Consent{AllowLoss: []string{"all"}}, ""},
	} {
		err := tc.consent.Check(tc.reviewed)
		if (err == nil) != (tc.needs == "") || err != nil && (!errors.Is(err, model.ErrRefused) || !strings.HasSuffix(err.Error(), tc.needs)) {
			t.Errorf("%s: got %v, want a need of %q", name, err, tc.needs)
		}
	}
}

func TestConfirmationAsksForTheNameOrTheNumber(t *testing.T) {
	db, restart := guestChange("db", impact.Recreate), guestChange("a", impact.Restart)
	for want, reviewed := range map[string]*review.Review{
		"":   reviewOf(restart),
		"db": reviewOf(db, restart),
		"2":  reviewOf(db, guestChange("b", impact.Update, "scsi1"), restart),
	} {
		if got := ConfirmationFor(reviewed); got.Typed != want {
			t.Errorf("got %+v, want %q typed", got, want)
		}
	}
}

func TestCheckEndpoint(t *testing.T) {
	provider := model.Connection{Endpoint: "https://pve.example.invalid:8006/"}
	for flag, want := range map[string]error{
		"": nil, "PVE.example.invalid": nil, "https://pve.example.invalid:8006/api2/json": nil, "other.invalid": model.ErrRefused,
	} {
		if err := checkEndpoint(flag, provider); !errors.Is(err, want) {
			t.Errorf("--endpoint %s gave %v", flag, err)
		}
	}
}
