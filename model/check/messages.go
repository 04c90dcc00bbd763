package check

// The formats and fixes that the review shares, for the faults that it finds in a plan with more certainty.
const (
	VMIDAlsoUsed = "VMID %d is also used by %s"
	VMIDHidden   = "VMID %d is taken by a guest that this token cannot see"
	NoNode       = "the cluster has no node %q"
	NoDatastore  = "%s has no datastore %q"
	WrongContent = "datastore %s does not support the content type %s"

	FreeVMIDFix = "Give it a free VMID."
	AdoptFix    = "Give it a free VMID, or adopt that guest with: pvefleet adopt %d"
	HandoverFix = "Free the VMID in one apply, and reuse it in the next."
)
