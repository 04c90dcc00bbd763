package draft

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/workflow/editing/internal/wording"
)

// Draft is a root with unsaved changes. Each change returns a new draft, so a candidate edit can be tried and dropped.
// It is not safe for concurrent use.
type Draft struct {
	Base Base
	Root *config.Root
	// Files holds what has changed so far.
	Files     map[string]edit.FileChange
	documents map[string]*edit.Document
	// originals holds the parsed files of the base root. It is shared by all drafts that derive from one.
	originals map[string]*edit.Document
	guests    map[string]*model.Guest
	// Notes are findings that the steps of the edit added.
	Notes []model.Finding
}

// Document returns a file as it is in the draft. A file that does not exist is empty.
func (d *Draft) Document(file string) (*edit.Document, error) {
	return d.documentAs(file, edit.SyntaxOf(file))
}

func (d *Draft) documentAs(file string, syntax edit.Syntax) (*edit.Document, error) {
	if document := d.documents[file]; document != nil {
		return document, nil
	}
	source, err := d.Source(file)
	if err != nil {
		return nil, err
	}
	var document *edit.Document
	if _, changed := d.Files[file]; !changed {
		document, err = d.Base.parsed(file, syntax, source)
		d.originals[file] = document
	} else if original := d.originals[file]; original != nil && original.Syntax == syntax {
		document, err = original.Revised(source)
	} else {
		document, err = edit.Parse(file, syntax, source)
	}
	d.documents[file] = document
	return document, err
}

// Source returns a file's content in the draft, or nil if the file does not exist.
func (d *Draft) Source(file string) ([]byte, error) {
	if change, changed := d.Files[file]; changed {
		return change.After, nil
	}
	if source := d.Root.Source(file); source != nil {
		return source, nil
	}
	source, err := os.ReadFile(edit.FileChange{File: file}.Path(d.Root.Dir()))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return source, err
}

// Node returns the editable form of a node of the draft's root.
func (d *Draft) Node(node *config.Node) (*edit.Node, error) {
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
	document, err := d.documentAs(node.File, syntax)
	if err != nil {
		return nil, err
	}
	if found := counterpart(document, node); found != nil {
		return found, nil
	}
	return nil, fmt.Errorf("%s uses syntax that pvefleet cannot edit: change it by hand", wording.Place(node))
}

func counterpart(document *edit.Document, node *config.Node) *edit.Node {
	if node.Parent == nil && node.Kind != config.Literal && node.Kind != config.Expression {
		return document.Root
	}
	if node.Syntax == config.YAML && node.Parent != nil {
		if parent := counterpart(document, node.Parent); parent != nil {
			return Member(parent, node.Key)
		}
		return nil
	}
	found := document.At(node.Range.Start)
	spansNode := func(outer *edit.Node) bool { return outer.Start == node.Range.Start && outer.End <= node.Range.End }
	for found.Owner != nil && found.Owner.Parent.Owner != nil && spansNode(found.Owner.Parent) {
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
		return model.Errorf(model.ErrRefused, "the value comes from the environment (%s): change it there, or move it to a .tfvars file",
			node.File)
	}
	return model.Errorf(model.ErrRefused, "the value is in %s, which is downloaded or generated, so an edit there would be overwritten",
		node.Location)
}

// With applies splices to the draft's files, and evaluates the result.
func (d *Draft) With(splices []edit.Splice) (*Draft, error) {
	byFile := map[string][]edit.Splice{}
	for _, splice := range splices {
		byFile[splice.File] = append(byFile[splice.File], splice)
	}
	contents := map[string][]byte{}
	for file, splices := range byFile {
		source, err := d.Source(file)
		if err == nil {
			contents[file], err = edit.Apply(source, splices)
		}
		if err != nil {
			return nil, err
		}
	}
	return d.WithFiles(contents)
}

// WithFiles replaces whole files. Nil content deletes a file.
func (d *Draft) WithFiles(contents map[string][]byte) (*Draft, error) {
	if len(contents) == 0 {
		return d, nil
	}
	next := &Draft{Base: d.Base, originals: d.originals, Notes: slices.Clip(d.Notes)}
	next.Files, next.documents = maps.Clone(d.Files), maps.Clone(d.documents)
	for file, content := range contents {
		change, changed := d.Files[file]
		if !changed {
			before, err := d.Source(file)
			if err != nil {
				return nil, err
			}
			change = edit.FileChange{File: file, Before: before}
		}
		change.After = content
		next.Files[file] = change
		delete(next.documents, file)
	}
	overlay := map[string][]byte{}
	for file, change := range next.Files {
		overlay[file] = change.After
	}
	var err error
	if next.Root, err = d.Base.Root.With(overlay); err != nil {
		return nil, fmt.Errorf("the edit would make the root invalid, so it was not made: %w", err)
	}
	return next, nil
}

// Changes returns the files that differ from those on disk, sorted by name.
func (d *Draft) Changes() []edit.FileChange {
	var changes []edit.FileChange
	for _, file := range slices.Sorted(maps.Keys(d.Files)) {
		if change := d.Files[file]; !bytes.Equal(change.Before, change.After) {
			inFile := func(secret string) bool { return bytes.Contains(change.After, []byte(secret)) }
			change.Private = change.Before == nil && slices.ContainsFunc(d.Root.Secrets(), inFile)
			changes = append(changes, change)
		}
	}
	return changes
}

// Formatted realigns the changed files that passed terraform fmt, so that they still do.
func (d *Draft) Formatted(verbatim []string) *Draft {
	contents := map[string][]byte{}
	for file, change := range d.Files {
		if formatted := change.Formatted(); !slices.Contains(verbatim, file) && !bytes.Equal(formatted, change.After) {
			contents[file] = formatted
		}
	}
	if next, err := d.WithFiles(contents); err == nil {
		return next
	}
	return d
}

// AddNotes adds the findings that the draft does not have yet.
func (d *Draft) AddNotes(findings ...model.Finding) {
	d.Notes = slices.Clip(d.Notes)
	for _, finding := range findings {
		if !slices.Contains(d.Notes, finding) {
			d.Notes = append(d.Notes, finding)
		}
	}
}

// Versions returns a changed file as it is on disk, and at least the shown part of it as it is in the draft.
func (d *Draft) Versions(change edit.FileChange, shown edit.Span) (before, after *edit.Document) {
	if before = d.originals[change.File]; before == nil {
		before, _ = edit.Parse(change.File, edit.SyntaxOf(change.File), change.Before)
	} else if d.documents[change.File] == nil && before.Syntax == edit.HCL {
		after, _ = before.Excerpt(change.After, shown)
		return before, after
	}
	after, _ = d.Document(change.File)
	return before, after
}

// NewFileName returns the name of a guest's new data file. It fails if the file exists.
func (d *Draft) NewFileName(folder, stem, extension string) (string, error) {
	file := folder + notInFileNames.ReplaceAllString(stem, "_") + extension
	existing, err := d.Source(file)
	if existing != nil {
		err = model.Errorf(model.ErrRefused, "%s already exists: choose another name", file)
	}
	return file, err
}

var notInFileNames = regexp.MustCompile(`[^\pL\d_.-]`)

// Member returns the value at a key of an object or an index of a list, or nil.
func Member(collection *edit.Node, key string) *edit.Node {
	if item := collection.Field(key); item != nil {
		return item.Value
	}
	if index, err := strconv.Atoi(key); err == nil && collection.Kind == edit.List && index >= 0 && index < len(collection.Items) {
		return collection.Items[index].Value
	}
	return nil
}
