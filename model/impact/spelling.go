package impact

import (
	"cmp"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/internal/provider"
)

// ownPaths maps the paths that the rules use back to the paths that one resource uses.
type ownPaths map[string]string

// respelled returns attributes in the spelling of the rules, so that a setting is the same whichever way it is written.
func (t table) respelled(attributes model.Attributes) (model.Attributes, ownPaths) {
	if t.Respell == nil {
		return attributes, nil
	}
	usual, own := make(model.Attributes, len(attributes)), ownPaths{}
	for path, value := range attributes {
		spelling := t.Respell(attributes, path)
		if spelling.From == "" {
			if held, taken := usual[path]; !taken || t.weight(path, value) > t.weight(path, held) {
				usual[path] = value
				delete(own, path)
			}
			continue
		}
		for field, text := range spelling.Implies {
			usual[spelling.To+"."+field], own[spelling.To] = model.Value{Text: text}, spelling.From
		}
		to := spelling.To + strings.TrimPrefix(path, spelling.From)
		if held, taken := usual[to]; spelling.To != "" && !spelling.Drop && (!taken || t.weight(to, value) >= t.weight(to, held)) {
			usual[to], own[spelling.To] = value, spelling.From
		}
	}
	return usual, own
}

// weight decides between two spellings of one setting, since the provider fills the unused one with a zero or the default.
func (t table) weight(path string, value model.Value) int {
	switch {
	case !value.Unknown && provider.IsZero(value.Text):
		return 0
	case !value.Unknown && value.Text == t.Defaults[attrpath.Pattern(path)]:
		return 1
	}
	return 2
}

// find returns the resource's own spelling of a path, or "" if it was not respelled.
func (o ownPaths) find(path string) string {
	for start := path; start != "" && len(o) > 0; start = attrpath.Parent(start) {
		if own, respelled := o[start]; respelled {
			return own + path[len(start):]
		}
	}
	return ""
}

// ownPath writes a path as the new side does, or as the old side did if the new one has nothing there.
func (c comparison) ownPath(path string) string {
	if own := c.ownAfter.find(path); own != "" || len(c.ownBefore) == 0 || c.after.Has(path) {
		return cmp.Or(own, path)
	}
	return cmp.Or(c.ownBefore.find(path), path)
}

// restoreSpelling makes the assessment point at the attributes that the user wrote.
func (a *assessor) restoreSpelling() {
	for i, d := range a.Differences {
		a.Differences[i].Path, a.Differences[i].oldPath = a.ownPath(d.Path), cmp.Or(a.ownBefore.find(d.oldPath), d.oldPath)
	}
	for i, finding := range a.Findings {
		a.Findings[i].Path = a.ownPath(finding.Path)
	}
}
