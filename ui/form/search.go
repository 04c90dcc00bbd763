package form

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"pvefleet/model/workflow/editing"
	"pvefleet/ui/kit"
)

// search narrows the form to the fields that match what is typed, until one is chosen.
type search struct {
	input textinput.Model
	// from is the row to go back to.
	from row
}

// searchKey also binds a slash, in fields whose value cannot start with one.
func (f *formScreen) searchKey() kit.Binding {
	keys := "ctrl+f"
	if r := f.current(); !r.takesText() || r.Kind == editing.NumberField || r.Kind == editing.BoolField {
		keys += " /"
	}
	return kit.Key(keys, "find", "Find a field by its name, section or help, or by what it sets", kit.Do(func() {
		f.search = &search{input: kit.NewInput(), from: f.current()}
		f.focus(f.cursor, 1)
	}))
}

func (f *formScreen) searchKeys() []kit.Binding {
	found := f.found()
	move := func(by int) func() tea.Cmd {
		return kit.Do(func() {
			if len(found) > 0 {
				f.focus(found[(slices.Index(found, f.cursor)+by+len(found))%len(found)], 1)
			}
		})
	}
	return []kit.Binding{
		kit.Key("enter", "go to field", "Go to this field", kit.Do(func() { f.search = nil })).Unless(len(found) == 0, "No field matches."),
		kit.Key("esc", "back", "Go back to the field that you were on", kit.Do(func() {
			f.focus(max(slices.IndexFunc(f.rows, f.search.from.sameAs), 0), 1)
			f.search = nil
		})),
		kit.Key("down tab", "next", "Next match", move(1)),
		kit.Key("up shift+tab", "", "Previous match", move(-1)),
	}
}

// searchFor handles a key of the query, and moves the cursor to the best match.
func (f *formScreen) searchFor(msg tea.Msg) {
	if !kit.Type(&f.search.input, msg) {
		return
	}
	if found := f.found(); len(found) > 0 {
		query := f.search.query()
		f.focus(slices.MinFunc(found, func(a, b int) int { return int(f.rows[a].match(query) - f.rows[b].match(query)) }), 1)
	}
}

func (s *search) query() string { return strings.ToLower(strings.TrimSpace(s.input.Value())) }

// found returns the positions of the rows that match.
func (f *formScreen) found() (found []int) {
	query := f.search.query()
	for at, r := range f.rows {
		if r.selectable() && r.match(query) != noMatch {
			found = append(found, at)
		}
	}
	return found
}

// listed returns the positions of the rows that are drawn.
func (f *formScreen) listed() []int {
	wanted := func(int) bool { return true }
	if f.search != nil {
		found := f.found()
		wanted = func(at int) bool { return slices.Contains(found, at) }
	}
	return withHeadings(len(f.rows), func(at int) int { return f.rows[at].Depth }, wanted)
}

// matchRank ranks a match, the best first.
type matchRank int

const (
	sameName matchRank = iota
	startOfName
	inPath
	inWhatItSets
	inHelp
	noMatch
)

// match never looks at a value, which may be a secret.
func (r row) match(query string) matchRank {
	sets := strings.Join(r.Attributes, " ")
	switch label := strings.ToLower(r.Label); {
	case label == query:
		return sameName
	case strings.HasPrefix(label, query):
		return startOfName
	case kit.Matches(query, r.Label, r.Path):
		return inPath
	case kit.Matches(query, r.Label, r.Path, string(r.Section), string(r.Fact), sets):
		return inWhatItSets
	case kit.Matches(query, r.Label, r.Path, r.Help):
		return inHelp
	}
	return noMatch
}
