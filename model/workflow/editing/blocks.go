package editing

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
)

// The files that moved, removed and import blocks are written to. Each goes with its last block.
const (
	movedFile   = "moved"
	importsFile = "imports"
)

func isBlockFile(file string) bool {
	return slices.Contains([]string{movedFile, importsFile}, strings.TrimSuffix(strings.TrimSuffix(file, ".tf"), ".tofu"))
}

// blockFile gives a file the extension of its neighbours, so that a root of .tofu files stays one.
func (d *draft) blockFile(stem string) string {
	hasPlain := slices.ContainsFunc(d.root.Files(), func(file string) bool { return filepath.Dir(file) == "." && filepath.Ext(file) == ".tf" })
	if d.root.Source(stem+".tofu") != nil || d.root.WantsTofu() && !hasPlain {
		return stem + ".tofu"
	}
	return stem + ".tf"
}

func (d *draft) withBlock(stem, blockType string, fields ...edit.Member) (*draft, error) {
	document, err := d.Document(d.blockFile(stem))
	if err != nil {
		return nil, err
	}
	return d.With(document.AppendBlock(blockType, nil, fields...))
}

func reference(name, address string) edit.Member {
	return edit.Member{Key: name, Value: edit.Code(address)}
}

func (d *draft) withMoved(from, to string) (*draft, error) {
	return d.withBlock(movedFile, "moved", reference("from", from), reference("to", to))
}

func (d *draft) withRemoved(from string) (*draft, error) {
	keep := edit.BlockOf(edit.Member{Key: "destroy", Value: edit.Bool(false)})
	return d.withBlock(movedFile, "removed", reference("from", from), edit.Member{Key: "lifecycle", Value: keep})
}

func (d *draft) withImport(to, id string) (*draft, error) {
	return d.withBlock(importsFile, "import", reference("to", to), edit.Member{Key: "id", Value: edit.String(id)})
}

// ownBlock returns a block that can be changed for one guest: one in the root, with no for_each.
func (d *draft) ownBlock(block *config.Node) (*edit.Node, error) {
	if filepath.Dir(block.File) != "." || block.Child("for_each") != nil {
		return nil, model.Errorf(model.ErrRefused, "the %s block at %s is in the way, and also serves others: change it by hand first", block.Key, block.Location)
	}
	return d.Node(block)
}

func (d *draft) withoutBlock(block *config.Node) (*draft, error) {
	written, err := d.ownBlock(block)
	if err != nil {
		return nil, err
	}
	splices, err := written.Owner.Remove()
	if err != nil {
		return nil, err
	}
	next, err := d.With(splices)
	if err == nil && isBlockFile(block.File) && len(bytes.TrimSpace(next.files[block.File].After)) == 0 {
		return next.withContents(map[string][]byte{block.File: nil})
	}
	return next, err
}

// withTarget points the "to" of a moved or import block at another address.
func (d *draft) withTarget(block *config.Node, address string) (*draft, error) {
	written, err := d.ownBlock(block)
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
