package config

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pvefleet/model/internal/provider"
)

// A search goes breadth first and stops at these bounds, so that it is quick even in a home directory.
const (
	maxRootDepth    = 6
	maxVarFileDepth = 3
	maxDirectories  = 5_000
)

var skippedDirectories = []string{"node_modules", "vendor", "venv", "__pycache__"}

// Site is a Terraform root that uses Proxmox.
type Site struct {
	// Dir is relative to the directory that was searched.
	Dir string
	// VarFiles are the variable files that need -var-file, relative to the root.
	VarFiles []string
}

// Discover finds the roots in and below a directory. It leaves out the modules that they call.
func Discover(dir string) []Site { return newEvaluator(newFileSet(dir), nil).discover() }

// DiscoverSure is Discover without the folders that look like modules: they need variables,
// and have no provider block, backend, variable file, lock file or state.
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
		if !called[relative] && !e.isUnusedModule(relative) && e.mentionsProxmox(relative, nil) {
			sites = append(sites, Site{Dir: relative, VarFiles: e.varFileChoices(relative)})
		}
	}
	return sites
}

// walk calls visit for each directory below base, with the names of its files. It descends where visit returns true.
func walk(base, start string, depth int, visit func(relative string, names []string) bool) {
	level, visited := []string{start}, 0
	for range depth + 1 {
		var next []string
		for _, relative := range level[:min(len(level), maxDirectories-visited)] {
			visited++
			// An unreadable directory counts as empty.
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
	// A root that does not parse is still offered, so that opening it shows the error.
	if config, err := e.loadModule(dir, false); err == nil {
		for _, call := range config.all("module") {
			if source := call.Child("source").text(); isLocalSource(source) {
				dirs = append(dirs, filepath.Join(dir, source))
			}
		}
	}
	return dirs
}

// isUnusedModule detects a module that nothing currently calls.
func (e *evaluator) isUnusedModule(dir string) bool {
	config := e.modules[dir]
	return slices.Contains(strings.Split(dir, string(filepath.Separator)), "modules") && (config == nil || len(config.all("provider")) == 0)
}

func (e *evaluator) isLikeModule(dir string) bool {
	config := e.modules[dir]
	if config == nil || len(config.all("provider")) > 0 {
		return false
	}
	names, _ := e.files.list(dir)
	ofRoot := func(name string) bool {
		return name == provider.LockFile || strings.Contains(name, ".tfvars") || strings.Contains(name, ".tfstate")
	}
	return !slices.ContainsFunc(names, ofRoot) && len(config.settingsBlocks("backend", "cloud")) == 0 &&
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
