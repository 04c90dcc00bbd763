package config

import (
	"bytes"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A search goes breadth first and stops at these bounds, so that it is quick even in a home directory.
const (
	maxRootDepth    = 6
	maxVarFileDepth = 3
	maxDirectories  = 5_000
)

var skippedDirectories = []string{"node_modules", "vendor", "venv", "__pycache__"}

// Site is a Terraform root that has to do with Proxmox.
type Site struct {
	// Dir is relative to the directory that was searched.
	Dir string
	// VarFiles are the variable files that Terraform reads only when they are named, relative to the root.
	VarFiles []string
}

// Discover finds the roots in and below a directory. The modules that they call are no roots.
func Discover(dir string) []Site { return newEvaluator(newFileSet(dir), nil).discover() }

// DiscoverSure is Discover without the folders that look like modules: they need variables,
// and have no provider block, backend, variable file or state.
func DiscoverSure(dir string) []Site {
	e := newEvaluator(newFileSet(dir), nil)
	return slices.DeleteFunc(e.discover(), func(site Site) bool { return len(site.VarFiles) == 0 && e.isLikeModule(site.Dir) })
}

func (e *evaluator) discover() []Site {
	var dirs []string
	walk(e.files.dir, ".", maxRootDepth, func(relative string, names []string) bool {
		if len(configurationFiles(names)) > 0 {
			dirs = append(dirs, relative)
		}
		return true
	})
	called := map[string]bool{}
	for _, relative := range dirs {
		for _, source := range e.localCalls(relative) {
			called[source] = true
		}
	}
	var sites []Site
	for _, relative := range slices.Sorted(slices.Values(dirs)) {
		if !called[relative] && !e.isSpareModule(relative) && e.mentionsProxmox(relative, nil) {
			sites = append(sites, Site{Dir: relative, VarFiles: e.varFileChoices(relative)})
		}
	}
	return sites
}

// walk visits directories below base with the names of their files, and goes into those for which visit says so.
func walk(base, start string, depth int, visit func(relative string, names []string) bool) {
	level, visited := []string{start}, 0
	for range depth + 1 {
		var next []string
		for _, relative := range level[:min(len(level), maxDirectories-visited)] {
			visited++
			// A directory that cannot be read has nothing to offer.
			entries, _ := os.ReadDir(filepath.Join(base, relative))
			names, below := split(relative, entries)
			if visit(relative, names) {
				next = append(next, below...)
			}
		}
		level = next
	}
}

func split(dir string, entries []fs.DirEntry) (names, below []string) {
	for _, entry := range entries {
		switch name := entry.Name(); {
		case !entry.IsDir():
			names = append(names, name)
		case !strings.HasPrefix(name, ".") && !slices.Contains(skippedDirectories, name):
			below = append(below, filepath.Join(dir, name))
		}
	}
	return names, below
}

// localCalls returns the directories of the local modules that a directory calls.
func (e *evaluator) localCalls(dir string) (dirs []string) {
	// A root that does not parse is still offered, so that opening it can say what is wrong.
	if config, err := e.loadModule(dir, false); err == nil {
		for _, call := range config.all("module") {
			if source := call.Child("source").text(); isLocalSource(source) {
				dirs = append(dirs, filepath.Join(dir, source))
			}
		}
	}
	return dirs
}

// isSpareModule recognises a module that nothing calls at present.
func (e *evaluator) isSpareModule(dir string) bool {
	config := e.modules[dir]
	return slices.Contains(strings.Split(dir, string(filepath.Separator)), "modules") && (config == nil || len(config.all("provider")) == 0)
}

func (e *evaluator) isLikeModule(dir string) bool {
	config := e.modules[dir]
	if config == nil || len(config.all("provider")) > 0 {
		return false
	}
	names, _ := e.files.list(dir)
	ofRoot := func(name string) bool { return strings.Contains(name, ".tfvars") || strings.Contains(name, ".tfstate") }
	hasBackend := func(b *block) bool { return len(b.blocks("backend"))+len(b.blocks("cloud")) > 0 }
	return !slices.ContainsFunc(names, ofRoot) && !slices.ContainsFunc(config.all("terraform"), hasBackend) &&
		slices.ContainsFunc(config.all("variable"), func(b *block) bool { return b.Child("default") == nil })
}

func (e *evaluator) mentionsProxmox(dir string, seen []string) bool {
	if slices.Contains(seen, dir) {
		return false
	}
	names, _ := e.files.list(dir)
	for _, name := range configurationFiles(names) {
		if f, err := e.files.read(filepath.Join(dir, name), false); err == nil && bytes.Contains(f.source, []byte("proxmox")) {
			return true
		}
	}
	return slices.ContainsFunc(e.localCalls(dir), func(source string) bool { return e.mentionsProxmox(source, append(seen, dir)) })
}

// VarFileChoices finds the files that set variables of the root in dir, but only when
// they are named with -var-file. It looks below the root, and in the folders beside it.
func VarFileChoices(dir string) []string {
	return newEvaluator(newFileSet(dir), nil).varFileChoices(".")
}

func (e *evaluator) varFileChoices(root string) []string {
	config, err := e.loadModule(root, false)
	if err != nil {
		return nil
	}
	dir := filepath.Join(e.files.dir, root)
	var choices []string
	visit := func(relative string, names []string) bool {
		if relative != "." && len(configurationFiles(names)) > 0 {
			return false
		}
		for _, name := range names {
			automatic := relative == "." && slices.Contains(automaticVarFiles(names), name)
			path, isVarFile := filepath.Join(relative, name), strings.HasSuffix(strings.TrimSuffix(name, ".json"), ".tfvars")
			if !automatic && isVarFile && e.setsVariableOf(config, filepath.Join(root, path)) {
				choices = append(choices, path)
			}
		}
		return true
	}
	walk(dir, ".", maxVarFileDepth, visit)
	for _, beside := range []string{"env", "envs", "environments", "vars", "tfvars"} {
		if beside != filepath.Base(dir) {
			walk(dir, filepath.Join("..", beside), 1, visit)
		}
	}
	slices.Sort(choices)
	return choices
}

// setsVariableOf tells a variable file from a backend's settings, which often have the same extension.
func (e *evaluator) setsVariableOf(config *module, name string) bool {
	top, err := e.parseByName(name, false, jsonData)
	return err != nil || slices.ContainsFunc(top.Children, func(n *Node) bool { return config.named["var."+n.Key] != nil })
}

// LacksVarFile reports whether variables have no value, and one of these files would give them one.
func (r *Root) LacksVarFile(choices []string) bool {
	e := newEvaluator(newFileSet(r.Dir()), nil)
	for _, name := range choices {
		top, err := e.parseByName(name, false, jsonData)
		if err == nil && slices.ContainsFunc(r.variables, func(v Variable) bool { return v.Node == nil && top.Child(v.Name) != nil }) {
			return true
		}
	}
	return false
}

// Alternatives evaluates the root with each variable file that could be named instead of the last one that is.
func (r *Root) Alternatives() iter.Seq2[string, *Root] {
	return func(yield func(string, *Root) bool) {
		last := len(r.namedVarFiles) - 1
		if last < 0 {
			return
		}
		for _, choice := range VarFileChoices(r.Dir()) {
			if slices.Contains(r.varFiles, choice) {
				continue
			}
			other, err := load(r.files.with(nil), r.env, append(slices.Clone(r.namedVarFiles[:last]), choice), r)
			if err == nil && !yield(choice, other) {
				return
			}
		}
	}
}
