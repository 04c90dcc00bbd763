package configuring

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/paths"
)

// folders lists the usual playbook directories, relative to the Terraform root.
var folders = []string{"ansible", "ansible/playbooks", ".", "playbooks", "../ansible", "../ansible/playbooks"}

// playKey matches a key that only a play has, which tells a playbook from other YAML.
var playKey = regexp.MustCompile(`(?m)^\x{feff}?( {0,2}- +| {2,4})(hosts|(ansible\.builtin\.)?import_playbook):`)

// firstItem matches a document that is a list, as a playbook is and an inventory is not.
var firstItem = regexp.MustCompile(`\A\x{feff}?(\s*(#.*|---.*)?\n)*\s*-\s`)

// Playbooks lists a root's playbooks, relative to it. A site.yml, which by convention runs the others, comes first.
func Playbooks(root string) []string {
	var sites, others []string
	for _, folder := range folders {
		entries, _ := os.ReadDir(filepath.Join(root, folder))
		for _, entry := range entries {
			name := filepath.Join(folder, entry.Name())
			switch {
			case !isPlaybook(filepath.Join(root, name)):
			case stem(name) == "site":
				sites = append(sites, name)
			default:
				others = append(others, name)
			}
		}
	}
	return append(sites, others...)
}

func isPlaybook(path string) bool {
	if extension := filepath.Ext(path); extension != ".yml" && extension != ".yaml" {
		return false
	}
	content, _ := os.ReadFile(path)
	return firstItem.Match(content) && playKey.Match(content)
}

func stem(name string) string {
	return strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))
}

// findPlaybook accepts a path, a playbook's bare name, or "" if the choice is unambiguous.
func findPlaybook(root, name string) (string, error) {
	if info, err := os.Stat(paths.In(root, name)); err == nil && !info.IsDir() {
		return name, nil
	}
	all := Playbooks(root)
	matches := slices.DeleteFunc(slices.Clone(all), func(found string) bool {
		return name != "" && filepath.Base(found) != name && stem(found) != name
	})
	switch {
	case len(matches) == 1, len(matches) > 1 && name == "" && stem(matches[0]) == "site":
		return matches[0], nil
	case len(matches) > 1:
		return "", model.Errorf(model.ErrUsage, "name the playbook to run: %s", strings.Join(matches, ", "))
	case len(all) > 0:
		return "", model.Errorf(model.ErrUsage, "there is no playbook %s: choose from %s", name, strings.Join(all, ", "))
	default:
		return "",
			model.Errorf(model.ErrUsage, "found no playbook %s: keep playbooks in ansible/ or playbooks/, or give a path relative to the root",
				strings.TrimSpace(name+" in "+root))
	}
}

// workingDirectory returns the directory with the playbook's ansible.cfg. Ansible does not search parent directories.
func workingDirectory(playbook string) string {
	folder := filepath.Dir(playbook)
	for _, candidate := range []string{folder, filepath.Dir(folder)} {
		if _, err := os.Stat(filepath.Join(candidate, "ansible.cfg")); err == nil {
			return candidate
		}
	}
	return folder
}
