package config

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"pvefleet/model"
)

// Root is an evaluated Terraform root. It never changes, and is safe for concurrent use.
type Root struct {
	files *fileSet
	env   environment
	// namedVarFiles are those of the options, and varFiles all that are in force.
	namedVarFiles, varFiles []string

	guests    []model.Guest
	resources []model.Resource
	instances map[string]*instance
	// entries holds the entry of each guest, and sharing the guests of each entry.
	entries map[string]*entry
	sharing map[*Node][]string
	feeds   []feed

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

	// basis is set for a root from With, and evaluating guards the bodies that it has put off.
	basis      *Root
	evaluating sync.Mutex
	namesRead  map[string]bool

	remembered sync.Map
}

// Remember computes something from a root once, and keeps it for as long as the root. The key
// is of a type of the caller's own, as in a context. Callers must not change the result.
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

// Connection says how the provider that most guests use reaches the cluster.
func (r *Root) Connection() model.Connection { return r.connection }

// Backend says where the state is kept.
func (r *Root) Backend() model.Backend { return r.backend }

// Workspace returns the selected workspace.
func (r *Root) Workspace() string { return r.workspace }

// WantsTofu reports whether the root has .tofu files, encryption, variables in its backend, or a lock file that OpenTofu wrote.
func (r *Root) WantsTofu() bool { return r.tofu }

// Secrets lists the sensitive values and credentials in the files and the environment.
func (r *Root) Secrets() []string { return slices.Clone(r.secrets) }

// Findings lists what is wrong with the files, or cannot be known from them.
func (r *Root) Findings() []model.Finding { return slices.Clone(r.findings) }

// VarFiles lists the variable files in force, the weakest first.
func (r *Root) VarFiles() []string { return slices.Clone(r.varFiles) }

// Files lists the user's files that the evaluation read, relative to the root.
func (r *Root) Files() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.files.used)), func(name string) bool { return r.files.files[name].foreign })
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
		if strings.HasPrefix(name, "TF_VAR_") || strings.HasPrefix(name, "TF_CLI_ARGS") {
			_, _ = fmt.Fprintf(hash, "%q %q\n", name, r.env[name])
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Find returns the guest with this address, name or key, in that order of preference.
func (r *Root) Find(wanted string) (model.Guest, error) {
	wanted = strings.TrimSpace(wanted)
	for _, matches := range []func(*model.Guest) bool{
		func(g *model.Guest) bool { return g.Address == wanted },
		func(g *model.Guest) bool { return g.Name == wanted },
		func(g *model.Guest) bool { return g.Key == wanted },
		func(g *model.Guest) bool {
			return strings.EqualFold(g.Name, wanted) || strings.EqualFold(g.Key, wanted)
		},
		// A shell takes the quotes out of an address that is not quoted itself.
		func(g *model.Guest) bool { return strings.ReplaceAll(g.Address, `"`, "") == wanted },
	} {
		var found model.Guest
		var addresses []string
		for i := range r.guests {
			if wanted != "" && matches(&r.guests[i]) {
				found, addresses = r.guests[i], append(addresses, r.guests[i].Address)
			}
		}
		if len(addresses) == 1 {
			return found, nil
		}
		if len(addresses) > 1 {
			return model.Guest{}, fmt.Errorf("%q fits %d guests: name one by its address\n  %s", wanted, len(addresses), strings.Join(addresses[:min(len(addresses), 10)], "\n  "))
		}
	}
	return model.Guest{}, r.noSuchGuest(wanted)
}

func (r *Root) noSuchGuest(wanted string) error {
	names := make([]string, len(r.guests))
	for i, guest := range r.guests {
		names[i] = guest.Name
	}
	for _, finding := range r.findings {
		if HidesGuests(finding) {
			return fmt.Errorf("no guest named %q is declared, and %s", wanted, finding.Message)
		}
	}
	return fmt.Errorf("no guest named %q is declared. %s`pvefleet list` shows them all", wanted, didYouMean(wanted, names))
}
