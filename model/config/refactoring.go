package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"pvefleet/model/tfaddr"
)

// Move is a moved block. Its addresses are absolute, also when the block is in a module.
type Move struct {
	From, To string
	Node     *Node
}

// Import is an import block, or one instance of one that has for_each. ID is "" when it is unknown.
type Import struct {
	To, ID string
	Node   *Node
}

// Removal is a removed block.
type Removal struct {
	From    string
	Destroy bool
	Node    *Node
}

// Moves lists the moved blocks.
func (r *Root) Moves() []Move { return slices.Clone(r.moves) }

// Imports lists the import blocks.
func (r *Root) Imports() []Import { return slices.Clone(r.imports) }

// Removals lists the removed blocks.
func (r *Root) Removals() []Removal { return slices.Clone(r.removals) }

// Apply returns the address that the move gives an instance, and whether it moves that instance at all.
func (m Move) Apply(address string) (string, bool) {
	rest, matches := strings.CutPrefix(address, m.From)
	// Only a move that names no key on either side moves every instance.
	whole := !strings.HasSuffix(m.From, "]") && !strings.HasSuffix(m.To, "]")
	if matches && (rest == "" || rest[0] == '.' || (rest[0] == '[' && whole)) {
		return m.To + rest, true
	}
	return address, false
}

// MovedTo follows the moved blocks from an address in the state to the one that the next plan gives it.
func (r *Root) MovedTo(address string) string {
	used := make([]bool, len(r.moves))
	for i := 0; i < len(r.moves); i++ {
		if moved, applies := r.moves[i].Apply(address); applies && !used[i] {
			address, used[i], i = moved, true, -1
		}
	}
	return address
}

// Covers reports whether the block applies to an instance. A removed block has no keys, so it applies to every instance.
func (r Removal) Covers(address string) bool {
	return tfaddr.Within(tfaddr.Block(address), tfaddr.Block(r.From))
}

// Releases reports whether the next plan removes the instance at address from the state without destroying it.
func (r *Root) Releases(address string) bool {
	address = r.MovedTo(address)
	releases := func(removal Removal) bool { return !removal.Destroy && removal.Covers(address) }
	return r.instances[address] == nil && slices.ContainsFunc(r.removals, releases)
}

// SplitAddress splits an address into its steps, each with its key.
//
// Deprecated: use tfaddr.Steps.
func SplitAddress(address string) (steps []string) { return tfaddr.Steps(address) }

// WithoutKeys returns the address of the block that an instance comes from.
//
// Deprecated: use tfaddr.Block.
func WithoutKeys(address string) string { return tfaddr.Block(address) }

// formatAddress formats a reference as Terraform prints an address.
func formatAddress(traversal hcl.Traversal) string {
	var address strings.Builder
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			address.WriteString(step.Name)
		case hcl.TraverseAttr:
			address.WriteString("." + step.Name)
		case hcl.TraverseIndex:
			address.WriteString(formatKey(step.Key))
		}
	}
	return address.String()
}

func formatKey(key cty.Value) string {
	switch {
	case key.Type() == cty.String:
		return tfaddr.Suffix(textOf(key))
	case isHuge(key):
		return "[]"
	}
	return "[" + textOf(key) + "]"
}

// address returns the address in an argument. Only in an import block can its keys be computed.
func (s scope) address(expr hclsyntax.Expression, at *Node) string {
	switch expr := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return s.module.prefix + formatAddress(expr.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		return s.address(expr.Source, at) + formatAddress(expr.Traversal)
	case *hclsyntax.IndexExpr:
		if key, err := s.expression(expr.Key, at); err == nil {
			return s.address(expr.Collection, at) + formatKey(key.cty)
		}
	}
	return ""
}

func (r *Root) readRefactoring(m *moduleInstance) {
	s := m.scope()
	for _, b := range m.config.blocks {
		switch from, to := b.Child("from"), b.Child("to"); {
		case b.Key == "moved" && from != nil && to != nil:
			if move := (Move{From: s.address(from.syntax(), from), To: s.address(to.syntax(), to), Node: b.Node}); move.From != "" && move.To != "" {
				r.moves = append(r.moves, move)
			}
		case b.Key == "removed" && from != nil:
			// Without a lifecycle block, OpenTofu keeps the resource and Terraform destroys it.
			keeps := b.At("lifecycle", "destroy").text() == "false" || m.tofu && b.Child("lifecycle") == nil
			r.removals = append(r.removals, Removal{From: s.address(from.syntax(), from), Destroy: !keeps, Node: b.Node})
		case b.Key == "import" && to != nil:
			r.readImport(s, b)
		}
		for _, call := range m.members[b] {
			if child := m.children[call]; child != nil {
				r.readRefactoring(child)
			}
		}
	}
}

func (r *Root) readImport(s scope, b *block) {
	scopes := []scope{s}
	if forEach := b.Child("for_each"); forEach != nil {
		source := s.evaluate(forEach)
		scopes = nil
		for i, item := range source.items {
			scopes = append(scopes, s.bind("each", pair(keyAndValue, source.keyAt(i), item), false))
		}
	}
	for _, s := range scopes {
		imported := Import{To: s.address(b.Child("to").syntax(), b.Child("to")), Node: b.Node}
		if id := b.Child("id"); id != nil {
			imported.ID = textOf(s.evaluate(id).cty)
		}
		r.imports = append(r.imports, imported)
	}
}
