package rolling

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/internal/provider"
	"pvefleet/model/lists"
	"pvefleet/model/review"
)

// differencesShown bounds a message.
const differencesShown = 6

// Unreviewed is a plan that is not part of the reviewed one.
type Unreviewed struct {
	// Differences has one line for each resource. It names attributes, and never their values, which may be secrets.
	Differences []string
}

func (u *Unreviewed) Error() string {
	return "the next plan is not part of the reviewed one, so it was not applied: " + some(u.Differences, "; ")
}

func some(texts []string, separator string) string {
	if more := len(texts) - differencesShown; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(texts[:differencesShown], separator), more)
	}
	return strings.Join(texts, separator)
}

type itemKey struct{ address, deposed string }

func keyOf(resource review.Resource) itemKey { return itemKey{resource.Address, resource.Deposed} }

// prove returns the reviewed change behind each planned one.
func (r *Roll) prove(planned []review.Resource) (items []Item, _ error) {
	left := make(map[itemKey]Item, len(r.Left))
	for _, item := range r.Left {
		left[keyOf(item.Resource)] = item
	}
	var differences []string
	for _, now := range planned {
		item, reviewed := left[keyOf(now)]
		switch {
		case !reviewed && slices.Contains(r.Applied, now.Address):
			differences = append(differences, fmt.Sprintf("%s would be %s, though its reviewed change is done", now.Address, actionText(now)))
		case !reviewed:
			differences = append(differences, fmt.Sprintf("%s would be %s, which the review did not show", now.Address, actionText(now)))
		default:
			if difference := item.differenceFrom(now); difference != "" {
				differences = append(differences, item.Name+" "+difference)
			}
			items = append(items, item)
		}
	}
	if differences != nil {
		return nil, &Unreviewed{differences}
	}
	return items, nil
}

var actionTexts = map[string]string{
	"create": "created", "update": "updated", "delete": "destroyed", "forget": "forgotten",
	"delete create": "replaced", "create delete": "replaced before it is destroyed",
}

func actionText(resource review.Resource) string {
	switch word, known := actionTexts[strings.Join(resource.Actions, " ")]; {
	case known:
		return word
	case resource.Imported:
		return "imported"
	case resource.MovedFrom != "":
		return "moved"
	}
	return "changed"
}

// differenceFrom says how a planned change goes beyond this reviewed one, or returns "".
func (i Item) differenceFrom(now review.Resource) string {
	// A dependent with create_before_destroy turns the order round only in a plan that contains it.
	sameActions := slices.Equal(i.Actions, now.Actions) || !i.Guest && i.Replaces() && now.Replaces()
	switch {
	case !sameActions:
		return fmt.Sprintf("would be %s, not %s", actionText(now), actionText(i.Resource))
	case now.Imported != i.Imported:
		return "would be imported in one plan and not in the other"
	case now.MovedFrom != i.MovedFrom:
		return "would be moved from an address other than the reviewed one"
	}
	gained := lists.Keep(now.ReplacePaths, func(path string) bool {
		return !slices.ContainsFunc(i.ReplacePaths, func(reviewed string) bool { return attrpath.Overlaps(path, reviewed) })
	})
	if gained != nil {
		return "would also be replaced because of " + some(gained, ", ")
	}
	// A computed value of another provider, such as a timestamp, may change. A guest's volumes may not.
	drifted := lists.Keep(i.differingPaths(i.Before, now.Before), func(path string) bool { return i.Guest || !i.After.Unknown(path) })
	if drifted != nil {
		return "has changed since the review, in " + some(drifted, ", ")
	}
	notShuffled := func(path string) bool { return !i.shuffled(path, now.After) }
	if other := lists.Keep(i.differingPaths(i.After, now.After), notShuffled); other != nil {
		return "would get a value other than the reviewed one for " + some(other, ", ")
	}
	return ""
}

// differingPaths returns the paths that differ from the reviewed side. A value that was unknown in the review may be anything.
func (i Item) differingPaths(reviewed, now model.Attributes) []string {
	readings, paths := provider.For(i.Type).Rules.Readings, map[string]bool{}
	for _, side := range []model.Attributes{reviewed, now} {
		for path := range side {
			if reviewed[path].Text == now[path].Text && !now[path].Unknown || reviewed.Unknown(path) {
				continue
			}
			// The id is computed, but it identifies the object.
			pattern := attrpath.Pattern(path)
			isReading := slices.ContainsFunc(readings, func(reading string) bool { return attrpath.Within(pattern, reading) })
			if !isReading || path == "id" && !i.Guest {
				paths[path] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(paths))
}

// shuffled reports whether a value only changed position: a set is reordered once its unknown members are known.
func (i Item) shuffled(path string, now model.Attributes) bool {
	steps := strings.Split(path, ".")
	index := slices.IndexFunc(steps, attrpath.IsIndex)
	if i.Guest || index < 0 {
		return false
	}
	list, pattern := strings.Join(steps[:index], "."), attrpath.Pattern(path)
	holdsValue := func(side model.Attributes, wanted model.Value) bool {
		for other, value := range side {
			if value.Text == wanted.Text && value.Unknown == wanted.Unknown && attrpath.Pattern(other) == pattern {
				return true
			}
		}
		return false
	}
	for other, value := range i.After {
		if value.Unknown && attrpath.Within(other, list) {
			was, known := i.After[path]
			return (!known || holdsValue(now, was)) && (holdsValue(i.After, now[path]) || i.unknownAt(pattern) || !now.Has(path))
		}
	}
	return false
}

func (i Item) unknownAt(pattern string) bool {
	for path, value := range i.After {
		if value.Unknown && attrpath.Within(pattern, attrpath.Pattern(path)) {
			return true
		}
	}
	return false
}
