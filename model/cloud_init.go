package model

// CloudInitState is cloud-init's progress since a VM started.
type CloudInitState string

// The states.
const (
	CloudInitRunning CloudInitState = "running"
	CloudInitDone    CloudInitState = "done"
	CloudInitFailed  CloudInitState = "failed"
	// CloudInitAbsent is for a guest in which cloud-init does not run.
	CloudInitAbsent CloudInitState = "absent"
	// CloudInitUnreadable is for credentials, or an agent, that may not read files.
	CloudInitUnreadable CloudInitState = "unreadable"
)

// CloudInit is cloud-init's status, read from files in the VM.
type CloudInit struct {
	State CloudInitState
	// Detail is the first error, or why the state cannot be read.
	Detail string
	// Errors contains every error so far, one a line.
	Errors string
	// Stage is the stage that is running, such as "modules-final".
	Stage string
}
