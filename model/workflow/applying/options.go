package applying

import (
	"context"
	"regexp"

	"pvefleet/model"
)

func checkOptions(options PlanOptions) error {
	switch {
	case options.RefreshOnly && (options.Destroy || options.SkipRefresh || len(options.Replace) > 0):
		return model.Errorf(model.ErrUsage, "--refresh-only cannot be combined with --destroy, --replace or --skip-refresh")
	case options.Destroy && len(options.Replace) > 0:
		return model.Errorf(model.ErrUsage, "--destroy cannot be combined with --replace; to destroy one guest, use --target")
	}
	return nil
}

// checkEndpoint prevents reviewing against one cluster and applying to another.
func checkEndpoint(flag string, provider model.Connection) error {
	if flag == "" || provider.Endpoint == "" {
		return nil
	}
	given, err := model.Connection{Endpoint: flag}.Endpoints()
	if err != nil {
		return err
	}
	if own, _ := provider.Endpoints(); len(given) > 0 && len(own) > 0 && given[0] == own[0] {
		return nil
	}
	return model.Errorf(model.ErrRefused,
		"--endpoint is %s, but the provider will change %s: leave the flag out, or change the provider's endpoint", flag, provider.Endpoint)
}

var resourceAddress = regexp.MustCompile(`^(module\.|data\.|[a-z0-9]+_\w+\.)[\pL_]`)

// addresses resolves guest names to addresses. A guest that was removed from the files is found in the state.
func (p *Planned) addresses(ctx context.Context, names []string) (addresses []string, err error) {
	for _, name := range names {
		if resourceAddress.MatchString(name) {
			addresses = append(addresses, name)
			continue
		}
		guest, err := p.Root.Find(name)
		if err != nil {
			if guest.Address = p.recordedAddress(ctx, name); guest.Address == "" {
				return nil, err
			}
		}
		addresses = append(addresses, guest.Address)
	}
	return addresses, nil
}

// recordedAddress returns "" unless exactly one guest in the state has this name or key.
func (p *Planned) recordedAddress(ctx context.Context, name string) string {
	state, err := p.terraform.State(ctx)
	if err != nil {
		return ""
	}
	if found := model.RecordedCalled(name, state.Guests); len(found) == 1 {
		return found[0].Address
	}
	return ""
}
