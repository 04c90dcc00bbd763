package applying

import (
	"context"
	"slices"

	"pvefleet/model"
)

type stateReader interface {
	State(ctx context.Context) (*model.State, error)
}

// readState reads the state with a timeout.
func readState(ctx context.Context, terraform stateReader) (*model.State, error) {
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	return terraform.State(ctx)
}

func allResources(state *model.State) []model.Resource {
	resources := slices.Clone(state.Others)
	for _, guest := range state.Guests {
		resources = append(resources, guest.Resource)
	}
	return resources
}

func recordedGuests(state *model.State) map[string]model.RecordedGuest {
	recorded := map[string]model.RecordedGuest{}
	if state != nil {
		for _, guest := range state.Guests {
			recorded[guest.Address] = guest
		}
	}
	return recorded
}
