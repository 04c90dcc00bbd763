package config

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func spellTree(n *Node) string {
	text := fmt.Sprintln(n.Location, n.Kind, n.Range, n.Key, n.KeyRange, n.Labels, n.text(), n.keyExpr != nil, n.Path())
	if n.expr != nil {
		text += fmt.Sprintln(readsOf(nil, n.expr).names)
	}
	for _, child := range n.Children {
		text += spellTree(child)
	}
	return text
}

func TestParsingAChangeAloneGivesTheTreeOfTheWholeFile(t *testing.T) {
	const source = "\ufefflocals {\r\n  vms = {\n    é = { mem = 1, tags = [\"a\", var.b] } # one\n    (local.k) = {\n      text = <<-EOT\n" +
		"        x ${[1, 2][0]}\n      EOT\n      disks = [{ size = 1 }, merge(local.d, { size = 2 })]\n    }\n  }\n  after = [1]\n}\n"
	insertions := []string{
		"", "1", "\n", "x = var.y\n", ", ", "}", "]", "[", "{", "\"", "#", "/*",
		"for a in b : ", "] # ", "}\nb = {", "<<EOT\n",
	}
	old, err := parseHCL(&file{name: "a.tf", source: []byte(source)})
	if err != nil {
		t.Fatal(err)
	}
	random, partial := rand.New(rand.NewPCG(1, 2)), 0
	rounds := 3000
	if testing.Short() {
		rounds = 500
	}
	for range rounds {
		at := random.IntN(len(source) - 3)
		changed := &file{name: "a.tf", source: []byte(source[:at] + insertions[random.IntN(len(insertions))] + source[at+random.IntN(3):])}
		if got := reparseHCL(old, changed); got != nil {
			if want, err := parseHCL(changed); err != nil || spellTree(got) != spellTree(want) {
				t.Fatalf("%v: %s\ngives\n%s", err, changed.source, spellTree(got))
			}
			partial++
		}
	}
	equal(t, "many are parsed alone", partial > rounds/10, true)
}

func TestATypeKeepsItsHelpWhenAnEditMovesIt(t *testing.T) {
	source := "variable \"vms\" {\ndefault = { a = { mem = 1 } }\ntype = map(object({\nmem = number # MiB\n}))\n}\n" +
		vm("x", "for_each = var.vms\n"+usesEach)
	edited, err := tree{"main.tf": source}.load(t).With(map[string][]byte{"main.tf": []byte(strings.Replace(source, "= 1", "= 16384\n", 1))})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "help", mustEntry(t, edited, "a").Fields[0].Help, "MiB")
}
