package model

// The events of a roll.
const (
	EventBatch  EventKind = "batch"
	EventHealth EventKind = "health"
	// EventRolled reports that the change at an address is applied. Terraform has no event for a move or an import.
	EventRolled EventKind = "rolled"
)

// Batch is the progress of a rolling apply.
type Batch struct {
	// Stage is "earlier" while guests of a stopped roll are awaited, and then "moves", "quiet", "guests" or "rest".
	Stage string `json:"stage"`
	// Number and Of count the batches that take guests down.
	Number int  `json:"number"`
	Of     int  `json:"of"`
	Paused bool `json:"paused,omitempty"`
}

// HealthState is a guest's progress back into service.
type HealthState string

// The states. A guest is due from the start of its batch until Terraform is done with it.
const (
	HealthDue     HealthState = "due"
	HealthWaiting HealthState = "waiting"
	HealthUp      HealthState = "up"
	HealthDown    HealthState = "down"
)

// Health is the latest on a guest that a roll waits for.
type Health struct {
	Name  string      `json:"name"`
	State HealthState `json:"state"`
	IP    string      `json:"ip,omitempty"`
	// Detail says what is awaited, what the guest has shown, or why it is down.
	Detail string `json:"detail,omitempty"`
	// Bystander is set when it is not the guest's own change that started it.
	Bystander bool `json:"bystander,omitempty"`
}
