package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model/workflow/checkout"
)

// place is the root's location in its repository.
type place struct {
	// prefix is the root's path from the top of the working tree.
	prefix  string
	gitDirs []string
	shallow bool
}

func (g Git) place(ctx context.Context) (place, error) {
	output, err := g.read(ctx, "rev-parse", "--is-shallow-repository", "--absolute-git-dir", "--git-common-dir", "--show-prefix")
	lines := strings.SplitN(strings.TrimSuffix(output, "\n"), "\n", 4)
	if err != nil || len(lines) < 4 {
		return place{}, errors.Join(checkout.ErrNoRepository, err)
	}
	// A linked worktree has a directory of its own, and shares the common one.
	if !filepath.IsAbs(lines[2]) {
		lines[2] = lines[1]
	}
	return place{prefix: filepath.Clean(lines[3]), gitDirs: slices.Compact(lines[1:3]), shallow: lines[0] == "true"}, nil
}

// unfinished names the command that git has stopped in, from the files that it keeps meanwhile.
func (p place) unfinished() string {
	for _, mark := range []struct{ file, command string }{
		{"rebase-merge", "rebase"}, {"rebase-apply/rebasing", "rebase"},
		{"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if _, err := os.Stat(filepath.Join(p.gitDirs[0], mark.file)); err == nil {
			return mark.command
		}
	}
	return ""
}

// fromRoot converts a path relative to the top of the working tree into one relative to the root.
func (p place) fromRoot(path string) string {
	relative, _ := filepath.Rel(p.prefix, path)
	return relative
}

// pathspecs drops paths outside the repository, which git would reject.
func (p place) pathspecs(paths []string) []string {
	outside := func(path string) bool { return !filepath.IsLocal(filepath.Join(p.prefix, path)) }
	return literal(slices.DeleteFunc(slices.Clone(paths), outside))
}

// literal stops git from interpreting * or a leading : or - in a path.
func literal(paths []string) []string {
	specs := []string{"--"}
	for _, path := range paths {
		specs = append(specs, ":(literal)"+path)
	}
	return specs
}

// Status implements checkout.Git.
func (g Git) Status(ctx context.Context, dirs []string) (checkout.Status, error) {
	at, err := g.place(ctx)
	if err != nil {
		return checkout.Status{}, err
	}
	output, err := g.read(ctx, append([]string{
		"status", "--porcelain=v2", "-z", "--branch", "--ahead-behind", "--no-renames", "--untracked-files=all", "--ignore-submodules",
	}, at.pathspecs(dirs)...)...)
	status, upstream := checkout.Status{GitDirs: at.gitDirs, Unfinished: at.unfinished()}, ""
	listed := map[string]bool{}
	for _, record := range records(output) {
		header, isHeader := strings.CutPrefix(record, "# ")
		switch name, value, _ := strings.Cut(header, " "); {
		case !isHeader:
			// After "git rm --cached", a file is listed as deleted and then again as untracked.
			if file := at.fileOf(record); !listed[file.Name] {
				status.Files, listed[file.Name] = append(status.Files, file), true
			}
		case name == "branch.oid" && value != "(initial)":
			status.Head = value
		case name == "branch.head" && value != "(detached)":
			status.Branch = value
		case name == "branch.upstream":
			upstream = value
		case name == "branch.ab": // It is missing when the upstream branch has been deleted.
			status.Upstream = upstream
			_, _ = fmt.Sscanf(value, "+%d -%d", &status.Ahead, &status.Behind)
		}
	}
	return status, err
}

// fileOf reads one record of git-status(1)'s porcelain format 2.
func (p place) fileOf(record string) (file checkout.File) {
	var fields []string
	switch record[0] {
	case '1':
		fields = strings.SplitN(record, " ", 9)
		file.New, file.Deleted = fields[3] == "000000" || fields[1] == ".A", strings.Contains(fields[1], "D")
	case 'u':
		fields, file.Conflicted = strings.SplitN(record, " ", 11), true
	default:
		fields, file.New, file.Untracked = strings.SplitN(record, " ", 2), true, true
	}
	file.Name = p.fromRoot(fields[len(fields)-1])
	return file
}

// Differing implements checkout.Git. Unlike "git diff", diff-index never refreshes the index.
func (g Git) Differing(ctx context.Context, revision string) (map[string]bool, error) {
	at, err := g.place(ctx)
	if err != nil {
		return nil, err
	}
	output, err := g.read(ctx, "diff-index", "--raw", "-z", "--no-renames", "--ignore-submodules", revision, "--")
	differing := map[string]bool{}
	for pair := range slices.Chunk(records(output), 2) {
		// The record opens with the revision's mode: that of a file, of none, or of a link, which is left as it is on disk.
		if isFile := strings.HasPrefix(pair[0], ":100"); isFile || strings.HasPrefix(pair[0], ":000") {
			differing[at.fromRoot(pair[1])] = isFile
		}
	}
	return differing, err
}

// Read implements checkout.Git. The filters undo line-ending conversion and git-crypt.
func (g Git) Read(ctx context.Context, revision, file string) ([]byte, error) {
	content, err := g.read(ctx, "cat-file", "--filters", revision+":./"+file)
	return []byte(content), err
}

// Stored implements checkout.Git.
func (g Git) Stored(ctx context.Context, revision, file string) ([]byte, error) {
	content, err := g.read(ctx, "cat-file", "blob", revision+":./"+file)
	return []byte(content), err
}

// Tracked implements checkout.Git.
func (g Git) Tracked(ctx context.Context, dirs []string) ([]string, error) {
	at, err := g.place(ctx)
	if err != nil {
		return nil, err
	}
	output, err := g.read(ctx, append([]string{"ls-files", "-z"}, at.pathspecs(dirs)...)...)
	return records(output), err
}

// MergeBase implements checkout.Git.
func (g Git) MergeBase(ctx context.Context, revision string) (string, error) {
	return g.line(ctx, "merge-base", "HEAD", revision)
}

// DefaultBranch implements checkout.Git. Only a clone sets origin/HEAD, so a checkout in CI has none.
func (g Git) DefaultBranch(ctx context.Context) (name string, behind int) {
	for _, branch := range []string{"HEAD", "main", "master"} {
		if name, err := g.line(ctx, "rev-parse", "--verify", "--abbrev-ref", "refs/remotes/origin/"+branch); err == nil {
			count, _ := g.line(ctx, "rev-list", "--count", "HEAD.."+name, "--")
			behind, _ = strconv.Atoi(count)
			return name, behind
		}
	}
	return "", 0
}

// History implements checkout.Git.
func (g Git) History(ctx context.Context, dirs []string, limit int) (commits []checkout.Commit, err error) {
	at, err := g.place(ctx)
	if err != nil || at.shallow {
		return nil, cmp.Or(err, errors.New("a shallow clone has no history"))
	}
	// With no name set, no commit is the user's.
	author, _ := g.read(ctx, "var", "GIT_AUTHOR_IDENT")
	output, err := g.read(ctx, append([]string{
		"rev-list", "--no-merges", "--format=%H <%ae>", "--max-count=" + strconv.Itoa(limit), "HEAD",
	}, at.pathspecs(dirs)...)...)
	for line := range strings.Lines(strings.ToLower(output)) {
		if id, email, _ := strings.Cut(strings.TrimSpace(line), " "); id != "commit" {
			commits = append(commits, checkout.Commit{ID: id, Mine: strings.Contains(strings.ToLower(author), email)})
		}
	}
	return commits, err
}

// Commit implements checkout.Git.
func (g Git) Commit(ctx context.Context, files []checkout.File, message string) (string, error) {
	var names, untracked []string
	for _, file := range files {
		if names = append(names, file.Name); file.Untracked {
			untracked = append(untracked, file.Name)
		}
	}
	// --only rejects files that are not in the index.
	if len(untracked) > 0 {
		if err := g.write(ctx, "", append([]string{"add", "--intent-to-add"}, literal(untracked)...)...); err != nil {
			return "", err
		}
	}
	err := g.write(ctx, message, append([]string{"commit", "--quiet", "--only", "--cleanup=whitespace", "--file=-"}, literal(names)...)...)
	if err != nil && len(untracked) > 0 {
		forget := append([]string{"rm", "--cached", "--quiet", "--force"}, literal(untracked)...)
		err = errors.Join(err, g.write(context.WithoutCancel(ctx), "", forget...))
	}
	if err != nil {
		return "", err
	}
	return g.line(ctx, "rev-parse", "--short", "HEAD")
}

// Fetch implements checkout.Git.
func (g Git) Fetch(ctx context.Context) error { return g.write(ctx, "", "fetch", "--quiet") }
