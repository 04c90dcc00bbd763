package checking

import (
	"context"
	"errors"
	"slices"
	"testing"

	"pvefleet/model"
	"pvefleet/model/config"
)

// leasingCluster has one foreign guest, whose agent reports the address that the files give to till-01.
type leasingCluster struct{}

func (leasingCluster) Survey(_ context.Context, request model.SurveyRequest) (*model.Survey, error) {
	legacy := model.LiveGuest{VMID: 500, Kind: model.KindVM, Name: "legacy", Status: "running"}
	survey := &model.Survey{Snapshot: model.Snapshot{Guests: []model.LiveGuest{legacy}}}
	if slices.Contains(request.Addresses, 500) {
		survey.Addresses = map[int]model.Address{500: {IP: "192.0.2.11", State: model.AddressOK}}
	}
	return survey, nil
}

func TestEachViewThatIsMissingNarrowsTheCheck(t *testing.T) {
	down := errors.New("down")
	for _, test := range []struct {
		name                 string
		stateErr, clusterErr error
		want                 string
		refused              bool
	}{
		{"both", nil, nil, "address-in-use", true},
		{"no state", down, nil, "state-not-read", false},
		{"no cluster", nil, down, "cluster-not-read", false},
	} {
		result, err := Checker{
			Root: func() (*config.Root, error) {
				return config.Load(config.Options{Dir: "../../../testdata/fleets/tfvars-map"})
			},
			State:   func(context.Context) (*model.State, error) { return &model.State{}, test.stateErr },
			Cluster: func() (Cluster, error) { return leasingCluster{}, test.clusterErr },
		}.Check(t.Context())
		if err != nil || !slices.ContainsFunc(result.Findings, func(f model.Finding) bool { return f.Code == test.want }) {
			t.Errorf("%s: got %+v, %v", test.name, result.Findings, err)
		}
		if errors.Is(result.Verdict(false), model.ErrRefused) != test.refused || result.Verdict(true) != nil {
			t.Errorf("%s: the verdict is %v", test.name, result.Verdict(false))
		}
	}
}
