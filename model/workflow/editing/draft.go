package editing

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
)

// draft is the root with some changes made, in memory. A change gives a new
// draft, so a candidate can be tried and dropped. It is for one goroutine.
type draft struct {
	editor Editor
	root   *config.Root
	// files holds what has changed so far.
	files     map[string]edit.FileChange
	documents map[string]*edit.Document
	// originals holds the parsed files of the editor's root, for all the drafts that stem from one.
	originals map[string]*edit.Document
	// readersOf caches the result of readers.
	readersOf map[string][]reader
	guests    map[string]*model.Guest
	// notes tell the user what was done beyond the obvious.
	notes []model.Finding
}

// newDraft returns a draft with no change yet.
func (e Editor) newDraft() *draft {
	return &draft{editor: e, root: e.Root, files: map[string]edit.FileChange{}, documents: map[string]*edit.Document{}, originals: map[string]*edit.Document{}}
}

// Document returns a file as it is in the draft. A file that does not exist is empty.
func (d *draft) Document(file string) (*edit.Document, error) {
	return d.document(file, edit.SyntaxOf(file))
}

func (d *draft) document(file string, syntax edit.Syntax) (*edit.Document, error) {
	if document := d.documents[file]; document != nil {
		return document, nil
	}
	source, err := d.source(file)
	if err != nil {
		return nil, err
	}
	var document *edit.Document
	if _, changed := d.files[file]; !changed {
		document, err = d.editor.parsed(file, syntax, source)
		d.originals[file] = document
	} else if original := d.originals[file]; original != nil && original.Syntax == syntax {
		document, err = original.Revised(source)
	} else {
		document, err = edit.Parse(file, syntax, source)
	}
	d.documents[file] = document
	return document, err
}

// parsed keeps the documents of the root's own files, since a form makes a draft for each key that is typed.
func (e Editor) parsed(file string, syntax edit.Syntax, source []byte) (*edit.Document, error) {
	if e.Root.Source(file) == nil {
		return edit.Parse(file, syntax, source)
	}
	type key struct {
		file   string
		syntax edit.Syntax
	}
	type result struct {
		document *edit.Document
		err      error
	}
	kept := config.Remember(e.Root, key{file, syntax}, func() (r result) {
		r.document, r.err = edit.Parse(file, syntax, source)
		return r
	})
	return kept.document, kept.err
}

// source returns nil for a file that does not exist.
func (d *draft) source(file string) ([]byte, error) {
	if change, changed := d.files[file]; changed {
		return change.After, nil
	}
	if source := d.root.Source(file); source != nil {
		return source, nil
	}
	source, err := os.ReadFile(edit.FileChange{File: file}.Path(d.root.Dir()))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return source, err
}

// Node returns the editable form of a node of the draft's root.
func (d *draft) Node(node *config.Node) (*edit.Node, error) {
	if !node.Editable() {
		return nil, notEditable(node)
	}
	syntax := edit.SyntaxOf(node.File)
	switch {
	case node.Syntax == config.YAML:
		syntax = edit.YAML
	case node.Syntax == config.HCL:
		syntax = edit.HCL
	case syntax != edit.TemplateJSON:
		syntax = edit.JSON
	}
	document, err := d.document(node.File, syntax)
	if err != nil {
		return nil, err
	}
	if found := counterpart(document, node); found != nil {
		return found, nil
	}
	return nil, fmt.Errorf("%s is written in a form that pvefleet cannot change: edit it by hand", describe(node))
}

func counterpart(document *edit.Document, node *config.Node) *edit.Node {
	if node.Parent == nil && node.Kind != config.Literal && node.Kind != config.Expression {
		return document.Root
	}
	if node.Syntax == config.YAML && node.Parent != nil {
		if parent := counterpart(document, node.Parent); parent != nil {
			return member(parent, node.Key)
		}
		return nil
	}
	found := document.At(node.Range.Start)
	for found.Owner != nil && found.Owner.Parent.Owner != nil && found.Owner.Parent.Start == node.Range.Start && found.Owner.Parent.End <= node.Range.End {
		found = found.Owner.Parent
	}
	if found.Start != node.Range.Start {
		return nil
	}
	return found
}

func notEditable(node *config.Node) error {
	switch {
	case node == nil:
		return errors.New("the value is not written in any file of this root")
	case node.Syntax == config.Environment:
		return model.Errorf(model.ErrRefused, "the value comes from the environment (%s): change it there, or move it to a .tfvars file", node.File)
	}
	return model.Errorf(model.ErrRefused, "the value is in %s, which is downloaded or generated, so an edit there would not last", node.Location)
}

// describe names a place for a message.
func describe(node *config.Node) string { return fmt.Sprintf("%s (%s)", node.Name(), node.Location) }

// With returns the draft with splices made to its documents, and evaluates it.
func (d *draft) With(splices []edit.Splice) (*draft, error) {
	byFile := map[string][]edit.Splice{}
	for _, splice := range splices {
		byFile[splice.File] = append(byFile[splice.File], splice)
	}
	contents := map[string][]byte{}
	for file, splices := range byFile {
		source, err := d.source(file)
		if err == nil {
			contents[file], err = edit.Apply(source, splices)
		}
		if err != nil {
			return nil, err
		}
	}
	return d.withContents(contents)
}

// withContents replaces whole files. Nil deletes one.
func (d *draft) withContents(contents map[string][]byte) (*draft, error) {
	if len(contents) == 0 {
		return d, nil
	}
	next := &draft{editor: d.editor, files: maps.Clone(d.files), documents: maps.Clone(d.documents), originals: d.originals, notes: slices.Clip(d.notes)}
	for file, content := range contents {
		change, changed := d.files[file]
		if !changed {
			before, err := d.source(file)
			if err != nil {
				return nil, err
			}
			change = edit.FileChange{File: file, Before: before}
		}
		change.After = content
		next.files[file] = change
		delete(next.documents, file)
	}
	overlay := map[string][]byte{}
	for file, change := range next.files {
		overlay[file] = change.After
	}
	var err error
	if next.root, err = d.editor.Root.With(overlay); err != nil {
		return nil, fmt.Errorf("the edit would leave the root unreadable, so it was not made: %w", err)
	}
	return next, nil
}

func (d *draft) changes() []edit.FileChange {
	var changes []edit.FileChange
	for _, file := range slices.Sorted(maps.Keys(d.files)) {
		if change := d.files[file]; !bytes.Equal(change.Before, change.After) {
			change.Private = change.Before == nil && slices.ContainsFunc(d.root.Secrets(), func(secret string) bool { return bytes.Contains(change.After, []byte(secret)) })
			changes = append(changes, change)
		}
	}
	return changes
}

// formatted realigns the changed files that passed terraform fmt, so that they still do.
func (d *draft) formatted(verbatim []string) *draft {
	contents := map[string][]byte{}
	for file, change := range d.files {
		if formatted := change.Formatted(); !slices.Contains(verbatim, file) && !bytes.Equal(formatted, change.After) {
			contents[file] = formatted
		}
	}
	if next, err := d.withContents(contents); err == nil {
		return next
	}
	return d
}

type (
	guestList  struct{}
	guestIndex struct{}
)

// guestsOf is Root.Guests with one copy for all callers, who must not change it.
func guestsOf(root *config.Root) []model.Guest {
	return config.Remember(root, guestList{}, root.Guests)
}

func (d *draft) guest(address string) (model.Guest, bool) {
	if d.guests == nil {
		d.guests = config.Remember(d.root, guestIndex{}, func() map[string]*model.Guest {
			guests := guestsOf(d.root)
			index := make(map[string]*model.Guest, len(guests))
			for i := range guests {
				index[guests[i].Address] = &guests[i]
			}
			return index
		})
	}
	if guest := d.guests[address]; guest != nil {
		return *guest, true
	}
	return model.Guest{}, false
}

// entry returns where a guest is written, and refuses one whose key is written twice.
func (d *draft) entry(guest model.Guest) (config.Entry, error) {
	entry, err := d.root.Entry(guest.Address)
	if err == nil && entry.Duplicate {
		err = model.Errorf(model.ErrRefused, "%s is written twice in %s, and only the last one counts: delete or rename one of them by hand first", guest.Key, entry.Node.File)
	}
	return entry, err
}

func (d *draft) note(findings ...model.Finding) {
	d.notes = slices.Clip(d.notes)
	for _, finding := range findings {
		if !slices.Contains(d.notes, finding) {
			d.notes = append(d.notes, finding)
		}
	}
}
