package review

import (
	"cmp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/impact"
)

// SurveyRequest returns what must be read from the cluster to check this plan.
func (p *Plan) SurveyRequest() model.SurveyRequest {
	var request model.SurveyRequest
	for _, resource := range p.resources {
		requestHazardData(&request, resource)
		if resource.isGuest() && resource.writes() {
			requestGuestData(&request, resource)
		}
	}
	for _, drifted := range p.drift {
		if drifted.deletes() {
			request.ProbeVMIDs = append(request.ProbeVMIDs, drifted.was.VMID)
		}
	}
	for _, vmids := range []*[]int{&request.Configs, &request.Addresses, &request.ProbeVMIDs, &request.GuestSnapshots, &request.Pending} {
		slices.Sort(*vmids)
		*vmids = slices.DeleteFunc(slices.Compact(*vmids), func(vmid int) bool { return vmid == 0 })
	}
	slices.SortFunc(request.Volumes, func(a, b model.Datastore) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Name, b.Name))
	})
	request.Volumes = slices.Compact(request.Volumes)
	return request
}

func requestGuestData(request *model.SurveyRequest, resource *resourceChange) {
	was, will := resource.was, resource.will
	request.Configs = append(request.Configs, was.VMID)
	if resource.actions.Update() && resource.descriptor().HeedsPending() {
		request.Pending = append(request.Pending, was.VMID)
	}
	if resource.creates() {
		request.Configs = append(request.Configs, will.CloneOf)
		request.ProbeVMIDs = append(request.ProbeVMIDs, will.VMID)
	}
	request.Jobs = request.Jobs || resource.deletes() || resource.migrates()
	// Only the guests' own disks tell which of them are linked to a template.
	request.AllConfigs = request.AllConfigs || was.Template && resource.deletes()
	change := assess(resource, impact.Cluster{})
	if resource.deletes() || resource.snapshotsMayBlock() || len(change.Lost) > 0 {
		request.GuestSnapshots = append(request.GuestSnapshots, was.VMID)
	}
	request.Backups = request.Backups || resource.deletes() || len(change.Lost) > 0
	if was.Started && (change.Impact.Deletes() || change.Impact.Interrupts()) {
		request.Addresses = append(request.Addresses, was.VMID)
	}
	for _, volume := range neededVolumes(resource) {
		request.Volumes = append(request.Volumes, model.DatastoreOf(will.Node, volume))
	}
}

// neededVolumes returns the ids of the files that a guest needs in order to be created or to start.
func neededVolumes(resource *resourceChange) []string {
	if resource.after == nil || resource.will.Node == "" {
		return nil
	}
	volumes := slices.Clone(resource.will.Snippets)
	if !resource.creates() {
		// The provider never takes a snippet off a VM, even when the files no longer name one.
		if len(volumes) == 0 {
			volumes = slices.Clone(resource.was.Snippets)
		}
	} else {
		volumes = append(volumes, resource.descriptor().Images(resource.after)...)
	}
	slices.Sort(volumes)
	return slices.DeleteFunc(volumes, func(volume string) bool { return !strings.Contains(volume, ":") })
}
