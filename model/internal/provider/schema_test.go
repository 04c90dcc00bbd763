package provider

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
)

// The list contains each attribute of bpg/proxmox 0.111.1, as `terraform providers schema -json` prints them.
func TestEveryAttributeOfTheProviderHasARule(t *testing.T) {
	document, err := os.ReadFile("testdata/attributes.json")
	if err != nil {
		t.Fatal(err)
	}
	var byType map[string]string
	if err := json.Unmarshal(document, &byType); err != nil || len(byType) == 0 {
		t.Fatalf("no attributes: %v", err)
	}
	for resourceType, patterns := range byType {
		rules := For(resourceType).At("")
		for pattern := range strings.FieldsSeq(patterns) {
			if rules.Effect(pattern) == NotKnown && rules.Effects[pattern] == "" && !slices.Contains(rules.Readings, pattern) {
				t.Errorf("%s has no rule for %s", resourceType, pattern)
			}
		}
		for _, keyed := range []map[string]string{rules.Defaults, rules.Labels} {
			for pattern := range keyed {
				if !strings.Contains(" "+patterns+" ", " "+pattern+" ") && !strings.Contains(" "+patterns, " "+pattern+".") {
					t.Errorf("%s has no attribute %s", resourceType, pattern)
				}
			}
		}
	}
}
