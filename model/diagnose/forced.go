package diagnose

import (
	"regexp"
	"slices"
	"strings"
)

const forcedMark = "# forces replacement"

// planToken matches the structure of a planned resource. Heredocs and strings are matched only to skip them.
var planToken = regexp.MustCompile(`<<-?EOT.*? EOT\b|([\w-]+|"[^"\s]+") = |"(?:[^"\\]|\\.)*"|(\w+) \{|[{}]|` + forcedMark)

// forcedPaths returns the attributes that a plan's text marks as forcing a replacement, such as efi_disk.type.
// Those inside a marked block are left out.
func forcedPaths(text string) (paths []string) {
	if !strings.Contains(text, forcedMark) {
		return nil
	}
	var open []string
	last := ""
	for _, token := range planToken.FindAllStringSubmatch(text, -1) {
		switch {
		case token[1] != "":
			last = strings.Trim(token[1], `"`)
		case token[2] != "":
			open, last = append(open, token[2]), ""
		case token[0] == "{":
			open, last = append(open, last), ""
		case token[0] == "}" && len(open) > 0:
			open, last = open[:len(open)-1], open[len(open)-1]
		case token[0] == forcedMark || strings.HasPrefix(token[0], "<<-EOT "+forcedMark):
			path := strings.Join(strings.Fields(strings.Join(open, " ")+" "+last), ".")
			if path != "" && !slices.ContainsFunc(paths, func(outer string) bool { return strings.HasPrefix(path+".", outer+".") }) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
