package edit

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

var awkwardFiles = map[string]string{
	"a.tfvars": "\ufeff# Größe\nvms = {\n\t\"a\" = { n = 1,  t = [\"x\", \"y\"] }, # one\n\n\tb = {\n\t\tnote = <<-T\n\t\t  $${x} }\n" +
		"\t\tT\n\t\tl: [\n\t\t\t1 /* c */\n\t\t\t, 2\n\t\t]\n\t\te = {\n\t\t\t# none\n\t\t}\n\t}\n}\nl = [{\n  a = -1\n  }, {\n  b = [<<X\nq\n" +
		"X\n  ]\n}]",
	"a.json": "{\n  \"a\": {\"é\": [1, {\"b\":null}], \"e\": {}},\n\n  \"l\": [\n\t\"${x}\"\n\t, true\n  ]\n}",
	"a.yaml": "\ufeff---\n# é\na:\n  b: |\n    x\n    # y\n\n  c:\n  - p q\n    r\n  - k: 'v' # c\n    # d\n    m:\n  - - 1\n" +
		"    - [a, \"b\", {c: d},\n      e]\n  f: {}\n\nz: >\n  folded\n  text\ny1: !!str 3",
}

var awkwardTexts = []string{
	"", "x", "for", "007", "a.b", "no", "1e3", "~", "${var.x}", "%{ if }", "$${x}", "$$${x}%%{", "a\"b\\", "line\nbreak\n", " lead",
	"\t\r\x00\x7f",
	"é冬⛷", "e\u0301", "\u2028\u0085\ufeff", "# c", "- a: b", "*x", "T\n", "it's", "2024-01-01", "<<", "😀",
}

func randomValue(random *rand.Rand, texts []string, depth int) Value {
	switch kind := random.IntN(5 + 2*min(depth, 1)); kind {
	case 0:
		return Number(float64(random.IntN(4000)-100) / 4)
	case 1:
		return []Value{{}, Bool(true)}[random.IntN(2)]
	case 5, 6:
		value := Value{Type: []Type{ListType, ObjectType}[kind-5]}
		for i := range random.IntN(4) {
			member := Member{Value: randomValue(random, texts, depth-1)}
			if value.Type == ObjectType {
				member.Key = String(texts[random.IntN(len(texts))] + strings.Repeat("_", i) + "k"[:min(i, 1)]).Text
			}
			value.Members = append(value.Members, member)
		}
		return value
	}
	return String(texts[random.IntN(len(texts))])
}

// valueWith returns the file's value, with change made to the value of one node.
func valueWith(node *Node, change func(*Value)) Value {
	var path []int
	for n := node; n.Owner != nil; n = n.Owner.Parent {
		path = append(path, n.Owner.index)
	}
	root := node.doc.Root.Value()
	at := &root
	for _, index := range slices.Backward(path) {
		at = &at.Members[index].Value
	}
	change(at)
	return root
}

// editableNodes leaves out what Value cannot follow: the insides of expressions, and of repeated keys.
func editableNodes(n *Node) []*Node {
	nodes := []*Node{n}
	for _, item := range n.Items {
		if n.Kind == Expression || len(n.Fields(item.Key)) > 1 {
			return nil
		}
		nodes = append(nodes, editableNodes(item.Value)...)
	}
	return nodes
}

// randomEdit makes one edit, and returns the value that the file must then have.
func randomEdit(random *rand.Rand, node *Node, texts []string) (splices []Splice, want Value, err error) {
	value := randomValue(random, texts, 2)
	key := String(texts[random.IntN(len(texts))]).Text
	holder := node
	if node.Owner != nil {
		holder = node.Owner.Parent
	}
	if holder.Kind == Body || node.Kind == Body {
		key = "k" + strings.Repeat("x", random.IntN(9))
	}
	keyIn := func(n *Node) string { return map[bool]string{true: key}[n.hasFields()] }
	plain := node.Owner != nil && node.Kind != Body
	switch choice := random.IntN(5); {
	case choice == 0 && plain:
		splices, err = node.Replace(value)
		return splices, valueWith(node, func(v *Value) { *v = value }), err
	case choice == 1 && node.Owner != nil:
		splices, err = node.Owner.Remove()
		return splices, valueWith(holder, func(v *Value) { v.Members = slices.Delete(v.Members, node.Owner.index, node.Owner.index+1) }), err
	case choice == 2 && plain && holder.Field(key) == nil:
		return node.Owner.Rename(key), valueWith(holder, func(v *Value) { v.Members[node.Owner.index].Key = keyIn(holder) }), nil
	case choice == 3 && plain && holder.Field(key) == nil:
		splices, err = node.Owner.CopyAfter(holder.Items[len(holder.Items)-1], key)
		return splices, valueWith(holder, func(v *Value) { v.Members = append(v.Members, Member{keyIn(holder), node.Value()}) }), err
	case choice == 4 && node.Value().IsCollection() && node.Field(key) == nil:
		splices, err = node.Add(key, value)
		return splices, valueWith(node, func(v *Value) { v.Members = append(v.Members, Member{keyIn(node), value}) }), err
	}
	return nil, node.doc.Root.Value(), nil
}

// checkEdits makes a run of edits. Each must parse, mean what was asked, and stay within the collection around it.
func checkEdits(t *testing.T, d *Document, seed uint64, texts []string) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 1))
	for range 12 {
		nodes := editableNodes(d.Root)
		if len(nodes) == 0 {
			return
		}
		node := nodes[random.IntN(len(nodes))]
		splices, want, err := randomEdit(random, node, texts)
		if err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, d.Source)
		}
		after, err := d.With(splices)
		if err != nil || !after.Root.Value().Equal(want) {
			source, _ := Apply(d.Source, splices)
			diff := udiff.Unified("", "", string(d.Source), string(source))
			t.Fatalf("seed %d: %#v at %q gives another value (%v)\n%s", seed, splices, node.Text(), err, diff)
		}
		if node.Owner != nil && !node.Owner.Parent.indented {
			parent := node.Owner.Parent
			if !bytes.HasPrefix(after.Source, d.Source[:parent.Start]) || !bytes.HasSuffix(after.Source, d.Source[parent.End:]) {
				t.Fatalf("seed %d: %#v reaches outside %q", seed, splices, parent.Text())
			}
		}
		if after.textStart() != d.textStart() || d.newline == "\r\n" && after.newline == "\r\n" &&
			bytes.Count(after.Source, []byte("\n")) != bytes.Count(after.Source, []byte("\r\n")) {
			t.Fatalf("seed %d: %#v changes the byte order mark or the line breaks", seed, splices)
		}
		d = after
	}
}

func sampleFiles(t testing.TB) (documents []*Document) {
	t.Helper()
	for _, name := range []string{"a.tfvars", "a.json", "a.yaml"} {
		documents = append(documents, parse(t, name, awkwardFiles[name]), parse(t, name, strings.ReplaceAll(awkwardFiles[name], "\n", "\r\n")))
	}
	for _, name := range []string{
		"tfvars-map/terraform.tfvars", "tfvars-list-nested/machines.auto.tfvars", "tfvars-precedence/cluster.auto.tfvars",
		"tfvars-json/inventory.auto.tfvars.json", "locals-groups/main.tf", "yaml-file/access.yaml",
	} {
		source, err := os.ReadFile(filepath.Join("../../testdata/fleets", name))
		if err != nil {
			t.Fatal(err)
		}
		documents = append(documents, parse(t, name, string(source)))
	}
	return documents
}

func TestAnySequenceOfSplicesMeansWhatWasAsked(t *testing.T) {
	seeds := uint64(20)
	if testing.Short() {
		seeds = 3
	}
	for _, d := range sampleFiles(t) {
		t.Run(d.File, func(t *testing.T) {
			for seed := range seeds {
				checkEdits(t, d, seed, awkwardTexts)
			}
		})
	}
}

// FuzzSplices tries runs of edits, with any text as their keys and values.
func FuzzSplices(f *testing.F) {
	documents := sampleFiles(f)
	for i := range documents {
		f.Add(uint8(i), uint64(i), "text")
	}
	f.Fuzz(func(t *testing.T, file uint8, seed uint64, text string) {
		// YAML allows a key 1,024 characters, escapes included.
		text = text[:min(len(text), 150)]
		checkEdits(t, documents[int(file)%len(documents)], seed, append([]string{text, text + "\n"}, awkwardTexts[:8]...))
	})
}

// FuzzAnyFile checks that no file makes the parser or an operation panic.
func FuzzAnyFile(f *testing.F) {
	for _, d := range sampleFiles(f) {
		f.Add(uint8(d.Syntax), d.Source, uint64(0))
	}
	f.Fuzz(func(t *testing.T, syntax uint8, source []byte, seed uint64) {
		d, err := Parse("file", Syntax(syntax%4), source)
		if err != nil {
			return
		}
		random := rand.New(rand.NewPCG(seed, 2))
		for _, node := range editableNodes(d.Root) {
			if node.Start > node.End || node.End > len(source) {
				t.Fatalf("a node spans %v of %d bytes", node.Span, len(source))
			}
			if splices, _, err := randomEdit(random, node, awkwardTexts); err == nil {
				_, _ = Apply(source, splices)
			}
		}
	})
}
