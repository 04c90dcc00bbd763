package writing

import (
	"regexp"
	"strings"
)

var notInLabels = regexp.MustCompile(`[^\pL\d_-]`)

// BlockLabel turns a name into a valid label for a block.
func BlockLabel(name string) string {
	if name = notInLabels.ReplaceAllString(name, "_"); strings.IndexAny(name, "0123456789-") == 0 {
		return "vm_" + name
	}
	return name
}
