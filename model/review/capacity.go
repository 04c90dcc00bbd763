package review

import (
	"cmp"
	"fmt"
	"slices"

	"pvefleet/model"
	"pvefleet/model/capacity"
)

// clusters returns the nodes with their guests, before and after the apply.
func (r *reviewer) clusters(survey *model.Survey) (before, after *capacity.Cluster) {
	var unchanged, changed []capacity.Change
	for _, resource := range r.plan.resources {
		if !resource.isGuest() {
			continue
		}
		was, will := resource.was, resource.will
		if resource.actions.Forget() {
			will = was
		}
		if s := r.byAddress[resource.address]; s != nil && !s.deletes() {
			for _, lost := range s.Lost {
				// A detached disk stays on its datastore, as an unused one.
				if lost.Kind == LostDisk && hasSlot(was.Disks, lost.Disk.Slot) {
					will.Disks = append(slices.Clip(will.Disks), lost.Disk)
				}
			}
		}
		unchanged = append(unchanged, capacity.Change{Resource: resource.old(), VMID: was.VMID, Was: was, Will: was})
		changed = append(changed, capacity.Change{Resource: resource.next(), VMID: was.VMID, Was: was, Will: will})
	}
	return capacity.New(survey, unchanged), capacity.New(survey, changed)
}

// capacity returns each node's figures before and after, or nothing when none of them changes.
func (r *reviewer) capacity() []Load {
	if !slices.ContainsFunc(r.changes, func(s *reviewedChange) bool { return s.isGuest() }) {
		return nil
	}
	survey := r.Survey
	if r.severalClusters {
		survey = nil
	}
	before, after := r.clusters(survey)
	for _, node := range before.Nodes() {
		after.Assume(node.Name)
	}
	r.findings = append(r.findings, capacity.Risks(before, after)...)
	var loads []Load
	for _, node := range after.Nodes() {
		was, will := before.Given(node.Name), after.Given(node.Name)
		loads = append(loads,
			Load{node.Name, loadMemory, int64(was.Memory), int64(will.Memory), int64(node.Memory)},
			Load{node.Name, LoadCores, int64(was.Cores), int64(will.Cores), int64(node.Cores)})
	}
	loads = slices.DeleteFunc(loads, func(load Load) bool { return load.Before+load.After+load.Total == 0 })
	for _, datastore := range after.Datastores() {
		was, _ := before.Stored(datastore)
		will, total := after.Stored(datastore)
		loads = append(loads, Load{datastore.Node, datastore.Name, int64(was), int64(will), int64(total)})
	}
	if !slices.ContainsFunc(loads, func(load Load) bool { return load.Before != load.After }) {
		return nil
	}
	order := map[string]int{loadMemory: -2, LoadCores: -1}
	slices.SortFunc(loads, func(a, b Load) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(order[a.What], order[b.What]), cmp.Compare(a.What, b.What))
	})
	r.checkOvercommit(loads)
	return loads
}

// checkOvercommit only warns, since ballooning and thin provisioning allow a node to be overcommitted.
func (r *reviewer) checkOvercommit(loads []Load) {
	warned := map[string]bool{}
	for _, load := range loads {
		if load.What == LoadCores || load.Total == 0 || load.After <= load.Total || load.After <= load.Before || warned[load.What] {
			continue
		}
		storage, _ := r.Survey.Storage(load.Node, load.What)
		warned[load.What] = storage.Shared
		r.findings = append(r.findings, model.Finding{
			Code: "over-capacity", Severity: model.Warning, Fix: "Reduce the sizes, or move some guests elsewhere.",
			Message: fmt.Sprintf("%s on %s would total %s of %s", load.What, load.Node, model.Size(load.After), model.Size(load.Total)),
		})
	}
}
