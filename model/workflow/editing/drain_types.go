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

// The obstacles.
const (
	IsTemplate     = draining.IsTemplate
	IsUnmanaged    = draining.IsUnmanaged
	IsContainer    = draining.IsContainer
	Passthrough    = draining.Passthrough
	LocalSnapshots = draining.LocalSnapshots
	LocalVolume    = draining.LocalVolume
	SharedNode     = draining.SharedNode
	NotEditable    = draining.NotEditable
	NeedsMigrate   = draining.NeedsMigrate
	WouldRecreate  = draining.WouldRecreate
	WouldFail      = draining.WouldFail
	Unsuited       = draining.Unsuited
	NoRoom         = draining.NoRoom
	LeftOut        = draining.LeftOut
)
