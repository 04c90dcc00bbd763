package roots

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/lists"
)

// Declaration is a root evaluated with one set of variable files.
type Declaration struct {
	// Name is the root's path from the directory that pvefleet was started in.
	Name string
	// VarFile is the last variable file that was named, if any.
	VarFile string
	// Root is nil when the files cannot be read.
	Root *config.Root
	// unused is set for a variable file that the root does not need, and that may be unused.
	unused bool
}

// Label names the root, and its variable file if it has one.
func (d Declaration) Label() string {
	if d.VarFile == "" {
		return d.Name
	}
	return d.Name + " (" + d.VarFile + ")"
}

// Index holds what a repository's roots declare. It reads only their files, on first use.
type Index struct {
	// read reuses the caller's root, so that a refresh does not evaluate it twice.
	read func(loaded *config.Root) []Declaration
	// loose is set outside a git repository, where a neighbouring folder may be just a copy.
	loose func() bool
}

// IndexOf returns an index of roots that have been read.
func IndexOf(declarations []Declaration) *Index {
	return &Index{read: func(*config.Root) []Declaration { return declarations }, loose: func() bool { return false }}
}

// Around returns the index of the repository that contains dir, or of the fallback folder if there is no repository.
// Root names are relative to dir. The roots that others returns are not evaluated again; it may be nil.
func Around(dir, fallback string, environ []string, others Loaded) *Index {
	top := sync.OnceValue(func() string { return repositoryOf(dir) })
	load := func(own *config.Root) []Declaration {
		searched := cmp.Or(top(), fallback)
		if isCommonFolder(searched) {
			searched = dir
		}
		// A folder with no root has no siblings.
		sites, _ := find(searched, nil, environ, others.with(own))
		if len(sites) == 1 && sites[0].Dir == dir && len(sites[0].Environments) == 0 {
			return nil
		}
		return slices.Concat(InParallel(sites, func(site Site) []Declaration { return site.declarations(dir, environ) })...)
	}
	var once sync.Once
	var declarations []Declaration
	return &Index{loose: func() bool { return top() == "" }, read: func(loaded *config.Root) []Declaration {
		once.Do(func() { declarations = load(loaded) })
		return declarations
	}}
}

// with adds one more root.
func (l Loaded) with(root *config.Root) Loaded {
	return func(dir string, varFiles []string) *config.Root {
		switch {
		case root.Dir() == dir && slices.Equal(root.NamedVarFiles(), varFiles):
			return root
		case l != nil:
			return l(dir, varFiles)
		}
		return nil
	}
}

func repositoryOf(dir string) string {
	for ; !isCommonFolder(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return ""
}

// isCommonFolder reports whether a folder contains unrelated projects, like / or the home directory.
func isCommonFolder(dir string) bool {
	home, _ := os.UserHomeDir()
	return dir == filepath.Dir(dir) || dir == filepath.Clean(home) || dir == filepath.Clean(os.TempDir()) || dir == "/tmp"
}

func (s Site) declarations(from string, environ []string) (declarations []Declaration) {
	name, _ := filepath.Rel(from, s.Dir)
	name = filepath.ToSlash(name)
	if !s.NeedsChoice {
		root, _ := s.Load(environ)
		declarations = append(declarations, Declaration{name, LastOf(s.VarFiles), root, false})
	}
	for _, environment := range s.Environments {
		declarations = append(declarations, Declaration{name, environment.VarFile, environment.Root, !s.UsesVarFile()})
	}
	return declarations
}

// LastOf returns the variable file with the highest precedence, or "".
func LastOf(varFiles []string) string {
	if len(varFiles) == 0 {
		return ""
	}
	return varFiles[len(varFiles)-1]
}

// Sibling is another root on a root's cluster, or the same root with another variable file.
type Sibling struct {
	Declaration
	Guests []model.Guest
	// Certain is set when it is known to be deployed on the same cluster, beside the root.
	Certain bool
}

// Siblings are the siblings of one root.
type Siblings []Sibling

// SiblingsOf returns the roots that are, or may be, on this root's cluster. That includes unreadable roots.
// The index and the status may be nil.
func (x *Index) SiblingsOf(root *config.Root, status *model.ClusterStatus) (siblings Siblings) {
	if x == nil || root == nil {
		return nil
	}
	own := ClusterOf(root)
	own.Nodes = append(own.Nodes, ClusterAt(model.Connection{}, status).Nodes...)
	for _, declaration := range x.read(root) {
		other := declaration.Root
		if other == nil {
			siblings = append(siblings, Sibling{Declaration: declaration})
			continue
		}
		sameDir := other.Dir() == root.Dir()
		if sameDir && slices.Equal(other.VarFiles(), root.VarFiles()) || !own.mayBe(ClusterOf(other)) {
			continue
		}
		sibling := Sibling{Declaration: declaration, Guests: other.Guests()}
		sameCluster := own.Is(ClusterOf(other)) || leavesEndpointOpen(root) && leavesEndpointOpen(other)
		sibling.Certain = sameCluster && !sameDir && !declaration.unused
		switch apart := withoutDeclaredBy(root, sibling.Guests); {
		case sameDir:
			sibling.Guests = apart
		case x.loose() && 2*len(apart) < len(sibling.Guests):
			continue
		}
		siblings = append(siblings, sibling)
	}
	return siblings
}

// Doubtful returns the roots that are not siblings only because their endpoint names another host.
// The files cannot show whether that is another node, or another name, of this root's cluster.
func (x *Index) Doubtful(root *config.Root) (doubtful Siblings) {
	if x == nil || root == nil {
		return nil
	}
	own := ClusterOf(root)
	for _, declaration := range x.read(root) {
		if declaration.Root == nil {
			continue
		}
		if other := ClusterOf(declaration.Root); !own.mayBe(other) && !own.differsByPort(other) {
			doubtful = append(doubtful, Sibling{Declaration: declaration, Guests: declaration.Root.Guests()})
		}
	}
	return doubtful
}

// leavesEndpointOpen reports whether a root takes its endpoint from the environment.
func leavesEndpointOpen(root *config.Root) bool {
	written, unreadable := root.WrittenEndpoint()
	return written == "" && !unreadable
}

// withoutDeclaredBy drops the guests that the root also declares, with the same name and VMID.
func withoutDeclaredBy(root *config.Root, guests []model.Guest) []model.Guest {
	type identity struct {
		name string
		vmid int
	}
	own := map[identity]bool{}
	for _, guest := range root.Guests() {
		own[identity{guest.Name, guest.VMID}] = true
	}
	return slices.DeleteFunc(slices.Clone(guests), func(guest model.Guest) bool { return own[identity{guest.Name, guest.VMID}] })
}

// Owners returns, by VMID, the sibling that declares each of these live guests.
func (s Siblings) Owners(guests []model.LiveGuest) map[int]Declaration {
	owners := map[int]Declaration{}
	// Match by VMID first: staging and production often share names.
	for _, byVMID := range []bool{true, false} {
		var declared []model.Guest
		var from []int
		for at, sibling := range s {
			for i := range sibling.Guests {
				if guest := &sibling.Guests[i]; (guest.VMID != 0 || guest.ImportID != "") == byVMID {
					declared, from = append(declared, *guest), append(from, at)
				}
			}
		}
		if len(declared) == 0 {
			continue
		}
		free := lists.Keep(guests, func(live model.LiveGuest) bool { return owners[live.VMID].Name == "" })
		for i, member := range model.Join(model.Views{Declared: declared, Snapshot: &model.Snapshot{Guests: free}})[:len(declared)] {
			if member.Live != nil {
				owners[member.Live.VMID] = s[from[i]].Declaration
			}
		}
	}
	return owners
}

// MayBeASiblings reports whether a live guest may belong to a sibling: the root does not declare it,
// or it only shares a name with a guest that the root has not created yet.
func MayBeASiblings(member model.Member) bool {
	return member.Live != nil && (member.Address() == "" || member.Sync == model.ToCreate && member.Declared.VMID == 0)
}

// Attribute marks the members that belong to a sibling. A live guest wrongly matched to this root becomes a separate member.
func (s Siblings) Attribute(members []model.Member) []model.Member {
	if len(s) == 0 {
		return members
	}
	var open []model.LiveGuest
	for i := range members {
		if MayBeASiblings(members[i]) {
			open = append(open, *members[i].Live)
		}
	}
	owners := s.Owners(open)
	for i := range members {
		live := members[i].Live
		if live == nil || owners[live.VMID].Name == "" {
			continue
		}
		owner := owners[live.VMID]
		theirs := model.Member{Live: live, Sync: model.InOtherRoot, OtherRoot: owner.Name, OtherVarFile: owner.VarFile}
		if members[i].Declared == nil {
			members[i] = theirs
		} else {
			members[i].Live = nil
			members = append(members, theirs)
		}
	}
	return members
}
