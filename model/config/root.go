package config

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"sync"

	"pvefleet/model"
)

// Root is an evaluated Terraform root. It never changes, and is safe for concurrent use.
type Root struct {
	files *fileSet
	env   environment
	// namedVarFiles are those of the options, and varFiles are all that were loaded.
	namedVarFiles, varFiles []string

	guests    []model.Guest
	resources []model.Resource
	instances map[string]*instance
	// entries maps each guest to its entry, and sharing maps each entry to its guests.
	entries    map[string]*entry
	sharing    map[*Node][]string
	guestLoops []guestLoop

	namedLikeSecrets []*Node

	variables     []Variable
	variableIndex map[*Node]int

	moves    []Move
	imports  []Import
	removals []Removal

	connection model.Connection
	endpoint   writtenEndpoint
	logins     []string
	backend    model.Backend
	workspace  string
	tofu       bool
	encrypted  bool
	secrets    []string
	findings   []model.Finding

	requirements Requirements

	// basis is set for a root from With, and evaluating guards its deferred bodies.
	basis      *Root
	evaluating sync.Mutex
	namesRead  map[string]bool

	remembered sync.Map
}

// Remember computes a value once per root and caches it. As with context.WithValue, the key should have the caller's own
// type. Callers must not change the result.
func Remember[K comparable, V any](r *Root, key K, compute func() V) V {
	once, found := r.remembered.Load(key)
	if !found {
		once, _ = r.remembered.LoadOrStore(key, sync.OnceValue(compute))
	}
	return once.(func() V)()
}

// Dir returns the root's absolute path.
func (r *Root) Dir() string { return r.files.dir }

// Guests lists the VMs, containers and templates, in the order of their entries.
func (r *Root) Guests() []model.Guest { return slices.Clone(r.guests) }

// Resources lists every instance of every managed resource, guests included.
func (r *Root) Resources() []model.Resource { return slices.Clone(r.resources) }

// Connection returns the connection settings of the provider block that most guests use.
func (r *Root) Connection() model.Connection { return r.connection }

// Backend returns where the state is stored.
func (r *Root) Backend() model.Backend { return r.backend }

// Workspace returns the selected workspace.
func (r *Root) Workspace() string { return r.workspace }

// WantsTofu reports whether the root has .tofu files, encryption, variables in its backend, or a lock file that OpenTofu wrote.
func (r *Root) WantsTofu() bool { return r.tofu }

// Secrets lists the sensitive values and credentials in the files and the environment.
func (r *Root) Secrets() []string { return slices.Clone(r.secrets) }

// Findings lists the problems in the files, and what cannot be evaluated from them.
func (r *Root) Findings() []model.Finding { return slices.Clone(r.findings) }

// VarFiles lists the variable files that were loaded, lowest precedence first.
func (r *Root) VarFiles() []string { return slices.Clone(r.varFiles) }

// NamedVarFiles lists the variable files that were passed in Options.VarFiles.
func (r *Root) NamedVarFiles() []string { return slices.Clone(r.namedVarFiles) }

// Files lists the user's files that the evaluation read, relative to the root.
func (r *Root) Files() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.files.used)), func(name string) bool { return r.files.files[name].readOnly })
}

// Source returns a file as it was evaluated, or nil if it was not read. Callers must not change it.
func (r *Root) Source(name string) []byte {
	if f := r.files.files[r.files.relative(name)]; f != nil {
		return f.source
	}
	return nil
}

// Fingerprint changes whenever the user's files, the workspace or the variables in the environment do.
func (r *Root) Fingerprint() string {
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%q %q\n", r.workspace, r.varFiles)
	for _, name := range r.Files() {
		_, _ = fmt.Fprintf(hash, "%q %d\n%s", name, len(r.Source(name)), r.Source(name))
	}
	for _, name := range slices.Sorted(maps.Keys(r.env)) {
		if setsVariables(name) {
			_, _ = fmt.Fprintf(hash, "%q %q\n", name, r.env[name])
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}
