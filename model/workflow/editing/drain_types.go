package editing

import "pvefleet/model/workflow/editing/internal/draining"

// DrainRequest moves a node's guests off it, or back to it.
type DrainRequest = draining.DrainRequest

// Stay is the drain target that leaves a guest where it is.
const Stay = draining.Stay

// Move is what a drain does with one guest.
type Move = draining.Move

// Obstacle is the reason why a guest cannot leave its node.
type Obstacle = draining.Obstacle

// The obstacles that a screen or a command treats specially.
const (
	NeedsMigrate = draining.NeedsMigrate
	Unsuited     = draining.Unsuited
	NoRoom       = draining.NoRoom
	LeftOut      = draining.LeftOut
)
