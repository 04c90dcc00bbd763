package form

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/capacity"
	"pvefleet/model/impact"
	"pvefleet/model/workflow/editing"
)

// collectionSubject marks the setting that selects where a new guest is written.
const collectionSubject editing.Subject = "collection"

const listSeparators = ",; "

// choice is a value that a field can be completed to.
type choice struct{ value, detail string }

// choicesFor lists what the cluster has for a field, or with no cluster, what the files use.
func (f *formScreen) choicesFor(r row) []choice {
	editor := f.editor
	var choices []choice
	switch {
	case !r.takesText() || r.Sensitive || (r.Subject == "" && r.Kind != editing.BoolField):
		return nil
	case r.Kind == editing.BoolField:
		return []choice{{value: "true"}, {value: "false"}}
	case r.Subject == collectionSubject:
		for _, collection := range editor.Collections() {
			choices = append(choices, choice{collection.Name, model.Count(len(collection.Guests), "guest")})
		}
		return choices
	case editor.Survey != nil:
		choices = f.liveChoices(r)
	}
	if len(choices) == 0 || r.Subject == editing.TagSubject {
		for _, guest := range editor.Root.Guests() {
			for _, value := range valuesOf(r, guest.Spec) {
				choices = append(choices, choice{value: value})
			}
		}
	}
	slices.SortStableFunc(choices, func(a, b choice) int { return cmp.Compare(a.value, b.value) })
	choices = slices.CompactFunc(choices, func(a, b choice) bool { return a.value == b.value })
	return slices.DeleteFunc(choices, func(c choice) bool { return c.value == "" })
}

func (f *formScreen) liveChoices(r row) (choices []choice) {
	survey := f.editor.Survey
	switch r.Subject {
	case editing.NodeSubject:
		cluster := f.editor.Capacity()
		guest := f.guestToPlace(cluster)
		for _, node := range survey.Nodes {
			choices = append(choices, choice{node.Name, roomOn(cluster, node.Name, guest)})
		}
	case editing.DatastoreSubject:
		for _, storage := range survey.Storages {
			choices = append(choices, choice{storage.Name, storage.Type})
		}
	case editing.BridgeSubject:
		for _, bridges := range survey.Bridges {
			for _, bridge := range bridges {
				choices = append(choices, choice{value: bridge})
			}
		}
	default:
		for _, guest := range survey.Guests {
			choices = append(choices, guestChoices(r, guest)...)
		}
	}
	return choices
}

// guestToPlace returns the guest whose node is being chosen, with the memory that was typed for it, or nil.
func (f *formScreen) guestToPlace(cluster *capacity.Cluster) *capacity.Guest {
	guest, exists := cluster.Guest(f.guest)
	if proposal := f.preview.proposal; proposal != nil {
		for _, change := range proposal.Changes {
			if exists && change.Address == f.guest {
				guest.MemoryMB = cmp.Or(change.After.MemoryMB, guest.MemoryMB)
			} else if !exists && change.Impact == impact.Create && change.Guest && !change.After.Template {
				guest, exists = capacity.Guest{Spec: change.After}, true
				guest.Node = ""
			}
		}
	}
	if !exists {
		return nil
	}
	return &guest
}

func guestChoices(r row, guest model.LiveGuest) (choices []choice) {
	switch {
	case r.Subject == editing.TagSubject:
		for _, tag := range guest.Tags {
			choices = append(choices, choice{value: tag})
		}
	case guest.Template && r.Kind == editing.NumberField:
		choices = []choice{{strconv.Itoa(guest.VMID), guest.Name}}
	case guest.Template:
		choices = []choice{{guest.Name, "on " + guest.Node}}
	}
	return choices
}

func valuesOf(r row, spec model.Spec) (values []string) {
	switch r.Subject {
	case editing.NodeSubject:
		values = []string{spec.Node}
	case editing.TagSubject:
		values = spec.Tags
	case editing.DatastoreSubject:
		for _, disk := range spec.Disks {
			values = append(values, disk.Datastore)
		}
	case editing.BridgeSubject:
		for _, nic := range spec.NICs {
			values = append(values, nic.Bridge)
		}
	case editing.TemplateSubject:
		if spec.CloneOf > 0 && r.Kind == editing.NumberField {
			values = []string{strconv.Itoa(spec.CloneOf)}
		}
	}
	return values
}

// word splits the current field's text before the value that is being typed.
func (f *formScreen) word() (before, word string) {
	text := f.input.Value()
	if r := f.current(); r.Kind == editing.ListField || r.Subject == editing.TagSubject {
		at := strings.LastIndexAny(text, listSeparators) + 1
		return text[:at], text[at:]
	}
	return "", strings.TrimSpace(text)
}

// matches returns the choices that fit what is being typed, those that start with it first.
func (f *formScreen) matches() []choice {
	before, word := f.word()
	word = strings.ToLower(word)
	if f.untouched || slices.ContainsFunc(f.choices, func(c choice) bool { return c.value == word }) {
		return f.choices
	}
	var starting, containing []choice
	// A template is chosen by its VMID, and its name is in the detail.
	byDetail := f.current().Subject == editing.TemplateSubject
	for _, c := range f.choices {
		switch value := strings.ToLower(c.value); {
		case slices.Contains(model.SplitTags(before), c.value):
		case strings.HasPrefix(value, word):
			starting = append(starting, c)
		case strings.Contains(value, word) || byDetail && strings.Contains(strings.ToLower(c.detail), word):
			containing = append(containing, c)
		}
	}
	return append(starting, containing...)
}

// completion returns the field's text with its last value completed, or "" when there is nothing to complete.
func (f *formScreen) completion() string {
	before, word := f.word()
	matches := f.matches()
	if f.untouched || word == "" || len(matches) == 0 || slices.ContainsFunc(matches, func(c choice) bool { return c.value == word }) {
		return ""
	}
	return before + matches[0].value
}

// cycle selects the next choice.
func (f *formScreen) cycle() tea.Cmd {
	present := strings.TrimSpace(f.input.Value())
	if f.current().Kind == editing.BoolField {
		on, _ := editing.ParseBool(present)
		return f.setText(strconv.FormatBool(!on))
	}
	at := slices.IndexFunc(f.choices, func(c choice) bool { return c.value == present })
	return f.setText(f.choices[(at+1)%len(f.choices)].value)
}
