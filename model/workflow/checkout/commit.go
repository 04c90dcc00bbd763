package checkout

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/review"
	"pvefleet/model/workflow/editing"
)

const largestFile = 16 * model.MiB

// Reason is why a file of the root is not committed.
type Reason int

// The reasons.
const (
	// HasSecret is a secret that the last commit does not have.
	HasSecret Reason = iota + 1
	HasConflict
	// NotText is a binary or very large file, or a state under another name.
	NotText
)

// Refusal is a changed file of the root that is left out of the commit.
type Refusal struct {
	File   string
	Reason Reason
}

// Uncommitted is what a commit of the root would contain.
type Uncommitted struct {
	// Status has only the files that would be committed.
	Status
	// Diff is a unified diff with secrets masked. It also shows the tracked files that are refused for a secret.
	Diff string
	// Changes lists the effect on each guest.
	Changes []review.Change
	Refused []Refusal
	// Others lists changed files in the same directories that do not belong to the root.
	Others []string
	// Unseen lists the root's files that cannot be compared: git ignores them, or they are in a submodule or outside the repository.
	Unseen []string

	dir      string
	contents []edit.FileChange
}

// Uncommitted compares the root's own files with the last commit.
func (c Checkout) Uncommitted(ctx context.Context, root *config.Root) (*Uncommitted, error) {
	status, err := c.Git.Status(ctx, dirsOf(root))
	if err != nil {
		return nil, err
	}
	own, others := c.split(ctx, root, status)
	u := &Uncommitted{Status: status, Unseen: c.unseen(ctx, root, status), dir: root.Dir()}
	for _, file := range others {
		u.Others = append(u.Others, file.Name)
	}
	changed, err := c.readChanges(ctx, u, own)
	if err != nil {
		return nil, err
	}
	environments := environmentsOf(root, changed)
	roots := []*config.Root{root}
	// The old files may contain secrets that have since been removed, or moved to a name that does not mark them.
	if before, err := undone(root, changed); err == nil {
		roots = append(roots, before)
	}
	for _, change := range changed {
		if other := environments[change.File]; other != nil {
			roots = append(roots, other)
		}
	}
	stored := c.stored(ctx, u.Head, changed)
	var shown, leftOut []edit.FileChange
	for _, change := range changed {
		refused := change.After != nil && hasNewSecret(change.File, change.After, roots, stored+string(change.Before))
		if refused {
			u.Refused, leftOut = append(u.Refused, Refusal{change.File, HasSecret}), append(leftOut, change)
		} else {
			u.contents = append(u.contents, change)
		}
		if !refused || change.Before != nil {
			shown = append(shown, change)
		}
	}
	u.Files = slices.DeleteFunc(own, func(file File) bool {
		return !slices.ContainsFunc(u.contents, func(change edit.FileChange) bool { return change.File == file.Name })
	})
	u.Diff = c.Redactor.Own(editing.Diff(shown, roots...))
	// The message must not mention guests whose file is left out.
	if after, err := undone(root, leftOut); err == nil {
		u.Changes = changesOf(after, environments, u.contents)
	}
	return u, ctx.Err()
}

// stored joins the old files as the repository holds them, so that a secret that git-crypt encrypts does not count as committed.
func (c Checkout) stored(ctx context.Context, head string, changed []edit.FileChange) string {
	var text strings.Builder
	for _, change := range changed {
		if change.Before != nil {
			// If it cannot be read, its secrets count as new.
			content, _ := c.Git.Stored(ctx, head, change.File)
			text.Write(append(content, '\n'))
		}
	}
	return text.String()
}

// readChanges reads both versions of each file, and refuses conflicted and non-text files.
func (c Checkout) readChanges(ctx context.Context, u *Uncommitted, files []File) (changed []edit.FileChange, err error) {
	for _, file := range files {
		change := edit.FileChange{File: file.Name}
		change.After, err = readFile(filepath.Join(u.dir, file.Name))
		if err == nil && !file.New {
			change.Before, err = c.Git.Read(ctx, u.Head, file.Name)
		}
		switch {
		case file.Conflicted:
			u.Refused = append(u.Refused, Refusal{file.Name, HasConflict})
		case errors.Is(err, errNotText), !isText(change.After), !isText(change.Before):
			u.Refused = append(u.Refused, Refusal{file.Name, NotText})
		case err != nil:
			return nil, fmt.Errorf("cannot compare %s with the last commit: %w", file.Name, err)
		case file.Deleted && change.After != nil:
			// After "git rm --cached", a commit of the file would track it again.
			u.Others = append(u.Others, file.Name)
		case !same(change.Before, change.After):
			changed = append(changed, change)
		}
	}
	return changed, nil
}

var errNotText = errors.New("it is not a text file")

// readFile returns nil for a file that is gone, and the target of a symbolic link, as git stores it.
func readFile(path string) ([]byte, error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := os.Readlink(path)
		return []byte(target), err
	case !info.Mode().IsRegular() || info.Size() > int64(largestFile):
		return nil, errNotText
	}
	return os.ReadFile(path)
}

// isText also rules out a saved plan, which is a zip file, and a state.
func isText(content []byte) bool {
	isState := bytes.Contains(content, []byte(`"terraform_version":`)) && bytes.Contains(content, []byte(`"lineage":`))
	return !isState && bytes.IndexByte(content, 0) < 0
}

// same distinguishes an empty file from a missing one.
func same(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

// CheckFinished refuses a commit in the middle of a rebase or the like: it would replace the commit that git has stopped at.
func (s Status) CheckFinished() error {
	if s.Unfinished == "" {
		return nil
	}
	return model.Errorf(model.ErrRefused, "git is in the middle of a %s: run git %[1]s --continue or --abort first", s.Unfinished)
}

// Commit commits the files as they were shown, and returns the abbreviated commit. Whatever else is staged stays staged.
func (c Checkout) Commit(ctx context.Context, u *Uncommitted, message string) (string, error) {
	switch message = strings.TrimSpace(message); {
	case c.ReadOnly:
		return "", model.Errorf(model.ErrRefused, "--read-only forbids a commit")
	case len(u.Files) == 0:
		return "", model.Errorf(model.ErrRefused, "the root has nothing to commit")
	case message == "":
		return "", model.Errorf(model.ErrRefused, "the commit message is empty: write one")
	}
	status, err := c.Git.Status(ctx, dirsOf(nil))
	if err = cmp.Or(err, status.CheckFinished()); err != nil {
		return "", err
	}
	for _, change := range u.contents {
		if now, err := readFile(filepath.Join(u.dir, change.File)); err != nil || !same(now, change.After) {
			return "", model.Errorf(model.ErrRefused, "%s has changed since its diff was shown, so nothing was committed: review it again",
				change.File)
		}
	}
	return c.Git.Commit(ctx, u.Files, message+"\n")
}
