package session

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/redact"
	"pvefleet/model/roots"
	"pvefleet/model/workflow/watching"
)

// indexFreshFor lets roots that refresh together share one scan of the repository.
const indexFreshFor = 3 * time.Second

// Roots is every root in and below a directory, each with a session of its own.
// They share one redactor, and one client and monitor for each login to a cluster.
type Roots struct {
	options  Options
	redactor *redact.Redactor
	keyring  *roots.Keyring
	sites    []site
	monitors watching.Pool

	mutex    sync.Mutex
	sessions []*Session
	clients  map[login]*pooledClient
	index    *roots.Index
	indexAt  time.Time
}

type site struct {
	roots.Site
	// first returns the root as loaded at startup, with the full environment.
	first func() (*config.Root, error)
}

// OpenRoots finds the roots in and below the session's directory. It evaluates only those that have variable files to choose from.
func (s *Session) OpenRoots() (*Roots, error) {
	if s.opened != nil {
		return s.opened, nil
	}
	if len(s.BackendConfig) > 0 {
		return nil, model.Errorf(model.ErrUsage, "--backend-config applies to one root: omit it, or name that root with -C")
	}
	if filepath.IsAbs(os.Getenv("TF_DATA_DIR")) {
		return nil, model.Errorf(model.ErrUsage, "TF_DATA_DIR would give every root the same backend: unset it, or name one root with -C")
	}
	environ := os.Environ()
	found, err := roots.Find(s.Dir, s.VarFiles, environ)
	if err != nil {
		return nil, err
	}
	r := &Roots{options: s.Options, redactor: s.Redactor, clients: map[login]*pooledClient{}}
	r.keyring = roots.NewKeyring(environ, s.Endpoint, os.Getenv("PVEFLEET_FAILOVER"), r.atStart)
	for _, one := range found {
		first, opened := sync.OnceValues(func() (*config.Root, error) { return one.Load(environ) }), r.open(one.Dir, one.VarFiles)
		opened.link.first.Store(&first)
		r.sites, r.sessions = append(r.sites, site{one, first}), append(r.sessions, opened)
		for _, environment := range one.Environments {
			r.redactor.Add(environment.Root.Secrets()...)
		}
	}
	s.opened = r
	return r, nil
}

func (r *Roots) open(dir string, varFiles []string) *Session {
	options := r.options
	options.Dir, options.VarFiles, options.SearchDir, options.AllRoots, options.among = dir, varFiles, r.options.Dir, true, r
	return New(options)
}

func (r *Roots) atStart() []*config.Root {
	return slices.Concat(roots.InParallel(r.sites, func(s site) (all []*config.Root) {
		if root, err := s.first(); err == nil && !s.NeedsChoice {
			all = append(all, root)
		}
		for _, environment := range s.Environments {
			all = append(all, environment.Root)
		}
		return all
	})...)
}

// Sessions returns one session for each root, in the order of their paths.
func (r *Roots) Sessions() []*Session {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clone(r.sessions)
}

// Environments is like Sessions, but returns one session per variable file for a root that uses them.
func (r *Roots) Environments() (sessions []*Session) {
	for i, own := range r.Sessions() {
		site := r.sites[i]
		common := site.VarFiles
		if !site.NeedsChoice {
			sessions, common = append(sessions, own), common[:max(len(common)-1, 0)]
		}
		if !site.UsesVarFile() {
			continue
		}
		for _, environment := range site.Environments {
			sessions = append(sessions, r.open(site.Dir, append(slices.Clone(common), environment.VarFile)))
		}
	}
	return sessions
}

// Replace swaps in a new session for its root, after a change of variable files or workspace.
// It returns the root's index, or -1 if the session belongs to none of these roots.
func (r *Roots) Replace(next *Session) int {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	at := slices.IndexFunc(r.sessions, func(s *Session) bool { return next.among == r && next.AllRoots && s.Dir == next.Dir })
	if at >= 0 {
		r.sessions[at] = next
	}
	return at
}

// ForAllRoots returns the options that open every root in and below a directory.
func (o Options) ForAllRoots(dir string) Options {
	if o.among != nil {
		o = o.among.options
	}
	if o.Dir != dir {
		o.VarFiles = nil
	}
	o.Dir, o.SearchDir, o.AllRoots, o.BackendConfig = dir, dir, true, nil
	return o
}

// FlagsFor drops --endpoint and --ca-file from another root's options if that root uses a different cluster.
func (s *Session) FlagsFor(options Options) Options {
	own, _ := s.lastRoot()
	if own == nil || s.among != nil || options.Dir == s.Dir || s.Endpoint+s.CAFile == "" {
		return options
	}
	other, err := roots.Site{Dir: options.Dir, VarFiles: options.VarFiles}.Load(os.Environ())
	if err != nil {
		return options
	}
	flagged := roots.ClusterAt(model.Connection{Endpoint: s.Endpoint}, nil)
	written, _ := other.WrittenEndpoint()
	if its := roots.ClusterOf(other); written != "" && !its.Is(roots.ClusterOf(own)) && !its.Is(flagged) {
		options.Endpoint, options.CAFile = "", ""
	}
	return options
}

// RootName returns the root's path from the directory that pvefleet was started in.
func (s *Session) RootName() string {
	name, _ := filepath.Rel(s.startDir(), s.Dir)
	return filepath.ToSlash(name)
}

func (s *Session) startDir() string {
	if s.among != nil && s.AllRoots {
		return s.among.options.Dir
	}
	return s.Dir
}

// VarFileChoices returns the variable files to choose from, if --all-roots opened this root without the one it needs.
func (s *Session) VarFileChoices() (files []string) {
	if s.among == nil {
		return nil
	}
	for _, site := range s.among.sites {
		for _, environment := range site.Environments {
			if site.Dir == s.Dir && site.NeedsChoice && slices.Equal(site.VarFiles, s.VarFiles) {
				files = append(files, environment.VarFile)
			}
		}
	}
	return files
}

// load evaluates the root. With --all-roots, it withholds secrets that are meant for another cluster.
func (s *Session) load() (root *config.Root, grant roots.Grant, err error) {
	own := roots.Site{Dir: s.Dir, VarFiles: s.VarFiles}
	if root, grant, holds := s.loadAsGranted(own); holds {
		return root, grant, nil
	}
	if first := s.link.first.Swap(nil); first != nil {
		root, err = (*first)()
	} else {
		root, err = own.Load(os.Environ())
	}
	if err != nil || s.among == nil {
		return root, grant, err
	}
	s.Redactor.Add(root.Secrets()...)
	if grant = s.among.keyring.Grant(root); len(grant.Withheld) > 0 {
		root, err = own.Load(grant.Environ)
	}
	return root, grant, err
}

// loadAsGranted saves the evaluation with the full environment. The last grant holds as long as the provider's settings do.
func (s *Session) loadAsGranted(own roots.Site) (*config.Root, roots.Grant, bool) {
	s.link.mutex.Lock()
	last, grant := s.link.root, s.link.grant
	s.link.mutex.Unlock()
	if len(grant.Withheld) == 0 {
		return nil, grant, false
	}
	root, err := own.Load(grant.Environ)
	return root, grant, err == nil && roots.SameGrant(last, root)
}

// environ returns the environment for the root's Terraform.
func (s *Session) environ() []string {
	if s.among == nil {
		return os.Environ()
	}
	_, _ = s.lastRoot()
	s.link.mutex.Lock()
	defer s.link.mutex.Unlock()
	return slices.Clone(s.link.grant.Environ)
}

// otherApply refuses an apply while another of the open roots has one running.
func (s *Session) otherApply() error {
	if s.among == nil {
		return nil
	}
	for _, other := range s.among.Sessions() {
		if apply, running := other.History().Running(); other.Dir != s.Dir && running && !apply.BackupOnly() {
			return model.Errorf(model.ErrRefused,
				"an apply is running in the root %s: wait for it to end, then apply here", other.RootName())
		}
	}
	return nil
}

// loaded implements roots.Loaded. Each root's frame reloads it when its files change, so the last load is current.
func (r *Roots) loaded(dir string, varFiles []string) *config.Root {
	for _, s := range r.Sessions() {
		if s.Dir == dir && slices.Equal(s.VarFiles, varFiles) {
			return s.LoadedRoot()
		}
	}
	return nil
}

// LoadedRoot waits for a load in progress. It returns nil if the last load failed, or there was none.
func (s *Session) LoadedRoot() *config.Root {
	s.link.loading.Lock()
	defer s.link.loading.Unlock()
	if first := s.link.first.Load(); first != nil {
		root, _ := (*first)()
		return root
	}
	s.link.mutex.Lock()
	defer s.link.mutex.Unlock()
	if s.link.rootErr != nil {
		return nil
	}
	return s.link.root
}

// readIndex returns a new index of the repository's roots, which loads on first use.
func (s *Session) readIndex(loaded roots.Loaded) *roots.Index {
	start, _ := filepath.Abs(s.startDir())
	fallback := filepath.Dir(start)
	if s.among != nil {
		fallback = s.among.options.Dir
	}
	return roots.Around(start, fallback, os.Environ(), loaded)
}

// Index returns the repository's roots. Their files are read on first use, which is slow.
func (s *Session) Index() *roots.Index {
	r := s.among
	if r == nil || !s.AllRoots {
		return s.readIndex(nil)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if time.Since(r.indexAt) > indexFreshFor {
		r.index, r.indexAt = s.readIndex(r.loaded), time.Now()
	}
	return r.index
}
