package checkout

import (
	"context"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pvefleet/model/config"
)

var (
	// rootFileName matches the files in a root's directory that are its own whether or not they are read.
	rootFileName = regexp.MustCompile(`^(?:[^./#][^/]*\.(?:tf|tofu|tfvars)(?:\.json)?|\.terraform\.lock\.hcl|\.gitignore)$`)
	stateOrPlan  = regexp.MustCompile(`(\.tfstate(\.\d+)?(\.backup)?|\.tfplan|(^|/)tfplan)$`)
)

// IsStateOrPlan reports whether a file name is that of a state or a saved plan.
func IsStateOrPlan(name string) bool { return stateOrPlan.MatchString(name) }

// filesOf returns the files that the root reads, and the variable files in its folder that it could be given.
func filesOf(root *config.Root) []string {
	type key struct{}
	return config.Remember(root, key{}, func() []string {
		// An unused file in ../vars may be another root's.
		choices := slices.DeleteFunc(config.VarFileChoices(root.Dir()), func(name string) bool { return !filepath.IsLocal(name) })
		return slices.Concat(root.Files(), slices.Collect(maps.Values(linksOf(root))), choices)
	})
}

// dirsOf returns the root's directory, and outside directories that contain its files.
func dirsOf(root *config.Root) []string {
	dirs := []string{"."}
	if root == nil {
		return dirs
	}
	for _, name := range filesOf(root) {
		if dir := filepath.Dir(name); !filepath.IsLocal(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// split separates the root's own changed files from others, such as a README, a state or a nested root's files.
func (c Checkout) split(ctx context.Context, root *config.Root, status Status) (own, others []File) {
	var committed *config.Root
	if root != nil && slices.ContainsFunc(status.Files, func(f File) bool { return f.Deleted && !owns(root, f.Name) }) {
		// Only the last commit shows whether a deleted file belonged to the root.
		committed, _ = c.at(ctx, root, status, status.Head)
	}
	for _, file := range status.Files {
		if owns(root, file.Name) || file.Deleted && owns(committed, file.Name) {
			own = append(own, file)
		} else {
			others = append(others, file)
		}
	}
	return own, others
}

func owns(root *config.Root, name string) bool {
	if IsStateOrPlan(name) {
		return false
	}
	return rootFileName.MatchString(name) || root != nil && (slices.Contains(filesOf(root), name) || mentions(root, name))
}

// mentions finds a file that the provider reads by itself, such as a snippet that is uploaded from its path.
func mentions(root *config.Root, name string) bool {
	type key struct{}
	paths := config.Remember(root, key{}, func() map[string]bool {
		paths := map[string]bool{}
		for _, resource := range root.Resources() {
			// local_file and local_sensitive_file write their path, often with a credential such as a kubeconfig.
			if strings.HasPrefix(resource.Type, "local_") {
				continue
			}
			for _, value := range resource.Attributes {
				if filepath.Ext(value.Text) != "" && !strings.Contains(value.Text, "\n") {
					paths[filepath.Clean(value.Text)] = true
				}
			}
		}
		return paths
	})
	return paths[name] || paths[filepath.Join(root.Dir(), name)]
}

// unseen returns the files that the root reads, and that git neither tracks nor lists as new.
func (c Checkout) unseen(ctx context.Context, root *config.Root, status Status) []string {
	seen, err := c.Git.Tracked(ctx, dirsOf(root))
	if err != nil {
		return nil
	}
	for _, file := range status.Files {
		seen = append(seen, file.Name)
	}
	return slices.DeleteFunc(root.Files(), func(name string) bool { return slices.Contains(seen, name) })
}
