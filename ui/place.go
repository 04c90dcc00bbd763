package ui

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"pvefleet/model/config"
	"pvefleet/model/redact"
	"pvefleet/ui/kit"
	"pvefleet/ui/session"
)

// place is the root, the workspace and the variable files that the console works on.
type place struct {
	name       string
	production bool
}

// placeOf always names the workspace, since the wrong one means the wrong fleet. The root is nil until it is read.
func placeOf(s *session.Session, root *config.Root) place {
	name := shortPath(s.Dir)
	if s.AllRoots && s.RootName() != "." && strings.HasSuffix(s.RootName(), name) {
		name = s.RootName()
	}
	var automatic []string
	if root != nil {
		name += "/" + root.Workspace()
		automatic = root.VarFiles()
	}
	for _, file := range s.VarFiles {
		name += " " + shortPath(file)
	}
	for _, file := range automatic {
		if file = filepath.Base(file); namedLikeProduction(file) && !strings.Contains(name, file) {
			name += " " + file
		}
	}
	return place{redact.Printable(name), namedLikeProduction(name)}
}

// shortPath returns the base name. It keeps the parent folder if that is named like production, as in prod/kubernetes.
func shortPath(path string) string {
	if above := filepath.Base(filepath.Dir(path)); namedLikeProduction(above) {
		return above + "/" + filepath.Base(path)
	}
	return filepath.Base(path)
}

var nameWords = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+|[/ ]`)

// namedLikeProduction matches prod01 and shopProd, but not products, preprod or non-prod.
func namedLikeProduction(name string) bool {
	negated := false
	for _, word := range nameWords.FindAllString(name, -1) {
		word = strings.ToLower(word)
		if !negated && slices.Contains([]string{"prod", "production", "prd"}, word) {
			return true
		}
		negated = slices.Contains([]string{"pre", "non", "not", "no"}, word)
	}
	return false
}

func (p place) border() kit.Style {
	if p.production {
		return kit.Production
	}
	return kit.Border
}

func (p place) accent() kit.Style {
	if p.production {
		return kit.Production
	}
	return kit.Accent
}
