package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"pvefleet/model"
	"pvefleet/model/paths"
)

const (
	maxFileSize  = 16 * model.MiB
	maxNesting   = 200
	maxInstances = 50_000
)

// file is the content of one file, under its name relative to the root.
type file struct {
	name   string
	source []byte
	// readOnly marks text that the user does not edit: a downloaded module or a rendered template.
	readOnly bool
}

// format is a way to read a file into nodes.
type format int

const (
	hclBody format = iota
	hclTemplate
	jsonConfiguration
	jsonData
	yamlData
)

type parseKey struct {
	file   *file
	format format
}

// fileSet reads a root's files once each, through an overlay.
type fileSet struct {
	dir      string
	overlay  map[string][]byte
	files    map[string]*file
	listings map[string][]string
	trees    map[parseKey]*Node
	// replaced contains the old trees of the HCL files that the overlay has just changed, by name.
	replaced map[string]*Node
	// used contains the files that were read through this set. The others were only inherited from an earlier set.
	used map[string]bool
	// bytesUsed is their size.
	bytesUsed int
	// revision, if set, reads the overlay's files. The overlay then only records that they exist.
	revision func(name string) ([]byte, error)
}

func newFileSet(dir string) *fileSet {
	return &fileSet{
		dir: dir, overlay: map[string][]byte{}, files: map[string]*file{}, listings: map[string][]string{},
		trees: map[parseKey]*Node{}, used: map[string]bool{},
	}
}

// with returns a set that keeps everything that was read and parsed, except for the files in overlay.
func (s *fileSet) with(overlay map[string][]byte) *fileSet {
	next := &fileSet{
		dir: s.dir, overlay: maps.Clone(s.overlay), files: maps.Clone(s.files), listings: maps.Clone(s.listings),
		trees: maps.Clone(s.trees), used: map[string]bool{}, replaced: map[string]*Node{},
	}
	for name, content := range overlay {
		name = s.relative(name)
		next.overlay[name] = content
		if old := next.files[name]; old != nil && (content == nil || !bytes.Equal(old.source, content)) {
			delete(next.files, name)
			next.replaced[name] = next.trees[parseKey{old, hclBody}]
			maps.DeleteFunc(next.trees, func(key parseKey, _ *Node) bool { return key.file == old })
		}
	}
	return next
}

func (s *fileSet) relative(name string) string {
	if relative, err := filepath.Rel(s.dir, s.absolute(name)); err == nil {
		return relative
	}
	return name
}

func (s *fileSet) absolute(name string) string { return paths.In(s.dir, name) }

func (s *fileSet) read(name string, readOnly bool) (*file, error) {
	name = s.relative(name)
	if known := s.files[name]; known != nil {
		return s.use(known), nil
	}
	source, overlaid := s.overlay[name]
	var err error
	switch {
	case !overlaid:
		source, err = s.readFromDisk(name)
	case source == nil:
		err = fmt.Errorf("cannot read %s: %w", name, fs.ErrNotExist)
	case s.revision != nil:
		source, err = s.revision(name)
	}
	if err != nil {
		return nil, err
	}
	if len(source) > int(maxFileSize) {
		return nil, tooLarge(name)
	}
	s.files[name] = &file{name: name, source: source, readOnly: readOnly}
	return s.use(s.files[name]), nil
}

func (s *fileSet) use(f *file) *file {
	if !s.used[f.name] {
		s.used[f.name] = true
		s.bytesUsed += len(f.source)
	}
	return f
}

func (s *fileSet) readFromDisk(name string) ([]byte, error) {
	var source []byte
	info, err := os.Stat(s.absolute(name))
	switch {
	case err != nil:
	case info.Mode()&fs.ModeNamedPipe != 0:
		err = errors.New("it is a pipe, which can be read only once: use a regular file, such as one from `sops exec-file --no-fifo`")
	case !info.Mode().IsRegular():
		err = errors.New("it is not a regular file")
	case info.Size() > int64(maxFileSize):
		return nil, tooLarge(name)
	default:
		source, err = os.ReadFile(s.absolute(name))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, withoutPath(err))
	}
	return source, nil
}

// list returns the names of the files in a directory, in byte order.
func (s *fileSet) list(dir string) ([]string, error) {
	onDisk, listed := s.listings[dir]
	if !listed {
		entries, err := os.ReadDir(s.absolute(dir))
		// Another revision may have a directory that is not on disk.
		if err != nil && (s.revision == nil || !errors.Is(err, fs.ErrNotExist)) {
			return nil, withoutPath(err)
		}
		for _, entry := range entries {
			if !entry.IsDir() {
				onDisk = append(onDisk, entry.Name())
			}
		}
		s.listings[dir] = onDisk
	}
	names := slices.Clone(onDisk)
	for name, content := range s.overlay {
		if filepath.Dir(name) == dir {
			names = slices.DeleteFunc(names, func(other string) bool { return other == filepath.Base(name) })
			if content != nil {
				names = append(names, filepath.Base(name))
			}
		}
	}
	slices.Sort(names)
	return names, nil
}

func (s *fileSet) parse(f *file, as format) (*Node, error) {
	key := parseKey{f, as}
	if tree := s.trees[key]; tree != nil {
		return tree, nil
	}
	if old := s.replaced[f.name]; old != nil && as == hclBody {
		delete(s.replaced, f.name)
		if tree := reparseHCL(old, f); tree != nil {
			s.trees[key] = tree
			return tree, nil
		}
	}
	tree, err := parseFile(f, as)
	if err == nil {
		s.trees[key] = tree
	}
	return tree, err
}

func parseFile(f *file, as format) (*Node, error) {
	tree, err := parseAs(f, as)
	if err != nil {
		return nil, blameOddCharacter(f, as, err)
	}
	return tree, nil
}

func parseAs(f *file, as format) (*Node, error) {
	switch as {
	case hclBody:
		return parseHCL(f)
	case hclTemplate:
		expr, err := parseTemplate(f)
		return &Node{Location: model.Location{File: f.name, Line: 1}, Syntax: HCL, Kind: Expression, file: f, expr: expr}, err
	case jsonConfiguration:
		return parseJSONConfiguration(f)
	case jsonData:
		return parseJSON(f)
	default:
		return parseYAML(f)
	}
}

// withoutPath drops the absolute path from an error, since messages name files relative to the root.
func withoutPath(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}
