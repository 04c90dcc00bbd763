package review

import (
	"cmp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/impact"
	"pvefleet/model/lists"
	"pvefleet/model/tfaddr"
)

// referencesOf returns what an attribute refers to. It also uses the files, since the plan leaves out dynamic blocks.
func (r *reviewer) referencesOf(s *reviewedChange, path string) []string {
	inPlan := r.plan.configuration.RootModule.references(tfaddr.Block(s.address), path)
	if r.Root == nil {
		return inPlan
	}
	return append(r.Root.References(s.address, path), inPlan...)
}

// originOf returns the places in the files that a difference may come from.
func (r *reviewer) originOf(s *reviewedChange, difference impact.Difference) []Origin {
	if r.Root != nil {
		return nameOrigins(r.editedOrigins(s, difference))
	}
	// The plan alone can name a variable only where it is all that feeds the attribute.
	if references := r.referencesOf(s, difference.Path); len(references) == 1 && strings.HasPrefix(references[0], "var.") {
		return []Origin{{Name: references[0]}}
	}
	return nil
}

// enablingFlagOf returns the flag that decides whether a resource exists at all.
func (r *reviewer) enablingFlagOf(s *reviewedChange) []Origin {
	if r.Root == nil {
		return nil
	}
	origins := append(r.Root.Origins(s.address, "for_each"), r.Root.Origins(s.address, "count")...)
	return nameOrigins(lists.Keep(origins, func(o config.Origin) bool {
		return o.Leaf && o.Role == config.Selects && o.Variable != "" && o.Field == nil && o.Absent == nil && o.Text() == "true"
	}))
}

func textAt(attributes model.Attributes, path string) string {
	if value, single := attributes[path]; single {
		return value.Text
	}
	return strings.Join(attributes.Texts(path), "\n")
}

func literalOf(origin config.Origin) string {
	if origin.IsKey {
		return origin.Key
	}
	return strings.Trim(origin.Text(), `"'`)
}

// showsAsNew reports whether the text of an origin is in the new value of a difference, and not in the old one.
func (s *reviewedChange) showsAsNew(origin config.Origin, d impact.Difference) bool {
	literal := literalOf(origin)
	return literal != "" && strings.Contains(textAt(s.after, d.Path), literal) && !strings.Contains(textAt(s.before, d.OldPath()), literal)
}

// editedOrigins narrows the places that feed a value to those that most likely changed it.
func (r *reviewer) editedOrigins(s *reviewedChange, difference impact.Difference) []config.Origin {
	origins := r.Root.Origins(s.address, difference.Path)
	written := lists.Keep(origins, func(o config.Origin) bool { return o.Leaf && o.Absent == nil })
	feeding := lists.Keep(written, func(o config.Origin) bool { return o.Role != config.Selects })
	if edited := lists.Keep(feeding, func(o config.Origin) bool { return s.showsAsNew(o, difference) }); len(edited) > 0 {
		return edited
	}
	// A function may hide the text, as when a file is named after its URL. It can still show in another attribute.
	if edited := lists.Keep(feeding, func(o config.Origin) bool {
		return len(feeding) > 1 && slices.ContainsFunc(s.Differences, func(d impact.Difference) bool {
			return textAt(s.after, d.Path) == literalOf(o) && s.showsAsNew(o, d) && slices.ContainsFunc(r.Root.Origins(s.address, d.Path),
				func(other config.Origin) bool { return other.Node == o.Node })
		})
	}); len(edited) > 0 {
		return edited
	}
	// A part of both the old and the new value was most likely left alone.
	before, after := textAt(s.before, difference.OldPath()), textAt(s.after, difference.Path)
	suspects := lists.Keep(feeding, func(o config.Origin) bool {
		literal := literalOf(o)
		return literal == after || !strings.Contains(before, literal) || !strings.Contains(after, literal) || len(literal) < 3
	})
	for _, candidates := range [][]config.Origin{
		lists.Keep(suspects, func(o config.Origin) bool { return o.Field != nil && !o.IsKey }),
		lists.Keep(suspects, func(o config.Origin) bool { return o.Variable != "" }),
		lists.Keep(feeding, func(o config.Origin) bool { return o.Field != nil && !o.IsKey }),
		lists.Keep(feeding, func(o config.Origin) bool { return o.Variable != "" }),
		feeding,
		written,
	} {
		if len(candidates) > 0 {
			return candidates
		}
	}
	// An unset value is traced to where it could be set.
	return origins[max(len(origins)-1, 0):]
}

// nameOrigins returns the first origin, plus one alternative if it is unclear which was edited.
func nameOrigins(origins []config.Origin) (named []Origin) {
	for _, origin := range origins {
		steps := strings.Split(origin.Name(), ".")
		for len(steps) > 1 && isNumber(steps[len(steps)-1]) {
			steps = steps[:len(steps)-1]
		}
		name := cmp.Or(strings.Join(append(steps, origin.Absent...), "."), origin.Variable)
		if len(named) == 0 || len(named) == 1 && named[0].Name != name {
			named = append(named, Origin{Name: name, Place: origin.String()})
		}
	}
	return named
}
