package edit

import (
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func parse(t testing.TB, file, source string) *Document {
	t.Helper()
	d, err := Parse(file, SyntaxOf(file), []byte(source))
	if err != nil {
		t.Fatalf("%v\n%s", err, source)
	}
	return d
}

func find(d *Document, path string) *Node {
	node := d.Root
	for key := range strings.FieldsSeq(path) {
		if index, err := strconv.Atoi(key); err == nil {
			node = node.Items[index].Value
		} else {
			node = node.Field(key).Value
		}
	}
	return node
}

type operation func(*Node) ([]Splice, error)

func replace(v Value) operation { return func(n *Node) ([]Splice, error) { return n.Replace(v) } }
func detach(v Value) operation  { return func(n *Node) ([]Splice, error) { return n.Detach(v) } }
func add(key string, v Value) operation {
	return func(n *Node) ([]Splice, error) { return n.Add(key, v) }
}
func remove(n *Node) ([]Splice, error) { return n.Owner.Remove() }
func rename(key string) operation {
	return func(n *Node) ([]Splice, error) { return n.Owner.Rename(key), nil }
}
func copyAs(key string) operation {
	return func(n *Node) ([]Splice, error) { return n.Owner.CopyAfter(n.Owner.Parent.lastItem(true), key) }
}
func appendMoved(n *Node) ([]Splice, error) {
	return n.doc.AppendBlock("moved", nil, Member{"from", Code("a.b")}, Member{"to", Code("a.c")}), nil
}

func TestSplicesFollowTheStyleAroundThem(t *testing.T) {
	one, pair := Number(1), ObjectOf(Member{"a", Number(1)}, Member{"long", String("x")})
	tags := func(texts ...string) Value { return Strings(texts) }
	for _, c := range []struct {
		name, file, source, path string
		do                       operation
		want                     string
	}{
		{"value", "a.tf", "\ufeffa = { é = 2 * 4 } # c", "a é", replace(one), "\ufeffa = { é = 1 } # c"},
		{"text stays text", "a.tf", "a = 1\n", "a", replace(String("${x} %{y} $${z} \"\n")), `a = "$${x} %%{y} \u0024\u0024{z} \"\n"` + "\n"},
		{"heredoc kept", "a.tf", "a = <<-T\n    x\n  T\n", "a", replace(String("p\n  ${q}\n")), "a = <<-T\n    p\n      $${q}\n  T\n"},
		{"heredoc that cannot hold the text", "a.tf", "a = <<T\nx\nT\nb = 1\n", "a", replace(String("T\n")), "a = \"T\\n\"\nb = 1\n"},
		{"list keeps comments", "a.tf", "a = [\n  \"x\", # why\n  \"y\",\n]\n", "a", replace(tags("x", "z", "w")),
			"a = [\n  \"x\", # why\n  \"z\",\n  \"w\",\n]\n"},
		{"list loses its head", "a.tf", "a = [\n  \"x\", # x\n  \"y\", # y\n]\n", "a", replace(tags("y")), "a = [\n  \"y\", # y\n]\n"},
		{"inline field", "a.tf", "a = { b = 2 }\n", "a", add("c", one), "a = { b = 2, c = 1 }\n"},
		{"aligned field", "a.tf", "a = {\n\tlonger = 2\n\tb      = 2 # c\n}\n", "a", add("cc", one),
			"a = {\n\tlonger = 2\n\tb      = 2 # c\n\tcc     = 1\n}\n"},
		{"unaligned field", "a.tf", "a = {\n  b = 2\n  longer = 2\n}\n", "a", add("c", one), "a = {\n  b = 2\n  longer = 2\n  c = 1\n}\n"},
		{"colons, quotes and commas", "a.tf", "a = {\n  \"b\" : 2,\n}\n", "a", add("c", one), "a = {\n  \"b\" : 2,\n  \"c\" : 1,\n}\n"},
		{"keys that need quotes", "a.tf", "a = {}\n", "a", add("007", one), "a = { \"007\" = 1 }\n"},
		{"first entry", "a.tf", "a = {}\n", "a", add("for", pair), "a = {\n  \"for\" = {\n    a    = 1\n    long = \"x\"\n  }\n}\n"},
		{"after a heredoc", "a.tf", "a = { b = <<T\nx\nT\n}\n", "a", add("c", one), "a = { b = <<T\nx\nT\n  c = 1\n}\n"},
		{"one-line block opens", "a.tf", "r {\n  cpu { cores = 4 }\n}\n", "r cpu", add("type", one),
			"r {\n  cpu {\n    cores = 4\n    type = 1\n  }\n}\n"},
		{"argument before blocks", "a.tf", "r {\n  a = 2\n\n  b {}\n}\n", "r", add("c", one), "r {\n  a = 2\n  c = 1\n\n  b {}\n}\n"},
		{"nested block", "a.tf", "r {\n  a = 2\n}\n", "r", add("cpu", BlockOf(Member{"cores", one})),
			"r {\n  a = 2\n\n  cpu {\n    cores = 1\n  }\n}\n"},
		{"top block", "a.tf", "a = 1\n", "", appendMoved, "a = 1\n\nmoved {\n  from = a.b\n  to   = a.c\n}\n"},
		{"top block goes", "a.tf", "a = 1\n\nmoved {\n}", "moved", remove, "a = 1"},
		{"copy", "a.tf", "a = {\n  \"b\"   = { c = 1 } # b\n  \"ddd\" = {},\n}\n", "a b", copyAs("ee"),
			"a = {\n  \"b\"   = { c = 1 } # b\n  \"ddd\" = {},\n  \"ee\"  = { c = 1 },\n}\n"},
		{"copy drops comments", "a.tf", "m \"a\" {\n  # x\n  b = \"#\" // y\n}\n", "m", copyAs("n"),
			"m \"a\" {\n  # x\n  b = \"#\" // y\n}\n\nm \"n\" {\n  b = \"#\"\n}\n"},
		{"copy in a list", "a.tf", "a = [\n  { b = 1 } # c\n]\n", "a 0", copyAs(""), "a = [\n  { b = 1 }, # c\n  { b = 1 }\n]\n"},
		{"rename", "a.tf", "a = {\n  b    = 1\n  cccc = 2\n}\n", "a b", rename("1x"), "a = {\n  \"1x\" = 1\n  cccc = 2\n}\n"},
		{"remove keeps other comments", "a.tf", "a = {\n  # h\n  b = 1 # b\n  c = 2\n}\n", "a b", remove, "a = {\n  # h\n  c = 2\n}\n"},
		{"remove between braces", "a.tf", "a = [{\n  b = 1\n}, {\n  c = 2\n}]\n", "a 1", remove, "a = [{\n  b = 1\n}]\n"},
		{"remove the only field", "a.tf", "a = { b = 1 }\n", "a b", remove, "a = {}\n"},

		{"json field", "a.json", "{\n    \"a\": 2\n}", "", add("b", String("<${é}>")), "{\n    \"a\": 2,\n    \"b\": \"<${é}>\"\n}"},
		{"compact json", "a.json", `{"a":2,"b":3}`, "", add("c", one), `{"a":2,"b":3,"c":1}`},
		{"json last field goes", "a.json", "{\n \"a\": 2,\n \"b\": 3\n}", "b", remove, "{\n \"a\": 2\n}"},
		{"json template", "a.tf.json", `{"a": 1}`, "a", replace(String("${x}")), `{"a": "$${x}"}`},

		{"yaml value", "a.yaml", "é: 'x'  # c\n", "é", replace(String("it's")), "é: 'it''s'  # c\n"},
		{"yaml text stays text", "a.yaml", "a: [x]\n", "a", replace(tags("10.0.0.1/24", "no", "1.10", "a: b")),
			"a: [10.0.0.1/24, \"no\", \"1.10\", \"a: b\"]\n"},
		{"yaml empty value", "a.yaml", "a: # c\nb: 2\n", "a", replace(one), "a: 1 # c\nb: 2\n"},
		{"yaml block text", "a.yaml", "a: |\n  x\n  # y\nb: 2\n", "a", replace(String("p\nq\n")), "a: |\n  p\n  q\nb: 2\n"},
		{"yaml field", "a.yaml", "a:\n  b:\n  - x\n\nc: 2\n", "a", add("d", pair), "a:\n  b:\n  - x\n  d:\n    a: 1\n    long: x\n\nc: 2\n"},
		{"yaml text keeps its blank lines", "a.yaml", "a: |+\n  x\n\n", "", add("b", one), "a: |+\n  x\n\nb: 1\n"},
		{"yaml text ends the file", "a.yaml", "a: |\n  x", "", add("b", one), "a: |-\n  x\nb: 1"},
		{"yaml element", "a.yaml", "a:\n- b: 2\n", "a", add("", pair), "a:\n- b: 2\n- a: 1\n  long: x\n"},
		{"yaml first entry", "a.yaml", "a: {} # c\n", "a", add("b", pair), "a: # c\n  b:\n    a: 1\n    long: x\n"},
		{"yaml last entry goes", "a.yaml", "a: # c\n  b: 1\nd: 2\n", "a b", remove, "a: {} # c\nd: 2\n"},
		{"yaml field after a dash goes", "a.yaml", "- a: 1\n  b: 2\n", "0 a", remove, "- b: 2\n"},
		{"yaml copy", "a.yaml", "a:\n  b: &x 1 # c\n  d: \"#\"\n", "a", copyAs("e"), "a:\n  b: &x 1 # c\n  d: \"#\"\ne:\n  b: 1\n  d: \"#\"\n"},
		{"yaml anchor shared", "a.yaml", "a: &x 2\nb: *x\n", "a", replace(one), "a: &x 1\nb: *x\n"},
		{"yaml anchor detached", "a.yaml", "a: &x 2\nb: *x\nc: *x\n", "a", detach(one), "a: 1\nb: &x 2\nc: *x\n"},
		{"yaml anchor outlives its entry", "a.yaml", "a: &x\n  m: 2\nb:\n  <<: *x\n", "a", remove, "b:\n  <<: &x {m: 2}\n"},
	} {
		for _, lineBreak := range []string{"\n", "\r\n"} {
			if lineBreak != "\n" && (c.name == "heredoc kept" || !strings.Contains(c.source, "\n")) {
				continue
			}
			t.Run(c.name+strconv.Quote(lineBreak), func(t *testing.T) {
				d := parse(t, c.file, strings.ReplaceAll(c.source, "\n", lineBreak))
				splices, err := c.do(find(d, c.path))
				if err != nil {
					t.Fatal(err)
				}
				after, err := d.With(splices)
				if err != nil {
					t.Fatal(err)
				}
				if diff := cmp.Diff(strings.ReplaceAll(c.want, "\n", lineBreak), string(after.Source)); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func TestAtFindsTheValueOfAnOffset(t *testing.T) {
	source := "a:\n  é: &x 1\n  list:\n  - k: v\n"
	d := parse(t, "a.yaml", source)
	for needle, want := range map[string]string{"&x": "1", "1": "1", "v\n": "v", "k: v": "k: v", "- k": "- k: v"} {
		if got := d.At(strings.Index(source, needle)).Text(); got != want {
			t.Errorf("at %q: got %q, want %q", needle, got, want)
		}
	}
}
