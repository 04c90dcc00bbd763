package check

import (
	"fmt"
	"slices"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/internal/provider"
)

// sharedFiles reports the resources that upload the same snippet or image, as a copied guest's may.
func sharedFiles(resources []model.Resource) (findings []model.Finding) {
	type file struct{ node, volume string }
	uploaders := map[file]*model.Resource{}
	for i, resource := range resources {
		t, values := provider.For(resource.Type), resource.Attributes
		if t.Kind != provider.Upload {
			continue
		}
		own := file{t.Paths.Node.Text(values), t.Paths.VolumeID(values)}
		unknown := slices.ContainsFunc(t.Paths.FileName.All(), values.Unknown)
		if unknown || own.node == "" || own.volume == "" || t.Paths.Datastore.Text(values) == "" {
			continue
		}
		first := uploaders[own]
		if first == nil {
			uploaders[own] = &resources[i]
			continue
		}
		findings = append(findings, model.Finding{
			Code: "duplicate-file", Severity: model.BlockerIf(differBelow(string(t.Paths.Content), values, first.Attributes)),
			Address: resource.Address, Subject: own.volume,
			Message: fmt.Sprintf("%s and %s both upload %s to %s", first.Address, resource.Address, own.volume, own.node),
			Fix:     "Give each a file name of its own. The last upload overwrites the other, and destroying either deletes the file.",
		})
	}
	return findings
}

// differBelow reports whether a block is known to have different values in two resources.
func differBelow(block string, a, b model.Attributes) bool {
	for path, value := range a {
		if attrpath.Within(path, block) && value.Text != "" && b.Text(path) != "" && value.Text != b.Text(path) {
			return true
		}
	}
	return false
}
