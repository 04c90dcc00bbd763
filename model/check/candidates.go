package check

import (
	"slices"

	"pvefleet/model"
)

// candidates lists the nodes that could run a guest. With no cluster to ask, they are those that the files name.
func (v *views) candidates(spec model.Spec) (names []string) {
	if v.survey == nil {
		for _, guest := range v.Guests {
			if guest.Node != "" {
				names = append(names, guest.Node)
			}
		}
	} else {
		for _, node := range v.survey.Nodes {
			if node.Online() && (node.Cores == 0 || vCPUs(spec) <= node.Cores) && v.equips(node.Name, spec) {
				names = append(names, node.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// equips reports whether a node has the guest's datastores and bridges, judging only by those that its present node shows.
func (v *views) equips(node string, spec model.Spec) bool {
	for _, disk := range spec.Disks {
		_, visible := v.survey.Storage(spec.Node, disk.Datastore)
		storage, found := v.survey.Storage(node, disk.Datastore)
		full := storage.Total > 0 && (storage.Total-storage.Used).In(model.GiB) < disk.SizeGB
		if visible && (!found || full) {
			return false
		}
	}
	bridges, read := v.survey.Bridges[node]
	return !read || !slices.ContainsFunc(spec.NICs, func(nic model.NIC) bool {
		return slices.Contains(v.survey.Bridges[spec.Node], nic.Bridge) && !slices.Contains(bridges, nic.Bridge)
	})
}
