package starter

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/lists"
)

// format is the value of starter_format in root/versions.tf.
const format = 1

var formatLine = regexp.MustCompile(`(?m)^\s*starter_format\s*=\s*(\d+)`)

// Write creates a root in dir. It never overwrites a file, and it writes all of its files or none.
func Write(dir string, options Options) error {
	files, err := render(options.WithDefaults())
	if err != nil {
		return err
	}
	if err := checkRoom(dir, files); err != nil {
		return err
	}
	for i, file := range files {
		if err := create(dir, file); err != nil {
			for _, written := range files[:i] {
				err = errors.Join(err, os.Remove(filepath.Join(dir, written.name)))
			}
			return fmt.Errorf("cannot write the root, so none of its files was kept: %w", err)
		}
	}
	return nil
}

// CheckRoom returns the error that Write would return for dir, so that init can fail before its prompts.
func CheckRoom(dir, starter string) error {
	files, err := render(Options{Starter: starter}.WithDefaults())
	if err != nil {
		return err
	}
	return checkRoom(dir, files)
}

func checkRoom(dir string, files []file) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot write a root there: %w", err)
	}
	versions, _ := os.ReadFile(filepath.Join(dir, "versions.tf"))
	if match := formatLine.FindSubmatch(versions); match != nil {
		if found, _ := strconv.Atoi(string(match[1])); found > format {
			return model.Errorf(model.ErrRefused, "%s contains a root of format %d, and this pvefleet writes format %d: "+
				"nothing was written; upgrade pvefleet, or choose another directory", dir, found, format)
		}
	}
	var conflicts []string
	for _, file := range files {
		if _, err := os.Lstat(filepath.Join(dir, file.name)); err == nil {
			conflicts = append(conflicts, file.name)
		}
	}
	// Terraform would merge any other root's files and state with the new ones.
	for _, entry := range entries {
		if slices.Contains([]string{".tf", ".tofu", ".tfvars", ".tfstate"}, filepath.Ext(strings.TrimSuffix(entry.Name(), ".json"))) {
			conflicts = append(conflicts, entry.Name())
		}
	}
	if len(conflicts) == 0 {
		return nil
	}
	named := model.FirstNames(lists.SortedSet(conflicts), 3)
	return model.Errorf(model.ErrRefused, "%s already contains %s: nothing was written, "+
		"because init never overwrites a file or adds to another root; choose another directory", dir, named)
}

func create(dir string, file file) error {
	path := filepath.Join(dir, file.name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	switch {
	case file.name == secretsFile:
		mode = 0o600
	case strings.HasPrefix(string(file.content), "#!"):
		mode = 0o755
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = out.Write(file.content)
	if err = errors.Join(err, out.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
