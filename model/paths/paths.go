// Package paths has the rules for the names of a root's files.
package paths

import (
	"path/filepath"
	"strings"
)

// In returns where a file is, if a relative name starts at dir.
func In(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// IsVarFile reports whether a name is that of a variable file, in HCL or JSON.
func IsVarFile(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(name, ".json"), ".tfvars")
}

// IsAutoVarFile reports whether a name is that of a *.auto.tfvars file, in HCL or JSON.
func IsAutoVarFile(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(name, ".json"), ".auto.tfvars")
}
