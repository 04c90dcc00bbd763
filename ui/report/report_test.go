package report

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/review"
	"pvefleet/ui/kit/kittest"
)

func reviewOf(t *testing.T, scenario string) *review.Review {
	t.Helper()
	file, err := os.Open("../../testdata/recordings/" + scenario + "/plan.json")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	plan, err := review.Parse(file)
	if err != nil {
		t.Fatal(err)
	}
	return review.Of(plan, review.Context{})
}

func TestReports(t *testing.T) {
	for _, scenario := range []string{"ssh-key-change", "rename-without-moved",
		"drift-changed", "vm-disk-second-removed", "precondition-duplicate-id"} {
		r := reviewOf(t, scenario)
		kittest.Compare(t, scenario+".txt", Text(r))
		kittest.Compare(t, scenario+".md", Markdown(r))
	}
}

func TestOneCauseIsSaidOnce(t *testing.T) {
	const cause = "SSH keys +a ← keys, terraform.tfvars:3"
	var changes []review.Change
	for name, what := range map[string]impact.Impact{"a": impact.Recreate, "b": impact.Restart, "c": impact.Restart} {
		changes = append(changes, review.Change{Name: name, Guest: true, Impact: what, Causes: []string{cause}})
	}
	if text := Changes(changes); strings.Count(text, cause) != 1 ||
		!strings.Contains(text, "because SSH keys +a, as for ") || !strings.Contains(text, "2 guests") {
		t.Errorf("got:\n%s", text)
	}
}

func TestWhatDecidesComesFirstAndTheRestIsNoCause(t *testing.T) {
	stop := review.Change{Name: "web", Type: model.TypeVM, Guest: true, Impact: impact.Stop}
	for _, path := range []string{"name", "on_boot", "started"} {
		difference := impact.Difference{Path: path, Label: path, Before: "a", After: "b"}
		stop.Differences, stop.Causes = append(stop.Differences, difference), append(stop.Causes, difference.String())
	}
	if text := Changes([]review.Change{stop}); text != "■ STOP      web  started a → b, name a → b, 1 more\n    on_boot a → b\n" {
		t.Errorf("got:\n%s", text)
	}
}

func TestASmallChangeOfALargeDatastoreIsShown(t *testing.T) {
	const used = int64(1200 * model.GiB)
	_, texts := NodeLoads([]review.Load{{Node: "pve1", What: "ceph", Before: used, After: used + int64(10*model.GiB), Total: 4 * used}})
	if texts[0] != "ceph 1.2T + 10G of 4.7T" {
		t.Errorf("got %q", texts)
	}
}

func TestCommandsAreGivenOnceAndKeepTheirLines(t *testing.T) {
	r := &review.Review{}
	for _, name := range []string{"a", "b"} {
		finding := model.Finding{Severity: model.Blocker, Message: "no rights on " + name, Fix: "pveum role add A\n``` \x1b[2J<b>"}
		r.Changes = append(r.Changes, review.Change{Name: name, Guest: true, Impact: impact.Update, Findings: []model.Finding{finding}})
	}
	const block = "    - Fix:\n      ````\n      pveum role add A\n      ``` <b>\n      ````\n"
	if text, markdown := Text(r), Markdown(r); strings.Count(text+markdown, "pveum") != 2 || !strings.Contains(markdown, block) {
		t.Errorf("got:\n%s\n%s", text, markdown)
	}
}

func TestAMoveIsNotNoChanges(t *testing.T) {
	moved := &review.Review{Changes: []review.Change{{Name: "web", Guest: true, Impact: impact.Move, PreviousAddress: "a.b"}}}
	if text := Text(moved); !strings.Contains(text, "Plan: 1 move") || !strings.Contains(text, "moved from a.b") {
		t.Errorf("got:\n%s", text)
	}
}

func TestDeletionsAreNeverFolded(t *testing.T) {
	inSight, _, _ := strings.Cut(Markdown(reviewOf(t, "vendor-data-disable")), "<details>")
	if strings.Count(inSight, `vendor_data["`) != 3 {
		t.Errorf("got:\n%s", inSight)
	}
}

const hostile = "</details><img src=x> [a](https://x.invalid) @team `*_| \x1b[2J\n# heading"

func TestAFindingOfSeveralLinesStaysText(t *testing.T) {
	r := &review.Review{Changes: []review.Change{{
		Name: "web", Guest: true, Impact: impact.Restart, Findings: []model.Finding{{Severity: model.Warning, Message: hostile, Fix: hostile}},
	}}}
	markdown := Markdown(r)
	for _, indent := range []string{"    ", "      "} {
		lines := []string{"", "```", "</details><img src=x> [a](https://x.invalid) @team `*_| ", "# heading", "```\n"}
		if block := strings.Join(lines, "\n"+indent); !strings.Contains(markdown, block) {
			t.Errorf("%q is not in:\n%s", block, markdown)
		}
	}
	if text := Text(r); strings.Contains(text, "\x1b") || strings.Contains(text, "\n#") {
		t.Errorf("got:\n%s", text)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	oneLine := strings.ReplaceAll(hostile, "\n", " ")
	r := &review.Review{Changes: []review.Change{{
		Name: "``" + hostile, Guest: true, Impact: impact.Restart, Causes: []string{"cause " + hostile},
		Differences: []impact.Difference{{Label: "description", Before: "x", After: hostile}},
		Findings:    []model.Finding{{Severity: model.Warning, Message: oneLine, Fix: oneLine}},
	}}}
	markdown := Markdown(r)
	before, rest, _ := strings.Cut(markdown, "``` ")
	_, after, closed := strings.Cut(rest, " ```")
	if !closed {
		t.Fatalf("the name is not in a code span:\n%s", markdown)
	}
	for _, markup := range []string{"</details>", "<img", "[a]", "https://", "@team", "\n#", "\x1b"} {
		if strings.Contains(before+after, markup) {
			t.Errorf("%q got through:\n%s", markup, markdown)
		}
	}
	if text := Text(r); strings.Contains(text, "\x1b") || strings.Contains(text, "\n#") {
		t.Errorf("got:\n%s", text)
	}
}

// The history stores a review as JSON, which has the text of its causes and losses but not their data.
func TestAStoredReviewReadsTheSame(t *testing.T) {
	plans, _ := filepath.Glob("../../testdata/recordings/*/plan.json")
	if len(plans) == 0 {
		t.Fatal("there are no recordings")
	}
	for _, plan := range plans {
		fresh, stored := reviewOf(t, filepath.Base(filepath.Dir(plan))), &review.Review{}
		document, err := json.Marshal(fresh)
		if err = errors.Join(err, json.Unmarshal(document, stored)); err != nil {
			t.Fatal(err)
		}
		// The attribute that a blocker is about comes first, and the JSON does not include it.
		if Text(fresh) != Text(stored) && len(fresh.Blockers()) == 0 {
			t.Errorf("%s gives:\n%s\nand from its JSON:\n%s", plan, Text(fresh), Text(stored))
		}
	}
}

func TestHarmByAnotherResourceNamesItsGuests(t *testing.T) {
	guests := []review.Affected{{Name: "db", VMID: 101}, {Name: "web", VMID: 102}}
	for want, change := range map[string]review.Change{
		"■ STOP      x  stops db, web\n":                  {Impact: impact.Update, Harm: review.Stops, Affects: guests},
		"- DESTROY   x  cuts off db, web\n":               {Impact: impact.Destroy, Harm: review.CutsOff, Affects: guests},
		"- DESTROY   x  may cut off guests that use it\n": {Impact: impact.Destroy, Harm: review.CutsOff},
	} {
		if change.Name = "x"; Changes([]review.Change{change}) != want {
			t.Errorf("got %q, want %q", Changes([]review.Change{change}), want)
		}
	}
}
