package model

// Harm is what a task of the cluster did to a guest.
type Harm string

// The kinds of harm, as written in the JSON output.
const (
	Restarted   Harm = "restart"
	Stopped     Harm = "stop"
	HardStopped Harm = "hard stop"
	Destroyed   Harm = "destroy"
)

// Unchanged is what was reviewed for a guest that the plan leaves alone.
const Unchanged = "unchanged"

// Surprise is harm that the provider did to a guest during an apply, and that the review did not show.
type Surprise struct {
	Name    string `json:"name"`
	VMID    int    `json:"vmid"`
	Address string `json:"address"`
	// Reviewed is the guest's impact in the review, or Unchanged.
	Reviewed string `json:"reviewed"`
	Observed Harm   `json:"observed"`
	// Task is the UPID of the task that did it. Failed is set when that task ended in an error.
	Task   string `json:"task"`
	Failed bool   `json:"task_failed"`
}
