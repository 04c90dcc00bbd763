package tfrunner

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// childGroups returns the process groups that this process's children lead. terraform-exec
// creates one for Terraform on Linux but does not expose its id. Elsewhere there is no /proc,
// and Terraform shares the group of this process.
func childGroups() (groups []int) {
	self := strconv.Itoa(os.Getpid())
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		// The state, the parent and the group follow the name, which may itself contain parentheses.
		fields := strings.Fields(string(content[strings.LastIndexByte(string(content), ')')+1:]))
		if len(fields) < 3 || fields[1] != self || fields[2] != filepath.Base(filepath.Dir(path)) {
			continue
		}
		if group, err := strconv.Atoi(fields[2]); err == nil {
			groups = append(groups, group)
		}
	}
	return groups
}
