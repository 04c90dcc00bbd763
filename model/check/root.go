package check

import (
	"regexp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"pvefleet/model"
	"pvefleet/model/config"
)

// Root runs every guardrail, those on the files and those on the guests.
func Root(root *config.Root, state *model.State, survey *model.Survey) []model.Finding {
	findings := slices.Concat(root.Findings(), FleetOf(root).Check(movedState(root, state), survey))
	Sort(findings)
	return findings
}

// FleetOf returns what a root declares.
func FleetOf(root *config.Root) Fleet {
	return Fleet{Guests: root.Guests(), Resources: root.Resources(), Reserved: ReservedIn(root)}
}

// movedState gives each recorded guest the address that the moved blocks lead
// to, and leaves out those that are released, since they are about to be foreign.
func movedState(root *config.Root, state *model.State) *model.State {
	if state == nil {
		return nil
	}
	moved := &model.State{Others: state.Others}
	for _, guest := range state.Guests {
		if !root.Releases(guest.Address) {
			guest.Address = root.MovedTo(guest.Address)
			moved.Guests = append(moved.Guests, guest)
		}
	}
	return moved
}

var reservingName = regexp.MustCompile(`(?i)(^|[_-])(vips?|(virtual|reserved)[_-](ips?|address(es)?))($|[_-])`)

// ReservedIn collects the addresses in the variables that are named for them:
// reserved_addresses, and any with the word vip, virtual_ip or virtual_address.
func ReservedIn(root *config.Root) (reserved Reserved) {
	for _, variable := range root.Variables() {
		if !reservingName.MatchString(variable.Name) || variable.Fleet || variable.Value == cty.NilVal {
			continue
		}
		for _, value := range cty.DeepValues(variable.Value) {
			if value.Type() != cty.String || value.IsNull() || !value.IsKnown() {
				continue
			}
			if run, ok := Reserve("var."+variable.Name, value.AsString()); ok {
				reserved = append(reserved, run)
			}
		}
	}
	return reserved
}
