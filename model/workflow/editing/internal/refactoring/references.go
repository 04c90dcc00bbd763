package refactoring

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/tfaddr"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/lookup"
	"pvefleet/model/workflow/editing/internal/wording"
)

// mention is a reference in the configuration.
type mention struct {
	model.Location
	span edit.Span
	// target is the referenced address, and block is the type of the block that contains the reference.
	target, block string
	// guarded is set inside try, can or a condition, where the target need not exist.
	guarded, inJSON bool
}

// refactoringBlocks may refer to addresses that do not exist.
var refactoringBlocks = []string{"moved", "removed", "import"}

// mentions finds the references to some addresses, or to parts of them, in the module in dir.
func mentions(d *draft.Draft, dir string, targets []string) (found []mention) {
	byPath := map[string]string{}
	for _, target := range targets {
		if traversal, diagnostics := hclsyntax.ParseTraversalAbs([]byte(target), "", hcl.InitialPos); !diagnostics.HasErrors() {
			byPath[pathKey(traversal)] = target
		}
	}
	for _, file := range d.Root.Files() {
		switch extension := path.Ext(file); {
		case path.Dir(file) != dir || len(targets) == 0:
		case edit.SyntaxOf(file) == edit.TemplateJSON:
			found = append(found, mentionsInJSON(d, file, targets)...)
		case extension == ".tf" || extension == ".tofu":
			parsed, _ := hclsyntax.ParseConfig(d.Root.Source(file), file, hcl.InitialPos)
			for _, block := range parsed.Body.(*hclsyntax.Body).Blocks {
				found = append(found, mentionsInBlock(block, byPath)...)
			}
		}
	}
	return slices.DeleteFunc(found, func(m mention) bool { return slices.Contains(refactoringBlocks, m.block) })
}

// pathKey is the same for vms.web and vms["web"].
func pathKey(traversal hcl.Traversal) string {
	return strings.Join(config.PathOf(traversal), "\x00")
}

func mentionsInBlock(block *hclsyntax.Block, byPath map[string]string) (found []mention) {
	var guards []hcl.Range
	_ = hclsyntax.VisitAll(block, func(node hclsyntax.Node) hcl.Diagnostics {
		switch node := node.(type) {
		case *hclsyntax.ConditionalExpr:
			guards = append(guards, node.Range())
		case *hclsyntax.FunctionCallExpr:
			if node.Name == "try" || node.Name == "can" {
				guards = append(guards, node.Range())
			}
		case *hclsyntax.ScopeTraversalExpr:
			for steps := 2; steps <= len(node.Traversal); steps++ {
				if target := byPath[pathKey(node.Traversal[:steps])]; target != "" {
					at := node.Traversal[:steps].SourceRange()
					found = append(found, mention{
						Location: model.Location{File: at.Filename, Line: at.Start.Line}, span: edit.Span{Start: at.Start.Byte, End: at.End.Byte},
						target: target, block: block.Type, guarded: slices.ContainsFunc(guards, at.Overlaps),
					})
					break
				}
			}
		}
		return nil
	})
	return found
}

var guardInJSON = regexp.MustCompile(`\b(try|can)\(|\?`)

// mentionsInJSON searches the text, because JSON keeps its expressions inside strings.
func mentionsInJSON(d *draft.Draft, file string, targets []string) (found []mention) {
	document, err := d.Document(file)
	if err != nil {
		return nil
	}
	for _, target := range targets {
		pattern := regexp.MustCompile(`[^\w.-](` + regexp.QuoteMeta(inJSONString(target)) + `)[^\w-]`)
		for _, block := range document.Root.Items {
			block.Value.Walk(func(node *edit.Node) {
				if len(node.Items) > 0 {
					return
				}
				if parent := node.Owner.Parent.Owner; !strings.Contains(node.Text(), "${") && parent != nil && parent.Key != "depends_on" {
					return
				}
				for _, match := range pattern.FindAllStringSubmatchIndex(node.Text(), -1) {
					found = append(found, mention{
						Location: model.Location{File: file, Line: node.Line()}, span: edit.Span{Start: node.Start + match[2], End: node.Start + match[3]},
						target: target, block: block.Key, guarded: guardInJSON.MatchString(node.Text()), inJSON: true,
					})
				}
			})
		}
	}
	return found
}

var inJSONString = strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace

// Redirections returns the splices that point each reference to an old address, such as an output or depends_on, at the new one.
// They are in the module in dir.
func Redirections(d *draft.Draft, dir string, moves map[string]string) (splices []edit.Splice) {
	for _, m := range mentions(d, dir, slices.Collect(maps.Keys(moves))) {
		to := moves[m.target]
		if m.inJSON {
			to = inJSONString(to)
		}
		splices = append(splices, edit.Splice{File: m.File, Span: m.span, Text: to})
	}
	return splices
}

// BlockReference returns the reference to a resource or module block from its own module, with label as its last label.
func BlockReference(block *config.Node, label string) string {
	if block.Key == "module" {
		return "module." + label
	}
	return block.Labels[0] + "." + label
}

// ReferenceTo returns the reference to a member of a root variable or local, with key as its last key. It returns "" for any other node.
func ReferenceTo(d *draft.Draft, member *config.Node, key string) string {
	keys, start := member.Path(), "var."
	switch {
	case slices.Contains(d.Root.VarFiles(), member.File):
	case path.Dir(member.File) != "." || member.Syntax == config.YAML:
		return ""
	case len(keys) > 2 && keys[0] == "locals":
		keys, start = keys[1:], "local."
	case len(keys) > 3 && keys[0] == "variable":
		keys = slices.Delete(keys, 2, 3)[1:]
	default:
		return ""
	}
	keys[len(keys)-1] = key
	reference := start + keys[0]
	for _, key := range keys[1:] {
		reference += tfaddr.Suffix(key)
	}
	return reference
}

// NoteReferences adds a blocker for each remaining reference to a deleted entry or its instances.
// Terraform would reject the configuration.
func NoteReferences(d, before *draft.Draft, deleted []*config.Node) {
	var broken []mention
	var members []string
	for _, node := range deleted {
		switch {
		case node.Kind == config.Block:
			broken = append(broken, mentions(d, path.Dir(node.File), []string{BlockReference(node, lookup.KeyOf(node))})...)
		case node.Parent != nil && node.Parent.Kind == config.Object:
			members = append(members, ReferenceTo(before, node, node.Key))
		}
	}
	for _, address := range OnlyIn(before.Root, d.Root) {
		if outermost := tfaddr.Steps(address)[0]; strings.HasSuffix(outermost, "]") && !declaresUnder(d, outermost) {
			members = append(members, outermost)
		}
	}
	// Outputs are not evaluated. The root itself reports a broken reference anywhere else.
	broken = append(broken, slices.DeleteFunc(mentions(d, ".", members), func(m mention) bool { return m.guarded || m.block != "output" })...)
	places := map[string][]string{}
	for _, m := range broken {
		if !d.Base.Force {
			m.Line = draft.LineBefore(d.Files[m.File], m.Line)
		}
		places[m.target] = append(places[m.target], m.String())
	}
	for _, target := range slices.Sorted(maps.Keys(places)) {
		d.AddNotes(model.Finding{
			Code: "still-referenced", Severity: model.Blocker,
			Message: fmt.Sprintf("%s is still referenced at %s, so Terraform would reject the configuration",
				target, wording.List(slices.Compact(places[target]))),
			Fix: "Remove those references first.",
		})
	}
}
