package review

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"pvefleet/model"
)

// ledger adds up the figures of each node.
type ledger map[model.Datastore]*Load

func (l ledger) entry(node, what string) *Load {
	key := model.Datastore{Node: node, Name: what}
	if l[key] == nil {
		l[key] = &Load{Node: node, What: what}
	}
	return l[key]
}

// claims visits what a guest takes of its node: memory and cores while it runs, and its disks.
func claims(spec model.Spec, visit func(what string, amount int64)) {
	if spec.Node == "" {
		return
	}
	if spec.Started {
		visit(loadMemory, int64(memoryOf(spec)))
		visit(LoadCores, int64(vCPUs(spec)))
	}
	for _, disk := range spec.Disks {
		if disk.Datastore != "" {
			visit(disk.Datastore, int64(gigabytes(disk.SizeGB)))
		}
	}
}

// capacity returns each node's figures before and after, or nothing when none of them changes.
func (r *reviewer) capacity() []Load {
	loads := ledger{}
	for _, resource := range r.plan.resources {
		will := resource.will
		if resource.does("forget") {
			will = resource.was
		}
		claims(resource.was, func(what string, amount int64) { loads.entry(resource.was.Node, what).Before += amount })
		claims(will, func(what string, amount int64) { loads.entry(will.Node, what).After += amount })
	}
	for _, s := range r.subjects {
		for _, lost := range s.Lost {
			// A detached disk stays on its datastore, as an unused one.
			if lost.Kind == LostDisk && !s.deletes() && lost.Disk.Datastore != "" && hasSlot(s.was.Disks, lost.Disk.Slot) {
				loads.entry(cmp.Or(s.will.Node, s.was.Node), lost.Disk.Datastore).After += int64(gigabytes(lost.Disk.SizeGB))
			}
		}
	}
	if !slices.ContainsFunc(slices.Collect(maps.Values(loads)), func(load *Load) bool { return load.Before != load.After }) {
		return nil
	}
	if r.Survey != nil && !r.severalClusters {
		loads = r.onCluster(loads)
	}
	order := map[string]int{loadMemory: -2, LoadCores: -1}
	var sorted []Load
	for _, load := range loads {
		sorted = append(sorted, *load)
	}
	slices.SortFunc(sorted, func(a, b Load) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(order[a.What], order[b.What]), cmp.Compare(a.What, b.What))
	})
	r.checkOvercommit(sorted)
	return sorted
}

// onCluster starts from what all running guests are given and what each datastore holds, and adds the plan's growth.
func (r *reviewer) onCluster(planned ledger) ledger {
	loads := ledger{}
	for _, node := range r.Survey.Nodes {
		loads.entry(node.Name, loadMemory).Total, loads.entry(node.Name, LoadCores).Total = int64(node.Memory), int64(node.Cores)
	}
	for _, guest := range r.Survey.Guests {
		if guest.Running() {
			loads.entry(guest.Node, loadMemory).Before += int64(guest.Memory)
			loads.entry(guest.Node, LoadCores).Before += int64(guest.Cores)
		}
	}
	growth, sharedGrowth := map[model.Datastore]int64{}, map[string]int64{}
	for key, load := range planned {
		growth[key] = load.After - load.Before
		sharedGrowth[key.Name] += growth[key]
	}
	for _, storage := range r.Survey.Storages {
		key := model.Datastore{Node: storage.Node, Name: storage.Name}
		if storage.Shared {
			growth[key] = sharedGrowth[storage.Name]
		}
		if _, used := sharedGrowth[storage.Name]; used {
			load := loads.entry(storage.Node, storage.Name)
			load.Before, load.Total = int64(storage.Used), int64(storage.Total)
		}
	}
	for key, load := range loads {
		load.After = max(load.Before+growth[key], 0)
	}
	return loads
}

// checkOvercommit only warns: ballooning and thin provisioning let a node give out more than it has.
func (r *reviewer) checkOvercommit(loads []Load) {
	warned := map[string]bool{}
	for _, load := range loads {
		if load.What == LoadCores || load.Total == 0 || load.After <= load.Total || load.After <= load.Before || warned[load.What] {
			continue
		}
		storage, _ := r.Survey.Storage(load.Node, load.What)
		warned[load.What] = storage.Shared
		r.wide = append(r.wide, model.Finding{
			Code: "over-capacity", Severity: model.Warning, Fix: "Ask for less, or put some guests elsewhere.",
			Message: fmt.Sprintf("%s on %s would come to %s of %s", load.What, load.Node, model.Size(load.After), model.Size(load.Total)),
		})
	}
}
