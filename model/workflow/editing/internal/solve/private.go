package solve

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/input"
)

// privateSources returns the variables and locals that set the attribute and that no other guest reads. A new value goes there.
// Overwriting the reference instead would leave them in the files, unused but looking as if they applied.
func (t *tracer) privateSources() (sources []source) {
	private := *t
	private.origins = slices.DeleteFunc(slices.Clone(t.origins), func(o config.Origin) bool { return o.Field != nil || !t.isPrivate(o) })
	for _, from := range private.outsideSources() {
		from.outside = false
		sources = append(sources, from)
	}
	// Each source adds a few attempts, and some must be left for the guest's own entry.
	const most = 3
	return sources[:min(len(sources), most)]
}

// privateSourcesOf returns the private sources from which a field gets its value unchanged.
func privateSourcesOf(d *draft.Draft, guest model.Guest, entry config.Entry, value edit.Value, attributes []string) (sources []source) {
	for _, attribute := range attributes {
		trace := tracerFor(d, guest, entry, attributeTarget{path: attribute, value: value})
		sources = append(sources, trace.privateSources()...)
	}
	return slices.DeleteFunc(sources, func(from source) bool { return !fieldtree.SameValue(from.Current, value) })
}

// HasPrivateSource reports whether a field gets its value unchanged from a variable or local that no other guest reads.
func HasPrivateSource(d *draft.Draft, guest model.Guest, entry config.Entry, value edit.Value, attributes []string) bool {
	return len(privateSourcesOf(d, guest, entry, value, attributes)) > 0
}

func (t *tracer) isPrivate(origin config.Origin) bool {
	steps := strings.Split(origin.Name(), ".")
	if origin.Variable != "" {
		steps = slices.Insert(steps, 0, "var")
	}
	inRoot := origin.Variable != "" || steps[0] == "local" && path.Dir(origin.File) == "."
	if !inRoot || len(steps) < 2 || !t.isOwnMember(steps[2:]) {
		return false
	}
	whole := steps[0] + "." + steps[1]
	readers := readersIn(t.Draft)[whole]
	if len(steps) > 2 {
		readers = slices.Concat(readers, readersIn(t.Draft)[whole+"."+steps[2]])
	}
	return !slices.ContainsFunc(readers, func(at reader) bool {
		holds := func(node *config.Node) bool {
			return node.File == at.file && node.Range.Start <= at.offset && at.offset < node.Range.End
		}
		onTheWay := slices.ContainsFunc(t.origins, func(o config.Origin) bool { return o.Kind == config.Expression && holds(o.Node) })
		return !holds(t.entry.Node) && !onTheWay && affectsOtherGuests(t.Draft, at)
	})
}

// isOwnMember is true for var.vm.memory and var.ips.web, and false for a table row such as
// local.sizes.large, which is meant for many guests.
func (t *tracer) isOwnMember(keys []string) bool {
	if len(keys) == 0 || slices.ContainsFunc(keys, func(key string) bool { return key == t.guest.Key || key == t.guest.Name }) {
		return true
	}
	namesFact := func(fact model.Fact) bool { return input.FactNames[fact].MatchString(keys[0]) }
	return len(keys) == 1 && slices.ContainsFunc(input.SettableFacts, namesFact)
}

// reader is a place in the root's own files that refers to a variable or a local.
type reader struct {
	file   string
	offset int
}

var referenceText = regexp.MustCompile(`\b((?:var|local)\.[\w-]+)(?:\.([\w-]+)|\[\\?"([^"\\]*)\\?"\])?`)

// readersIn searches the text, so that it also finds guests that are switched off or in a module that is not installed.
// Its keys look like var.memory and var.memory.web.
func readersIn(d *draft.Draft) map[string][]reader {
	type key struct{}
	return config.Remember(d.Root, key{}, func() map[string][]reader { return findReaders(d.Root) })
}

func findReaders(root *config.Root) map[string][]reader {
	readers := map[string][]reader{}
	for _, file := range root.Files() {
		if syntax := edit.SyntaxOf(file); path.Dir(file) != "." || syntax != edit.HCL && syntax != edit.TemplateJSON {
			continue
		}
		source := root.Source(file)
		for _, match := range referenceText.FindAllSubmatchIndex(source, -1) {
			key := strings.TrimSuffix(string(referenceText.Expand(nil, []byte("$1.$2$3"), source, match)), ".")
			readers[key] = append(readers[key], reader{file, match[0]})
		}
	}
	return readers
}

// affectsOtherGuests is false for comments, outputs, validations, and resources that are not guests.
// A DNS record, for example, should follow.
func affectsOtherGuests(d *draft.Draft, at reader) bool {
	document, err := d.Document(at.file)
	if err != nil {
		return true
	}
	node := document.At(at.offset)
	if node.Kind != edit.Expression {
		return false
	}
	for node.Owner.Parent.Owner != nil {
		node = node.Owner.Parent
	}
	block := node.Owner
	isGuest := block.Key == "resource" && (len(block.Labels) == 0 || model.IsGuestType(block.Labels[0]))
	return isGuest || slices.Contains([]string{"module", "locals", "provider"}, block.Key)
}
