package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/lists"
)

var facts = []model.Fact{
	model.FactName, model.FactVMID, model.FactNode, model.FactCores, model.FactMemory,
	model.FactDisk, model.FactIP, model.FactGateway, model.FactTags,
}

func (r *Root) collectGuests(e *evaluator, earlier *Root) {
	r.resources, r.guests = slices.Grow(r.resources, len(e.resources)), slices.Grow(r.guests, e.guests)
	r.instances = make(map[string]*instance, len(e.resources))
	importIDs := map[string]string{}
	for _, imported := range r.imports {
		importIDs[imported.To] = imported.ID
	}
	for _, i := range e.resources {
		i.flat = i.flattened(earlier)
		resource := model.Resource{Address: i.address, Type: i.block.Labels[0], Attributes: i.flat.attributes}
		r.resources, r.instances[i.address] = append(r.resources, resource), i
		for _, credential := range i.flat.credentials {
			e.learnSecret(credential)
		}
		if !i.flat.isGuest {
			continue
		}
		lifecycle := i.block.Child("lifecycle")
		guest := model.Guest{
			Resource: resource, Spec: i.flat.spec, ImportID: importIDs[i.address],
			IgnoreChanges: ignoredPaths(lifecycle.Child("ignore_changes")), PreventDestroy: lifecycle.Child("prevent_destroy").text() == "true",
		}
		if i.unchanged != nil {
			i.unknowns = i.unchanged.unknowns
		} else if i.flat.hasUnknown {
			i.unknowns = unknownFacts(resource, i.body)
		}
		guest.Unknowns = i.unknowns
		r.guests = append(r.guests, guest)
	}
}

// sortGuests puts the guests in the order of their entries.
func (r *Root) sortGuests() {
	slices.SortStableFunc(r.guests, func(a, b model.Guest) int {
		return cmp.Or(cmp.Compare(a.Location.File, b.Location.File), cmp.Compare(a.Location.Line, b.Location.Line))
	})
}

func unknownFacts(resource model.Resource, b body) (unknowns map[model.Fact]string) {
	for _, fact := range facts {
		if why := b.whyUnknown(strings.Split(resource.FactPath(fact), ".")); why != "" {
			if unknowns == nil {
				unknowns = map[model.Fact]string{}
			}
			unknowns[fact] = why
		}
	}
	return unknowns
}

func ignoredPaths(n *Node) (paths []string) {
	if n == nil {
		return nil
	}
	for _, element := range append([]*Node{n}, n.Children...) {
		if expr := element.syntax(); expr != nil && element.Kind != List {
			for _, traversal := range expr.Variables() {
				paths = append(paths, strings.Join(PathOf(traversal), "."))
			}
		}
	}
	return paths
}

// Find returns the guest with this address, name or key, in that order of preference.
func (r *Root) Find(wanted string) (model.Guest, error) {
	wanted = strings.TrimSpace(wanted)
	found := model.DeclaredCalled(wanted, r.guests)
	switch len(found) {
	case 0:
		return model.Guest{}, r.noSuchGuest(wanted)
	case 1:
		return found[0], nil
	}
	addresses := lists.Map(found[:min(len(found), 10)], func(guest model.Guest) string { return guest.Address })
	listed := strings.Join(addresses, "\n  ")
	return model.Guest{}, fmt.Errorf("%q matches %d guests: name one by its address\n  %s", wanted, len(found), listed)
}

func (r *Root) noSuchGuest(wanted string) error {
	names := make([]string, len(r.guests))
	for i, guest := range r.guests {
		names[i] = guest.Name
	}
	for _, finding := range r.findings {
		if HidesGuests(finding) {
			return fmt.Errorf("no guest named %q is declared, and %s", wanted, finding.Message)
		}
	}
	return fmt.Errorf("no guest named %q is declared. %s`pvefleet list` shows them all", wanted, didYouMean(wanted, names))
}
