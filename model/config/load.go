package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"pvefleet/model"
)

// Options says which root to load, and what Terraform would be given.
type Options struct {
	Dir string
	// VarFiles are as in -var-file: relative to Dir, the strongest last.
	VarFiles []string
	// Environ is the environment, as os.Environ gives it. Nil means an empty one.
	Environ []string
	// Overlay replaces files by name, relative to Dir. A nil content hides the file.
	Overlay map[string][]byte
}

// Load evaluates a root. It fails only when no sense can be made of the
// files; whatever else is wrong with them is in the root's findings.
func Load(options Options) (*Root, error) {
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return nil, fmt.Errorf("finding %s: %w", options.Dir, err)
	}
	return load(newFileSet(dir).with(options.Overlay), parseEnvironment(options.Environ), options.VarFiles, nil)
}

// With evaluates the root again as if some files had other contents. It reads and parses only those,
// and evaluates only the resources that they can have changed.
func (r *Root) With(overlay map[string][]byte) (*Root, error) {
	e := newEvaluator(r.files.with(overlay), r.env)
	e.earlier = r.whole()
	return e.load(r.namedVarFiles, r.whole())
}

func newEvaluator(files *fileSet, env environment) *evaluator {
	return &evaluator{
		files: files, env: env, modules: map[string]*module{}, decoded: map[*Node]*value{}, reported: map[model.Finding]bool{},
		secrets: map[string]bool{}, secretNames: map[string]bool{}, namesRead: map[string]bool{},
		sites: map[siteKey]*site{}, loops: map[*hclsyntax.ForExpr]*loopPlan{}, worked: map[workKey]outcome{},
		positions: map[*data]map[scalar]int{}, passed: map[[2]*block]*outcome{}, kinds: map[*module][]model.Kind{},
		costly:   map[*Node]bool{},
		deferral: deferral{impure: map[*block]bool{}, blockReads: map[*block]*reads{}, compared: map[[2]*data]bool{}},
	}
}

// load evaluates every resource. It shares the attributes that are as they were with an earlier root, which may be nil.
func load(files *fileSet, env environment, varFiles []string, earlier *Root) (*Root, error) {
	return newEvaluator(files, env).load(varFiles, earlier.whole())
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
		instances: map[string]*instance{}, entries: map[string]*entry{}, sharing: map[*Node][]string{},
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
	provider, others := r.mainProvider(m)
	r.feeds, r.connection, r.backend = e.feeds, provider.connection(), m.backend()
	r.logins, r.endpoint = loginsOf(append(others, provider)), provider.settings().writtenEndpoint()
	r.readRequirements(e, m.config)
	r.indexVariables(m)
	r.encrypted = m.readEncryption()
	r.tofu = e.tofu || r.encrypted || config.hasBackendVariables() || lockedByTofu(files.dir)
	m.learnAllSecrets()
	m.excuseMissingCredentials()
	m.noteTerragrunt()
	r.findings, r.secrets = e.findings, slices.Sorted(maps.Keys(e.secrets))
	if e.fatal != nil {
		return nil, e.fatal
	}
	return r, nil
}

func lockedByTofu(dir string) bool {
	// A root that has never been initialised has no lock file, and no preference.
	lock, _ := os.ReadFile(filepath.Join(dir, ".terraform.lock.hcl"))
	return bytes.Contains(lock, []byte(`provider "registry.opentofu.org/`))
}

var facts = []model.Fact{
	model.FactName, model.FactVMID, model.FactNode, model.FactCores, model.FactMemory,
	model.FactDisk, model.FactIP, model.FactGateway, model.FactTags,
}

func (r *Root) collectGuests(e *evaluator, earlier *Root) {
	r.resources, r.guests = slices.Grow(r.resources, len(e.resources)), slices.Grow(r.guests, e.guests)
	importIDs := map[string]string{}
	for _, imported := range r.imports {
		importIDs[imported.To] = imported.ID
	}
	for _, i := range e.resources {
		i.flat = i.flattened(earlier)
		resource := model.Resource{Address: i.address, Type: i.block.Labels[0], Attributes: i.flat.attributes}
		r.resources, r.instances[i.address] = append(r.resources, resource), i
		for _, credential := range i.flat.credentials {
			e.learnSecret(credential)
		}
		if !i.flat.isGuest {
			continue
		}
		lifecycle := i.block.Child("lifecycle")
		guest := model.Guest{
			Resource: resource, Spec: i.flat.spec, ImportID: importIDs[i.address],
			IgnoreChanges: ignoredPaths(lifecycle.Child("ignore_changes")), PreventDestroy: lifecycle.Child("prevent_destroy").text() == "true",
		}
		if i.like != nil {
			i.unknowns = i.like.unknowns
		} else if i.flat.hasUnknown {
			i.unknowns = unknownFacts(resource, i.body)
		}
		guest.Unknowns = i.unknowns
		r.guests = append(r.guests, guest)
	}
}

// sortGuests puts the guests in the order of their entries.
func (r *Root) sortGuests() {
	slices.SortStableFunc(r.guests, func(a, b model.Guest) int {
		return cmp.Or(cmp.Compare(a.Location.File, b.Location.File), cmp.Compare(a.Location.Line, b.Location.Line))
	})
}

func unknownFacts(resource model.Resource, b body) (unknowns map[model.Fact]string) {
	for _, fact := range facts {
		if why := b.whyUnknown(strings.Split(resource.FactPath(fact), ".")); why != "" {
			if unknowns == nil {
				unknowns = map[model.Fact]string{}
			}
			unknowns[fact] = why
		}
	}
	return unknowns
}

func ignoredPaths(n *Node) (paths []string) {
	if n == nil {
		return nil
	}
	for _, element := range append([]*Node{n}, n.Children...) {
		if expr := element.syntax(); expr != nil && element.Kind != List {
			for _, traversal := range expr.Variables() {
				paths = append(paths, strings.Join(PathOf(traversal), "."))
			}
		}
	}
	return paths
}
