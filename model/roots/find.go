// Package roots has the rules for a repository with several roots: how they are found, which share a cluster,
// which root owns a guest, and which root may use the environment's credentials. It only reads files.
package roots

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/paths"
)

// Site is a root, with the variable files that it is opened with.
type Site struct {
	// Name is its path from the directory that was searched, and Dir its absolute path.
	Name, Dir string
	VarFiles  []string
	// Environments are its other variable files that declare guests.
	Environments []Environment
	// NeedsChoice is set if the root needs one of the environments and none was chosen.
	NeedsChoice bool
	// loaded, if set, is asked before the root is evaluated.
	loaded Loaded
}

// Loaded returns the root in dir as the caller last evaluated it with these variable files, or nil.
type Loaded func(dir string, varFiles []string) *config.Root

// Environment is a root evaluated with one of its variable files.
type Environment struct {
	VarFile string
	Root    *config.Root
}

// Find returns the roots in and below a directory. Each named variable file goes to the roots that have it.
func Find(dir string, varFiles, environ []string) ([]Site, error) {
	return find(dir, varFiles, environ, nil)
}

func find(dir string, varFiles, environ []string, loaded Loaded) ([]Site, error) {
	sites := InParallel(withoutWorktrees(dir, config.DiscoverSure(dir)), func(found config.Site) Site {
		site := Site{Name: filepath.ToSlash(found.Dir), Dir: filepath.Join(dir, found.Dir), loaded: loaded}
		return chooseVarFiles(site, found, varFiles, environ)
	})
	if len(sites) == 0 {
		if _, err := (Site{Dir: dir}).Load(environ); errors.Is(err, config.ErrTerragrunt) {
			return nil, err
		}
		return nil, model.Errorf(config.ErrNoRoot, "there is no Proxmox root in or below %s: name another folder with -C", dir)
	}
	for _, file := range varFiles {
		if !slices.ContainsFunc(sites, func(site Site) bool { return slices.Contains(site.VarFiles, file) }) {
			return nil, model.Errorf(model.ErrUsage,
				"no root has the variable file %s: with --all-roots, give its path inside each root", file)
		}
	}
	return sites, nil
}

// withoutWorktrees drops each root in a linked git worktree that the main checkout has too.
func withoutWorktrees(dir string, sites []config.Site) []config.Site {
	return slices.DeleteFunc(slices.Clone(sites), func(site config.Site) bool {
		original, err := os.Stat(inMainCheckout(dir, site.Dir))
		return err == nil && slices.ContainsFunc(sites, func(other config.Site) bool {
			folder, _ := os.Stat(filepath.Join(dir, other.Dir))
			return os.SameFile(original, folder)
		})
	})
}

// inMainCheckout returns where the main checkout has a folder of a linked worktree below dir, or "" for any other folder.
func inMainCheckout(dir, folder string) string {
	for top := folder; top != "."; top = filepath.Dir(top) {
		link, _ := os.ReadFile(filepath.Join(dir, top, ".git"))
		if main, _, linked := strings.Cut(strings.TrimPrefix(string(link), "gitdir: "), "/.git/worktrees/"); linked {
			return filepath.Join(paths.In(filepath.Join(dir, top), main), strings.TrimPrefix(folder, top))
		}
	}
	return ""
}

// InParallel runs work on all items concurrently, and returns the results in order.
func InParallel[Item, Result any](items []Item, work func(Item) Result) []Result {
	results := make([]Result, len(items))
	var group sync.WaitGroup
	for i, item := range items {
		group.Go(func() { results[i] = work(item) })
	}
	group.Wait()
	return results
}

// chooseVarFiles picks a root's variable files: the named ones that it has, then its workspace's file, then its only usable file.
func chooseVarFiles(site Site, found config.Site, named, environ []string) Site {
	for _, file := range named {
		// A file from elsewhere would give one cluster's credentials to every root.
		_, err := os.Stat(filepath.Join(site.Dir, file))
		if err == nil && filepath.IsLocal(file) || slices.Contains(found.VarFiles, filepath.Clean(file)) {
			site.VarFiles = append(site.VarFiles, file)
		}
	}
	if len(found.VarFiles) == 0 {
		return site
	}
	plain, err := site.Load(environ)
	if err != nil {
		return site
	}
	site.Environments, site.loaded = environmentsOf(site, plain, found.VarFiles, environ), site.loaded.with(plain)
	for _, environment := range site.Environments {
		site.loaded = site.loaded.with(environment.Root)
	}
	lacks := plain.LacksVarFile(found.VarFiles) || len(plain.Guests()) == 0 && len(site.Environments) > 0
	choose := func(file string) {
		site.VarFiles = append(site.VarFiles, file)
		site.Environments = slices.DeleteFunc(site.Environments, func(e Environment) bool { return e.VarFile == file })
	}
	switch own := slices.IndexFunc(found.VarFiles, func(file string) bool { return NamedAfter(file, plain.Workspace()) }); {
	case len(site.VarFiles) > 0 && (!lacks || len(plain.Guests()) > 0):
		site.Environments = nil
	case own >= 0:
		choose(found.VarFiles[own])
	case lacks && len(found.VarFiles) == 1 && len(site.VarFiles) == 0:
		choose(found.VarFiles[0])
	default:
		site.NeedsChoice = lacks && len(site.Environments) > 0
	}
	return site
}

// environmentsOf skips files that declare no guests of their own, such as a secrets file.
func environmentsOf(site Site, plain *config.Root, choices, environ []string) (environments []Environment) {
	seen := []string{fingerprint(plain)}
	for _, file := range choices {
		with := Site{Dir: site.Dir, VarFiles: append(slices.Clone(site.VarFiles), file), loaded: site.loaded}
		if root, err := with.Load(environ); err == nil && len(root.Guests()) > 0 && !slices.Contains(seen, fingerprint(root)) {
			environments, seen = append(environments, Environment{file, root}), append(seen, fingerprint(root))
		}
	}
	return environments
}

func fingerprint(root *config.Root) string {
	var text strings.Builder
	text.WriteString(root.Connection().Endpoint)
	for _, guest := range root.Guests() {
		fmt.Fprintln(&text, guest.Address, guest.Name, guest.VMID, guest.IP())
	}
	return text.String()
}

// UsesVarFile reports whether the root is opened with a named variable file, or still needs one.
func (s Site) UsesVarFile() bool { return len(s.VarFiles) > 0 || s.NeedsChoice }

// Load evaluates the root with its variable files.
func (s Site) Load(environ []string) (*config.Root, error) {
	if s.loaded != nil {
		if root := s.loaded(s.Dir, s.VarFiles); root != nil {
			return root, nil
		}
	}
	return config.Load(config.Options{Dir: s.Dir, VarFiles: s.VarFiles, Environ: environ})
}

// NamedAfter recognises envs/live.tfvars and live/terraform.tfvars as the files of the workspace live.
func NamedAfter(file, workspace string) bool {
	return slices.Contains(strings.Split(strings.TrimSuffix(strings.TrimSuffix(file, ".json"), ".tfvars"), "/"), workspace)
}
