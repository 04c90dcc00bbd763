package edit

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestARevisedDocumentIsTheParsedOne(t *testing.T) {
	source := awkwardFiles["a.tfvars"] + "\nblock \"label\" {\n  a = f([1])\n}\n"
	insertions := []string{"", "1", "\n", "x = var.y\n", ", ", "}", "]", "[", "{", "\"", "#", "/*", "for a in b : ", "] # ", "}\nb = {"}
	old, err := Parse("a.tfvars", HCL, []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	rounds := 1000
	if testing.Short() {
		rounds = 200
	}
	for range rounds {
		at := random.IntN(len(source) - 3)
		changed := []byte(source[:at] + insertions[random.IntN(len(insertions))] + source[at+random.IntN(3):])
		got, gotErr := old.Revised(changed)
		if want, err := Parse("a.tfvars", HCL, changed); (err == nil) != (gotErr == nil) || !reflect.DeepEqual(got, want) {
			t.Fatalf("%v, %v: the documents differ for\n%s", gotErr, err, changed)
		}
	}
}

func TestRemovingManyIsRemovingOneByOne(t *testing.T) {
	for _, layout := range []struct{ file, open, entry, between, end string }{
		{"a.tfvars", "v = {\n", "  k%d = { n = 1 } # own", "\n", "\n}\n"},
		{"a.tfvars", "v = {\n", "  k%d = {\n    n = 1\n  }", "\n\n", "\n}\n"},
		{"a.tfvars", "v = [\r\n", "  # about\r\n  { n = %d }", ",\r\n", "\r\n]"},
		{"a.tfvars", "v = [", "%d", ", ", "]\n"},
		{"a.tfvars", "v = [ ", "%d", " /* c */ , ", " ]\n"},
		{"a.json", "{\"v\": {\n", "  \"k%d\": {}", ",\n", "\n}}\n"},
		{"a.yaml", "v:\n", "- n: %d\n  m: 1", "\n", "\nw: 1\n"},
		{"a.yaml", "v:\n", "  k%d:\n    text: |\n      x", "\n\n", "\n"},
		{"a.yaml", "v:\n  first: &a {n: 1}\n", "  k%d: *a", "\n", "\n"},
	} {
		entries := make([]string, 12)
		for i := range entries {
			entries[i] = fmt.Sprintf(layout.entry, i)
		}
		d, err := Parse(layout.file, SyntaxOf(layout.file), []byte(layout.open+strings.Join(entries, layout.between)+layout.end))
		if err != nil {
			t.Fatal(err)
		}
		random := rand.New(rand.NewPCG(3, 4))
		for round := range 20 {
			items := slices.DeleteFunc(slices.Clone(d.Root.Items[0].Value.Items), func(*Item) bool { return random.IntN(20) < round })
			got, err := d.Without(items)
			if want := removeOneByOne(t, d, items); err != nil || string(got.Source) != want {
				t.Fatalf("%v: got\n%s\nwant\n%s", err, got.Source, want)
			}
		}
	}
}

func removeOneByOne(t *testing.T, d *Document, items []*Item) string {
	t.Helper()
	for _, item := range slices.Backward(items) {
		splices, err := item.Value.In(d).Owner.Remove()
		if err == nil {
			d, err = d.With(splices)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return string(d.Source)
}
