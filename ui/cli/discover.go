package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/shell"
)

const allRootsHint = "The console, list, status, check and inventory also accept --all-roots."

// varFileAdvice names the variable files to choose from, if the root needs one.
func varFileAdvice(root *config.Root) string {
	if !slices.ContainsFunc(root.Findings(), func(f model.Finding) bool { return f.Code == config.CodeMissingVariable }) {
		return ""
	}
	choices := config.VarFileChoices(root.Dir())
	if !root.LacksVarFile(choices) {
		return exampleAdvice(root.Dir())
	}
	advice := "This root needs one of its variable files:"
	for _, choice := range choices {
		advice += "\n  --var-file " + shell.Word(choice)
	}
	return advice
}

// withVarFiles adds that advice to the error of a command that read the root.
func (a *app) withVarFiles(err error) error {
	root := a.session.LoadedRoot()
	if root == nil {
		return err
	}
	if advice := varFileAdvice(root); advice != "" {
		return fmt.Errorf("%w\n%s", err, advice)
	}
	return err
}

// exampleAdvice is for a fresh checkout of a root whose variable file is kept out of the repository.
func exampleAdvice(dir string) string {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		for _, suffix := range []string{".example", ".sample", ".template", ".dist"} {
			name, isExample := strings.CutSuffix(entry.Name(), suffix)
			if !isExample || !strings.HasSuffix(name, ".tfvars") {
				continue
			}
			if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
				return fmt.Sprintf("This root has only an example of its variable file: copy %s to %s, and fill it in.", entry.Name(), name)
			}
		}
	}
	return ""
}

// rootsBelow names the roots to choose from below a directory, on lines of their own.
func rootsBelow(dir string) string {
	var lines strings.Builder
	for _, site := range config.Discover(dir) {
		if site.Dir != "." {
			lines.WriteString("\n  -C " + shell.Word(fromWorkingDirectory(dir, site.Dir)))
		}
	}
	if lines.Len() == 0 {
		return ""
	}
	return "\nChoose one of the roots below it:" + lines.String()
}

// withRootsBelow adds the roots in subdirectories to a "no root" error.
func (a *app) withRootsBelow(err error) error {
	if !errors.Is(err, config.ErrNoRoot) || a.session.AllRoots {
		return err
	}
	if roots := rootsBelow(a.session.Dir); errors.Is(err, config.ErrTerragrunt) {
		return fmt.Errorf("%w%s", err, roots)
	} else if roots != "" {
		return model.Errorf(config.ErrNoRoot, "%s contains no Terraform files.%s\n%s", a.session.Dir, roots, allRootsHint)
	}
	return err
}

func fromWorkingDirectory(dir, below string) string {
	path := filepath.Join(dir, below)
	if working, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(working, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return path
}
