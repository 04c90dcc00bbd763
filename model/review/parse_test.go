package review

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func documentOf(t testing.TB, scenario, file string) []byte {
	t.Helper()
	document, err := os.ReadFile(filepath.Join(recordings, scenario, file))
	if err != nil {
		t.Fatal(err)
	}
	return document
}

func parse(t testing.TB, document string) *Plan {
	t.Helper()
	plan, err := Parse(strings.NewReader(document))
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func asJSON(t testing.TB, review *Review) string {
	t.Helper()
	encoded, err := json.MarshalIndent(review, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func TestEverySavedFormGivesTheSameReview(t *testing.T) {
	clean := documentOf(t, "ssh-key-change", "plan.json")
	var pretty bytes.Buffer
	if err := json.Indent(&pretty, clean, "", "\t"); err != nil {
		t.Fatal(err)
	}
	windows := strings.ReplaceAll(pretty.String(), "\n", "\r\n") + "\r\n"
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(windows)
	want := asJSON(t, Of(parse(t, string(clean)), Context{}))
	for name, document := range map[string]string{
		"pretty": pretty.String(), "BOM": "\ufeff" + windows, "UTF-16LE": little, "UTF-16BE": big, "blank lines": "\n\n" + string(clean) + "\n\n",
	} {
		if diff := cmp.Diff(want, asJSON(t, Of(parse(t, document), Context{}))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestTheMistakeIsNamed(t *testing.T) {
	plan := string(documentOf(t, "vm-cores", "plan.json"))
	for document, want := range map[string]string{
		"":                   "empty",
		"PK\x03\x04\x14\x00": "binary saved plan",
		"{\x00\"\x00f\x00":   "no byte order mark",
		`{"version":4,"serial":1,"lineage":"x","resources":[]}`: "a state",
		`{"format_version":"1.0","values":{}}`:                  "a state",
		`{"format_version":"1.0"}`:                              "without a plan file",
		`{"encrypted_data":"x","meta":{}}`:                      "encrypted",
		`{"format_version":"2.0","resource_changes":[]}`:        "format version",
		`{"format_version":"1.2","resource_changes":{}}`:        "not a list",
		`{"format_version":"1.2","resource_changes":[{}]}`:      "no address",
		`{"format_version":"1.2","errored":"hunter22"}`:         "a JSON string where",
		`{"name":"package"}`:                                    "not a plan",
		`[1]`:                                                   "not a JSON plan",
		`{"a":nope}`:                                            "not valid",
		`{"a":` + strings.Repeat("[", 20_000):                   "not valid",
		string(documentOf(t, "vm-cores", "apply.jsonl")):        "event stream",
		string(documentOf(t, "vm-cores", "plan.txt")):           "text of a plan",
		"[command]/bin/terraform-bin show -json\n" + plan:       "other text before",
		plan[:len(plan)/2]:                                      "truncated",
		plan + plan:                                             "one plan at a time",
	} {
		_, err := Parse(strings.NewReader(document))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter22") {
			t.Errorf("%.40q: got %v, want %q", document, err, want)
		}
	}
}

type spaces struct{}

func (spaces) Read(buffer []byte) (int, error) {
	return copy(buffer, bytes.Repeat([]byte(" "), len(buffer))), nil
}

func TestAStreamOverTheLimitIsRefused(t *testing.T) {
	const limit = 1 << 16
	if _, err := parseUpTo(spaces{}, limit); !errors.Is(err, ErrTooLarge) {
		t.Errorf("an endless stream gave %v", err)
	}
	plan := `{"format_version":"1.2","errored":false}`
	if _, err := parseUpTo(io.LimitReader(io.MultiReader(strings.NewReader(plan), spaces{}), limit), limit); err != nil {
		t.Errorf("a plan of exactly the limit gave %v", err)
	}
}

func TestAReviewReadsBackFromItsJSON(t *testing.T) {
	written := asJSON(t, Of(recorded(t, "drift-changed"), Context{}))
	var read Review
	if err := json.Unmarshal([]byte(written), &read); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(written, asJSON(t, &read)); diff != "" {
		t.Error(diff)
	}
	if strings.Contains(written, "null") {
		t.Errorf("an empty list is null:\n%s", written)
	}
}

// spoil replaces some values of a JSON tree by values of any other kind.
func spoil(tree any, random *rand.Rand) any {
	odd := []any{nil, true, -1, 1e30, "", "x", []any{}, []any{nil, "delete"}, map[string]any{}, map[string]any{"0": []any{true}}}
	switch tree := tree.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(tree)) {
			tree[key] = spoil(tree[key], random)
		}
	case []any:
		for i := range tree {
			tree[i] = spoil(tree[i], random)
		}
	}
	if random.IntN(25) == 0 {
		return odd[random.IntN(len(odd))]
	}
	return tree
}

func TestValuesOfAnyShapeAreReviewed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, scenario := range []string{"vm-node", "import-lxc", "count-remove-middle",
		"template-vm-id", "drift-migrated", "vm-disk-second-removed"} {
		for range 10 {
			var tree struct {
				Version string `json:"format_version"`
				Changes []struct {
					Address string         `json:"address"`
					Type    string         `json:"type"`
					Change  map[string]any `json:"change"`
				} `json:"resource_changes"`
			}
			if err := json.Unmarshal(documentOf(t, scenario, "plan.json"), &tree); err != nil {
				t.Fatal(err)
			}
			for _, resource := range tree.Changes {
				for _, part := range []string{"before", "after", "after_unknown", "after_sensitive"} {
					resource.Change[part] = spoil(resource.Change[part], random)
				}
			}
			document, _ := json.Marshal(tree)
			plan := parse(t, string(document))
			plan.SurveyRequest()
			if review := Of(plan, Context{Survey: soundCluster(plan)}); len(review.Changes) != len(tree.Changes) {
				t.Fatalf("%s: %d of %d changes are shown for:\n%s", scenario, len(review.Changes), len(tree.Changes), document)
			}
		}
	}
}
