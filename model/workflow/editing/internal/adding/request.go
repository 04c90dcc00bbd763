package adding

import (
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/workflow/editing/internal/input"
)

// Request adds guests. editing.AddRequest describes the fields that the two have in common.
type Request struct {
	Name, Like, Into string
	Count            int
	Spread, Prefill  bool
	Assignments      []input.Assignment
	// KeepDevices keeps the disks and devices that a copy would drop, so that a form can offer to change them.
	KeepDevices bool

	// vmid is the VMID of a guest that is being adopted.
	vmid int
	// adopted holds the live guests that the entries are for. Their names override Name and Count.
	adopted []model.Spec
}

// firstVMID returns the requested VMID, or zero.
func (r Request) firstVMID() int {
	for _, assignment := range r.Assignments {
		isVMID := input.FactNames[model.FactVMID].MatchString(assignment.Field)
		if id, err := strconv.Atoi(strings.TrimSpace(assignment.Text)); err == nil && isVMID {
			return id
		}
	}
	return r.vmid
}
