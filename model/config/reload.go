package config

import "bytes"

// Reload evaluates the root from the files that are on disk now. It parses only those that have changed.
func (r *Root) Reload() (*Root, error) {
	fresh := newFileSet(r.files.dir)
	for name, known := range r.files.files {
		if source, err := fresh.readFromDisk(name); err == nil && bytes.Equal(source, known.source) {
			fresh.files[name] = known
		}
	}
	for key, tree := range r.files.trees {
		if fresh.files[key.file.name] == key.file {
			fresh.trees[key] = tree
		}
	}
	return load(fresh, r.env, r.namedVarFiles, r)
}
