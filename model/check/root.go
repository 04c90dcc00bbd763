package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"pvefleet/model"
	"pvefleet/model/config"
)

// Root runs every guardrail on the files and on the guests.
func Root(root *config.Root, state *model.State, survey *model.Survey) []model.Finding {
	fleet := FleetOf(root)
	fleet.root = root
	findings := slices.Concat(root.Findings(), fleet.Check(movedState(root, state), survey), sharedFiles(fleet.Resources))
	findings = slices.DeleteFunc(findings, func(f model.Finding) bool { return f.Code == "address-reserved" && usesOwnReservation(root, f) })
	if slices.ContainsFunc(findings, func(f model.Finding) bool { return f.Code == config.CodeSeveralEndpoints }) {
		for i, finding := range findings {
			if slices.Contains(singleClusterCodes, finding.Code) {
				findings[i].Severity = model.Warning
			}
		}
	}
	Sort(findings)
	return findings
}

// singleClusterCodes are the findings that are certain only if all guests are on the cluster that was read.
var singleClusterCodes = []string{
	"duplicate-vmid", "duplicate-address", "duplicate-volume", "duplicate-mac", "duplicate-file",
	"foreign-vmid", "address-in-use", "too-many-cores", "disk-below-template",
	"unknown-node", "unknown-datastore", "datastore-content", "unknown-bridge", "unknown-template",
}

// usesOwnReservation reports whether a guest gets its address from the variable that reserves it, as a load balancer may.
func usesOwnReservation(root *config.Root, finding model.Finding) bool {
	return slices.ContainsFunc(root.Origins(finding.Address, finding.Path), func(origin config.Origin) bool {
		return origin.Role != config.Selects && reserves(origin.Variable) && strings.Contains(origin.Text(), finding.Subject)
	})
}

// FleetOf returns what a root declares.
func FleetOf(root *config.Root) Fleet {
	return Fleet{Guests: root.Guests(), Resources: root.Resources(), Reserved: ReservedIn(root)}
}

// movedState applies the moved blocks to the guests in the state. It leaves out released guests, which the root is about
// to stop managing.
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

// subnetName matches a name such as vip_subnet, which describes the network of a reserved address.
var subnetName = regexp.MustCompile(`(?i)[_-](subnet|network|net|gateway|gw)$`)

func reserves(variable string) bool {
	return reservingName.MatchString(variable) && !subnetName.MatchString(variable)
}

// ReservedIn collects the addresses in the variables that are named for them:
// reserved_addresses, and any with the word vip, virtual_ip or virtual_address.
func ReservedIn(root *config.Root) (reserved Reserved) {
	for _, variable := range root.Variables() {
		if !reserves(variable.Name) || variable.Fleet || variable.Value == cty.NilVal {
			continue
		}
		for _, value := range cty.DeepValues(variable.Value) {
			if value.Type() != cty.String || value.IsNull() || !value.IsKnown() {
				continue
			}
			if run, ok := parseReservation("var."+variable.Name, value.AsString()); ok {
				reserved = append(reserved, run)
			}
		}
	}
	return reserved
}
