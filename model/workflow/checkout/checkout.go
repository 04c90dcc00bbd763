// Package checkout reads the root from git. It reports the branch and uncommitted files, commits them,
// and detects a plan whose files are out of date or belong to another state.
package checkout

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"pvefleet/model/config"
	"pvefleet/model/journal"
	"pvefleet/model/redact"
	"pvefleet/model/roots"
)

// ErrNoRepository means that git is missing, or that the root is not in a repository that git can read.
var ErrNoRepository = errors.New("the root is not in a git repository")

// Git runs the user's git in the root. Paths are relative to the root. Only Fetch reaches another machine.
type Git interface {
	// Status looks for changes in these directories. It takes no lock.
	Status(ctx context.Context, dirs []string) (Status, error)
	// Differing returns the files that may differ between a revision and the disk, and whether the revision has each.
	Differing(ctx context.Context, revision string) (map[string]bool, error)
	// Read returns a file of a revision as a checkout would write it.
	Read(ctx context.Context, revision, file string) ([]byte, error)
	// Stored returns a file of a revision as the repository holds it, which git-crypt has encrypted.
	Stored(ctx context.Context, revision, file string) ([]byte, error)
	// Tracked lists the files that git tracks in these directories.
	Tracked(ctx context.Context, dirs []string) ([]string, error)
	// MergeBase returns the last commit that the checkout shares with a revision.
	MergeBase(ctx context.Context, revision string) (string, error)
	// DefaultBranch returns a name such as "origin/main", or "", and how many of its commits the checkout lacks.
	DefaultBranch(ctx context.Context) (name string, behind int)
	// History returns the newest commits that changed these directories. It fails in a shallow clone.
	History(ctx context.Context, dirs []string, limit int) ([]Commit, error)
	// Commit commits these files as they are on disk and no others, and returns the abbreviated commit.
	Commit(ctx context.Context, files []File, message string) (string, error)
	Fetch(ctx context.Context) error
}

// Status is the state of the checkout as of its last fetch.
type Status struct {
	// Branch is "" on a detached HEAD, and Head is "" before the first commit.
	Branch, Head string
	// Upstream is a name such as "origin/main", or "" if the branch has none.
	Upstream      string
	Ahead, Behind int
	// Unfinished is "rebase", "merge", "cherry-pick" or "revert" while git is in the middle of one.
	Unfinished string
	// Files are those with uncommitted changes.
	Files []File
	// GitDirs are the directories in which git records a commit, a checkout or a fetch.
	GitDirs []string
}

// File is a file that differs from the last commit.
type File struct {
	Name string
	// New is set if the file is not in the last commit, and Untracked if it is not in the index.
	New, Untracked bool
	// Deleted is set when the file is gone from the disk or from the index.
	Deleted, Conflicted bool
}

// Commit is one commit of the branch.
type Commit struct {
	ID string
	// Mine is set when the user is its author.
	Mine bool
}

// Checkout is the use case.
type Checkout struct {
	Git Git
	// Edits reads the undo journal.
	Edits func() ([]journal.Edit, error)
	// Roots, if set, returns the repository's roots.
	Roots    func() *roots.Index
	Redactor *redact.Redactor
	ReadOnly bool
}

// Status returns the status with only the root's own files. root is nil when its files do not load.
func (c Checkout) Status(ctx context.Context, root *config.Root) (Status, error) {
	status, err := c.Git.Status(ctx, dirsOf(root))
	if err == nil {
		status.Files, _ = c.split(ctx, root, status)
	}
	return status, err
}

// Fetch asks the remote for new commits, and changes no file of the root.
// If the branch has no upstream, the status compares it with the default branch.
func (c Checkout) Fetch(ctx context.Context) (Status, error) {
	if err := c.Git.Fetch(ctx); err != nil {
		return Status{}, err
	}
	status, err := c.Git.Status(ctx, dirsOf(nil))
	if status.Upstream == "" {
		status.Upstream, status.Behind = c.Git.DefaultBranch(ctx)
	}
	return status, err
}

// at evaluates the root at a revision. Ignored files and untracked variable files are read from disk.
func (c Checkout) at(ctx context.Context, root *config.Root, status Status, revision string) (*config.Root, error) {
	differing, err := c.Git.Differing(ctx, revision)
	if err != nil {
		return nil, err
	}
	varFiles := root.VarFiles()
	for _, file := range status.Files {
		switch {
		case !file.New || differing[file.Name]:
		case slices.Contains(varFiles, file.Name):
			delete(differing, file.Name)
		case slices.Contains(filesOf(root), file.Name):
			differing[file.Name] = false
		}
	}
	links := linksOf(root)
	for link, target := range links {
		if exists, differs := differing[target]; differs {
			differing[link] = exists
		}
	}
	return root.At(differing, func(name string) ([]byte, error) {
		if target, isLink := links[name]; isLink {
			name = target
		}
		return c.Git.Read(ctx, revision, name)
	})
}

// linksOf maps each file that the root reads through a symbolic link to the link's target.
func linksOf(root *config.Root) map[string]string {
	type key struct{}
	return config.Remember(root, key{}, func() map[string]string {
		links := map[string]string{}
		dir, _ := filepath.EvalSymlinks(root.Dir())
		for _, name := range root.Files() {
			target, _ := filepath.EvalSymlinks(filepath.Join(root.Dir(), name))
			if relative, err := filepath.Rel(dir, target); err == nil && relative != name {
				links[name] = relative
			}
		}
		return links
	})
}
