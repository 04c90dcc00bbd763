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

	"pvefleet/model/internal/provider"
)

// Options selects the root to load, and the inputs that Terraform would get.
type Options struct {
	Dir string
	// VarFiles are as in -var-file: relative to Dir, highest precedence last.
	VarFiles []string
	// Environ is the environment, in the form of os.Environ. Nil means an empty one.
	Environ []string
	// Overlay replaces files by name, relative to Dir. A nil content hides the file.
	Overlay map[string][]byte
}

// Load evaluates a root. It fails only if the files cannot be parsed or evaluated at all. Every other problem is in the
// root's findings.
func Load(options Options) (*Root, error) {
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return nil, fmt.Errorf("finding %s: %w", options.Dir, err)
	}
	return load(newFileSet(dir).with(options.Overlay), parseEnvironment(options.Environ), options.VarFiles, nil)
}

// With evaluates the root again as if some files had other contents. It reads and parses only those,
// and evaluates only the resources that they can affect.
func (r *Root) With(overlay map[string][]byte) (*Root, error) {
	e := newEvaluator(r.files.with(overlay), r.env)
	e.earlier = r.fullyEvaluated()
	return e.load(r.namedVarFiles, r.fullyEvaluated())
}

// load evaluates every resource. It shares unchanged attributes with an earlier root, which may be nil.
func load(files *fileSet, env environment, varFiles []string, earlier *Root) (*Root, error) {
	return newEvaluator(files, env).load(varFiles, earlier.fullyEvaluated())
}

func (e *evaluator) load(varFiles []string, earlier *Root) (*Root, error) {
	files, env := e.files, e.env
	e.workspace, e.installed = env.workspace(files), installedModules(env.dataDir(files))
	config, err := e.loadModule(".", false)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, noRootError(files.dir)
	} else if err != nil {
		return nil, err
	}
	m := e.instantiate(config)
	r := &Root{
		files: files, env: env, namedVarFiles: varFiles, workspace: e.workspace, basis: e.earlier, namesRead: e.namesRead,
	}
	if r.varFiles, err = m.readAssignments(varFiles); err != nil {
		return nil, err
	}
	m.expandModules()
	if m.evaluateAll(); e.fatal != nil {
		return nil, e.fatal
	}
	r.readRefactoring(m)
	r.collectGuests(e, earlier)
	r.findEntries()
	r.sortGuests()
	r.checkSpelling(e)
	main, others := r.mainProvider(m)
	r.guestLoops, r.connection, r.backend = e.guestLoops, main.connection(), m.backend()
	r.logins, r.endpoint = loginsOf(append(others, main)), main.settings().writtenEndpoint()
	r.readRequirements(e, m.config)
	r.indexVariables(m)
	r.encrypted = m.readEncryption()
	r.tofu = e.tofu || r.encrypted || config.hasBackendVariables() || lockedByTofu(files.dir)
	m.learnAllSecrets()
	r.forgetFacts(e.secrets)
	m.downgradeMissingCredentials()
	m.noteTerragrunt()
	r.findings, r.secrets = e.findings, slices.Sorted(maps.Keys(e.secrets))
	if e.fatal != nil {
		return nil, e.fatal
	}
	return r, nil
}

func lockedByTofu(dir string) bool {
	// A root that has never been initialised has no lock file, and no preference.
	lock, _ := os.ReadFile(filepath.Join(dir, provider.LockFile))
	return bytes.Contains(lock, []byte(`provider "registry.opentofu.org/`))
}

// At evaluates the root at another revision. differing maps each file that differs from the disk, relative to the root, to
// whether it exists in that revision. read is called only for the files that the root needs.
func (r *Root) At(differing map[string]bool, read func(name string) ([]byte, error)) (*Root, error) {
	files := newFileSet(r.files.dir)
	files.revision = read
	for name, exists := range differing {
		if files.overlay[name] = nil; exists {
			files.overlay[name] = []byte{}
		}
	}
	return load(files, r.env, r.namedVarFiles, nil)
}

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
