package refactoring

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/lists"
	"pvefleet/model/workflow/editing/internal/draft"
)

// The files that moved, removed and import blocks are written to. Each is deleted with its last block.
const (
	movedFile   = "moved"
	importsFile = "imports"
)

// IsBlockFile reports whether a file is one that pvefleet writes moved, removed or import blocks to.
func IsBlockFile(file string) bool {
	return slices.Contains([]string{movedFile, importsFile}, strings.TrimSuffix(strings.TrimSuffix(file, ".tf"), ".tofu"))
}

// blockFile picks the extension that the other files have, so that a root of .tofu files stays that way.
func blockFile(d *draft.Draft, stem string) string {
	hasPlain := slices.ContainsFunc(d.Root.Files(), func(file string) bool { return filepath.Dir(file) == "." && filepath.Ext(file) == ".tf" })
	if d.Root.Source(stem+".tofu") != nil || d.Root.WantsTofu() && !hasPlain {
		return stem + ".tofu"
	}
	return stem + ".tf"
}

// newBlock is a block that has not been written yet.
type newBlock struct {
	kind   string
	fields []edit.Member
}

// withBlocks appends blocks to a file, and evaluates the root once.
func withBlocks(d *draft.Draft, stem string, blocks ...newBlock) (*draft.Draft, error) {
	if len(blocks) == 0 {
		return d, nil
	}
	before, err := d.Document(blockFile(d, stem))
	if err != nil {
		return nil, err
	}
	// The first block decides how the file ends, and so what comes before each of the others.
	document, err := before.With(before.AppendBlock(blocks[0].kind, nil, blocks[0].fields...))
	if err != nil {
		return nil, err
	}
	var splices []edit.Splice
	for _, block := range blocks[1:] {
		splices = append(splices, document.AppendBlock(block.kind, nil, block.fields...)...)
	}
	content, err := edit.Apply(document.Source, splices)
	if err != nil {
		return nil, err
	}
	return d.WithFiles(map[string][]byte{document.File: content})
}

func reference(name, address string) edit.Member {
	return edit.Member{Key: name, Value: edit.Code(address)}
}

func movedBlock(from, to string) newBlock {
	return newBlock{"moved", []edit.Member{reference("from", from), reference("to", to)}}
}

func removedBlock(from string) newBlock {
	keep := edit.BlockOf(edit.Member{Key: "destroy", Value: edit.Bool(false)})
	return newBlock{"removed", []edit.Member{reference("from", from), {Key: "lifecycle", Value: keep}}}
}

func importBlock(to, id string) newBlock {
	return newBlock{"import", []edit.Member{reference("to", to), {Key: "id", Value: edit.String(id)}}}
}

func withMoved(d *draft.Draft, from, to string) (*draft.Draft, error) {
	return withBlocks(d, movedFile, movedBlock(from, to))
}

// WithoutImports deletes the import blocks for some addresses, and evaluates the root once.
func WithoutImports(d *draft.Draft, targets []string) (*draft.Draft, error) {
	going, wanted := map[*edit.Document][]*edit.Item{}, lists.Set(targets)
	for _, imported := range d.Root.Imports() {
		if !wanted[imported.To] {
			continue
		}
		written, err := ownBlock(d, imported.Node)
		if err != nil {
			return nil, err
		}
		going[written.Document()] = append(going[written.Document()], written.Owner)
	}
	contents := map[string][]byte{}
	for document, items := range going {
		rest, err := document.Without(items)
		if err != nil {
			return nil, err
		}
		if contents[document.File] = rest.Source; IsBlockFile(document.File) && len(bytes.TrimSpace(rest.Source)) == 0 {
			contents[document.File] = nil
		}
	}
	return d.WithFiles(contents)
}

// ownBlock returns a block that can be changed for one guest: it must be in the root module and have no for_each.
func ownBlock(d *draft.Draft, block *config.Node) (*edit.Node, error) {
	if filepath.Dir(block.File) != "." || block.Child("for_each") != nil {
		return nil, model.Errorf(model.ErrRefused, "the %s block at %s must change, but other resources use it too: change it by hand first",
			block.Key, block.Location)
	}
	return d.Node(block)
}

func withoutBlock(d *draft.Draft, block *config.Node) (*draft.Draft, error) {
	written, err := ownBlock(d, block)
	if err != nil {
		return nil, err
	}
	splices, err := written.Owner.Remove()
	if err != nil {
		return nil, err
	}
	next, err := d.With(splices)
	if err == nil && IsBlockFile(block.File) && len(bytes.TrimSpace(next.Files[block.File].After)) == 0 {
		return next.WithFiles(map[string][]byte{block.File: nil})
	}
	return next, err
}

// withTarget points the "to" of a moved or import block at another address.
func withTarget(d *draft.Draft, block *config.Node, address string) (*draft.Draft, error) {
	written, err := ownBlock(d, block)
	if err != nil {
		return nil, err
	}
	value := edit.Code(address)
	if block.Syntax == config.JSON {
		value = edit.String(address)
	}
	splices, err := written.Field("to").Value.Replace(value)
	if err != nil {
		return nil, err
	}
	return d.With(splices)
}

// Import is the content of an import block.
type Import struct{ To, ID string }

// WithImportBlocks writes import blocks. They replace any for the same addresses, since Terraform allows only one for each.
func WithImportBlocks(d *draft.Draft, imports []Import) (*draft.Draft, error) {
	var targets []string
	var blocks []newBlock
	for _, one := range imports {
		targets, blocks = append(targets, one.To), append(blocks, importBlock(one.To, one.ID))
	}
	d, err := WithoutImports(d, targets)
	if err != nil {
		return nil, err
	}
	return withBlocks(d, importsFile, blocks...)
}
