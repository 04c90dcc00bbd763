package review

import "pvefleet/model/impact"

// CauseKind is the kind of reason for a change.
type CauseKind int

// The kinds of cause, each with the fields of Cause that it sets.
const (
	// CauseSetting is a setting in the files, and CauseFileSetting one of a snippet or image: Difference, Origins.
	CauseSetting CauseKind = iota + 1
	CauseFileSetting
	// CauseDrift is a change made outside Terraform, which the plan reverts: Difference.
	CauseDrift
	// CauseImport is a setting that an import cannot read: Difference.
	CauseImport
	// CauseUpstream is another resource that a setting reads: Difference, Resource, Action, and Upstream or Origins.
	CauseUpstream
	// CauseTrigger is replace_triggered_by in a plan: Resource, Guessed, Upstream.
	CauseTrigger
	// CauseReason is Terraform's own action_reason: Reason.
	CauseReason
	// CauseKeyChange and CauseAddressChange are renames with no moved block: Old, New.
	CauseKeyChange
	CauseAddressChange
	// CauseForcingPaths is the plan's replace_paths, if no difference explains them. CauseNewAction is an unsupported action: Names.
	CauseForcingPaths
	CauseNewAction
	CauseDeposed
	CauseRemovedBlock
	CauseDeletedOutside
	CauseNotFound
	CauseIndexShift
	CauseNotDeclared
	CauseDestroyFlag
	CauseDownloadSize
	// The rest are causes in an edit, which has no plan. CauseEditedTrigger sets Resource, and CauseEditedFile sets Difference.
	CauseRemovedEntry
	CauseNeverCreated
	CauseEditedTrigger
	CauseEditedFile
)

// Cause is why a resource changes.
type Cause struct {
	Kind       CauseKind
	Difference impact.Difference
	// Resource is another resource's address, and Action what the plan does to it.
	Resource string
	Action   impact.Impact
	// Guessed is set if Resource is a guess, because the files were not available.
	Guessed  bool
	Reason   string
	Old, New string
	Names    []string
	// Upstream is the cause of the other resource's change. Origins are the places in the files that may have caused this one.
	Upstream *Cause
	Origins  []Origin
}

// Origin is a value in the files.
type Origin struct {
	// Name is its path, such as "workloads.web-01.cores", and Place its file and line. Either may be missing.
	Name, Place string
}
