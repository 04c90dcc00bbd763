package applying

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"pvefleet/model"
)

// ErrStale matches the refusal of a plan that no longer stands, for which the cure is to plan again.
var ErrStale = errors.New("stale plan")

func stale(why string) error {
	class := errors.Join(ErrStale, model.ErrRefused, staleBecause(why))
	return model.Errorf(class, "%s since the plan was made, so nothing was applied: plan again", why)
}

// staleBecause is the reason alone, for a roll that has applied something already.
type staleBecause string

func (s staleBecause) Error() string { return string(s) }

func checkOptions(options PlanOptions) error {
	switch {
	case options.RefreshOnly && (options.Destroy || options.SkipRefresh || len(options.Replace) > 0):
		return model.Errorf(model.ErrUsage, "--refresh-only cannot be combined with --destroy, --replace or --skip-refresh")
	case options.Destroy && len(options.Replace) > 0:
		return model.Errorf(model.ErrUsage, "--destroy cannot be combined with --replace; to destroy one guest, give --target")
	}
	return nil
}

// checkEndpoint keeps a review from being made on one cluster and applied to another.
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
	return model.Errorf(model.ErrRefused, "--endpoint is %s, but the provider will change %s: leave the flag out, or change the provider's endpoint", flag, provider.Endpoint)
}

var resourceAddress = regexp.MustCompile(`^(module\.|data\.|[a-z0-9]+_\w+\.)[\pL_]`)

// addresses turns the user's words into addresses. A guest that was removed from the files is found in the state.
func (p *Planned) addresses(ctx context.Context, words []string) (addresses []string, err error) {
	for _, word := range words {
		if resourceAddress.MatchString(word) {
			addresses = append(addresses, word)
			continue
		}
		guest, err := p.Root.Find(word)
		if err != nil {
			if guest.Address = p.recordedAddress(ctx, word); guest.Address == "" {
				return nil, err
			}
		}
		addresses = append(addresses, guest.Address)
	}
	return addresses, nil
}

// recordedAddress returns "" unless exactly one guest in the state goes by this word.
func (p *Planned) recordedAddress(ctx context.Context, word string) string {
	state, err := p.terraform.State(ctx)
	if err != nil {
		return ""
	}
	matches := slices.DeleteFunc(slices.Clone(state.Guests), func(guest model.RecordedGuest) bool {
		return guest.Name != word && !strings.HasSuffix(guest.Address, `["`+word+`"]`)
	})
	if len(matches) != 1 {
		return ""
	}
	return matches[0].Address
}
