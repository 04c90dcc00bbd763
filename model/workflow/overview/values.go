package overview

import (
	"maps"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/config"
	"pvefleet/model/review"
)

// ValuesAt returns the declared values at a restore's path, or all of its resource's values if it has no path.
// It returns nil for a resource that is not declared.
func ValuesAt(root *config.Root, restore review.Restore) model.Attributes {
	type key struct{}
	resources := config.Remember(root, key{}, func() map[string]model.Attributes {
		resources := map[string]model.Attributes{}
		for _, resource := range root.Resources() {
			resources[resource.Address] = resource.Attributes
		}
		return resources
	})
	values := maps.Clone(resources[restore.Address])
	maps.DeleteFunc(values, func(path string, _ model.Value) bool {
		return restore.Path != "" && !attrpath.Within(path, restore.Path)
	})
	return values
}
