package check

import (
	"slices"

	"pvefleet/model"
)

// Request returns the cluster data that the guardrails need for these guests.
func Request(guests []model.Guest, state *model.State) model.SurveyRequest {
	known := newViews(Fleet{Guests: guests}, state, nil)
	request := model.SurveyRequest{AllConfigs: true}
	for i := range guests {
		guest := &guests[i]
		for _, id := range []int{guest.VMID, guest.CloneOf} {
			if id >= minVMID && id <= maxVMID && known.recordedByID[id] == nil {
				request.ProbeVMIDs = append(request.ProbeVMIDs, id)
			}
		}
		if guest.CloneOf > 0 && !slices.Contains(request.Configs, guest.CloneOf) {
			request.Configs = append(request.Configs, guest.CloneOf)
		}
		if _, volume, store := containerImage(guest); volume != "" && !slices.Contains(request.Volumes, store) {
			request.Volumes = append(request.Volumes, store)
		}
	}
	slices.Sort(request.ProbeVMIDs)
	request.ProbeVMIDs = slices.Compact(request.ProbeVMIDs)
	return request
}
