package review

import (
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/config"
	"pvefleet/model/impact"
)

// triggerArguments contains the arguments of the resources that exist only to be named in replace_triggered_by.
var triggerArguments = map[string][]string{"terraform_data": {"input", "triggers_replace"}, "null_resource": {"triggers"}}

// Pending compares the files with the state. The function it returns gives a guest's impact.Options, including the snippets,
// images and triggers that would replace it.
func Pending(root *config.Root, state *model.State) func(model.Guest) impact.Options {
	recorded := make(map[string]model.Resource, len(state.Others))
	for _, resource := range state.Others {
		recorded[root.MovedTo(resource.Address)] = resource
	}
	var changed []revision
	e := editReview{Edit: Edit{Before: root, After: root}, replacedFiles: map[string]bool{}, revisions: func() []revision { return changed }}
	for _, declared := range root.Resources() {
		old, exists := recorded[declared.Address]
		switch ignored := root.IgnoreChanges(declared.Address); {
		case impact.IsFile(declared.Type) && !exists:
			e.replacedFiles[declared.Address] = true
		case impact.IsFile(declared.Type):
			if impact.Between(old, declared, impact.Options{Sides: impact.Pending, IgnoreChanges: ignored}).Impact == impact.Recreate {
				e.replacedFiles[declared.Address], changed = true, append(changed, revision{declared, declared})
			}
		case exists && triggerArguments[declared.Type] != nil:
			if old.Attributes = recordedArguments(old, declared, ignored); !maps.Equal(old.Attributes, declared.Attributes) {
				changed = append(changed, revision{old, declared})
			}
		}
	}
	return func(guest model.Guest) impact.Options {
		return impact.Options{
			Sides: impact.Pending, IgnoreChanges: guest.IgnoreChanges,
			ReplacePaths: e.forcedPaths(guest), Replaced: len(changed) > 0 && len(e.triggeredBy(guest)) > 0,
		}
	}
}

// recordedArguments returns a trigger's arguments from the state. Values that are unknown in the files count as unchanged.
func recordedArguments(recorded, declared model.Resource, ignored attrpath.Ignored) model.Attributes {
	arguments := maps.Clone(declared.Attributes)
	isCompared := func(path string) bool {
		name, _, _ := strings.Cut(path, ".")
		return slices.Contains(triggerArguments[declared.Type], name) && !ignored.Covers(path) && !declared.Attributes.Unknown(path)
	}
	maps.DeleteFunc(arguments, func(path string, _ model.Value) bool { return isCompared(path) })
	for path, value := range recorded.Attributes {
		// The state keeps a value of any type as its value and its type.
		if name, rest, _ := strings.Cut(path, "."); recorded.Attributes.Has(name+".type") && name != "triggers" {
			inner, isValue := strings.CutPrefix(rest, "value")
			if path = name + inner; !isValue {
				continue
			}
		}
		if isCompared(path) {
			arguments[path] = model.Value{Text: value.Text, Sensitive: declared.Attributes[path].Sensitive}
		}
	}
	return arguments
}
