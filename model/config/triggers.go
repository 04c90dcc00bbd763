package config

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"pvefleet/model"
)

// triggers reads an instance's replace_triggered_by, whose references Terraform does not evaluate either.
func (i *instance) triggers() (triggers []model.Trigger) {
	list := i.block.Child("lifecycle").Child("replace_triggered_by")
	if list == nil {
		return nil
	}
	for _, element := range list.Children {
		steps := i.stepsOf(element.syntax())
		if len(steps) < 2 {
			continue
		}
		address, rest := i.scope.module.prefix+strings.Join(PathOf(steps[:2]), "."), steps[2:]
		if len(rest) > 0 {
			if index, keyed := rest[0].(hcl.TraverseIndex); keyed {
				address, rest = address+formatKey(index.Key), rest[1:]
			}
		}
		triggers = append(triggers, model.Trigger{Address: address, Attribute: strings.Join(PathOf(rest), ".")})
	}
	return triggers
}

// stepsOf flattens a reference, with each.key and count.index filled in. A computed index is left out, which means every instance.
func (i *instance) stepsOf(reference hclsyntax.Expression) hcl.Traversal {
	switch reference := reference.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return reference.Traversal
	case *hclsyntax.RelativeTraversalExpr:
		return hcl.TraversalJoin(i.stepsOf(reference.Source), reference.Traversal)
	case *hclsyntax.IndexExpr:
		steps := i.stepsOf(reference.Collection)
		if _, plain := reference.Key.(*hclsyntax.ScopeTraversalExpr); plain && i.key != nil {
			return hcl.TraversalJoin(steps, hcl.Traversal{hcl.TraverseIndex{Key: i.key.cty}})
		}
		return steps
	}
	return hcl.Traversal{hcl.TraverseRoot{}}
}

// Triggers returns the replace_triggered_by of the resource instance at this address.
func (r *Root) Triggers(address string) []model.Trigger {
	if i := r.instances[address]; i != nil {
		return i.triggers()
	}
	return nil
}

// IgnoreChanges returns the ignore_changes of the resource instance at this address, as dotted paths.
func (r *Root) IgnoreChanges(address string) []string {
	if i := r.instances[address]; i != nil {
		return ignoredPaths(i.block.Child("lifecycle").Child("ignore_changes"))
	}
	return nil
}
