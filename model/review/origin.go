package review

import (
	"cmp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/impact"
	"pvefleet/model/tfaddr"
)

// referencesOf returns what an attribute reads. The files know more than the plan, which leaves out dynamic blocks.
func (r *reviewer) referencesOf(s *subject, path string) []string {
	inPlan := r.plan.configuration.RootModule.references(tfaddr.Block(s.address), path)
	if r.Root == nil {
		return inPlan
	}
	return append(r.Root.References(s.address, path), inPlan...)
}

// originOf names the place in the files that a difference comes from, or "".
func (r *reviewer) originOf(s *subject, difference impact.Difference) string {
	if r.Root != nil {
		origins := r.Root.Origins(s.address, difference.Path)
		return nameOrigins(editedAmong(origins, textAt(s.before, difference.OldPath()), textAt(s.after, difference.Path)))
	}
	// The plan alone can name a variable only where it is all that feeds the attribute.
	if references := r.referencesOf(s, difference.Path); len(references) == 1 && strings.HasPrefix(references[0], "var.") {
		return references[0]
	}
	return ""
}

// switchOf names the flag that decides whether a resource exists at all, or "".
func (r *reviewer) switchOf(s *subject) string {
	if r.Root == nil {
		return ""
	}
	origins := append(r.Root.Origins(s.address, "for_each"), r.Root.Origins(s.address, "count")...)
	return nameOrigins(keep(origins, func(o config.Origin) bool {
		return o.Leaf && o.Role == config.Selects && o.Variable != "" && o.Field == nil && o.Absent == nil && o.Text() == "true"
	}))
}

func textAt(attributes model.Attributes, path string) string {
	if value, single := attributes[path]; single {
		return value.Text
	}
	return strings.Join(attributes.Texts(path), "\n")
}

// editedAmong narrows the places that feed a value to those that most likely changed it.
func editedAmong(origins []config.Origin, before, after string) []config.Origin {
	written := keep(origins, func(o config.Origin) bool { return o.Leaf && o.Absent == nil })
	feeding := keep(written, func(o config.Origin) bool { return o.Role != config.Selects })
	for _, candidates := range [][]config.Origin{
		keep(feeding, func(o config.Origin) bool {
			literal := strings.Trim(o.Text(), `"'`)
			if o.IsKey {
				literal = o.Key
			}
			return literal != "" && strings.Contains(after, literal) && !strings.Contains(before, literal)
		}),
		keep(feeding, func(o config.Origin) bool { return o.Field != nil && !o.IsKey }),
		keep(feeding, func(o config.Origin) bool { return o.Variable != "" }),
		feeding,
		written,
	} {
		if len(candidates) > 0 {
			return candidates
		}
	}
	// What is not written anywhere is traced to where it could be.
	return origins[max(len(origins)-1, 0):]
}

func keep(origins []config.Origin, wanted func(config.Origin) bool) []config.Origin {
	return slices.DeleteFunc(slices.Clone(origins), func(o config.Origin) bool { return !wanted(o) })
}

// nameOrigins gives "vendor_packages, terraform.tfvars:11", and one alternative where the edit cannot be singled out.
func nameOrigins(origins []config.Origin) string {
	var names, places []string
	for _, origin := range origins {
		steps := strings.Split(origin.Name(), ".")
		for len(steps) > 1 && isNumber(steps[len(steps)-1]) {
			steps = steps[:len(steps)-1]
		}
		name := cmp.Or(strings.Join(append(steps, origin.Absent...), "."), origin.Variable)
		if len(names) < 2 && !slices.Contains(names, name) {
			names = append(names, name)
			places = append(places, strings.TrimPrefix(name+", "+origin.String(), ", "))
		}
	}
	return strings.Join(places, " or ")
}
