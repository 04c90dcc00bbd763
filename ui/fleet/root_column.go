package fleet

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"pvefleet/model/roots"
	"pvefleet/ui/kit"
)

// standIn is the row of a root that has no guest to show.
type standIn struct {
	words    string
	style    kit.Style
	sentence string
}

// standInScope starts the identity of a stand-in. No root's path starts with a slash.
const standInScope = "//"

// Identity tells apart the guests that have the same address in two roots, or the same VMID on two clusters.
func (r row) Identity() string { return r.scope + r.Member.Identity() }

// isSameGuest recognises a guest that has been renamed, adopted or released.
func (r row) isSameGuest(other row) bool {
	return r.VMID() == other.VMID() && (r.from == nil || r.from.clusterAt == other.from.clusterAt)
}

// rootName is "" for an unmanaged guest, and for the guests of a root that is open alone.
func (r row) rootName() string {
	if r.from != nil && (r.Address() != "" || r.standIn != nil) {
		return r.from.name
	}
	return r.OtherRoot
}

// rootNames are the values that root: finds a row by.
func (r row) rootNames() []string {
	if name := r.rootName(); name != "" {
		return []string{name, path.Base(name)}
	}
	return nil
}

func (r row) clusterNames() []string {
	if r.from == nil {
		return nil
	}
	return []string{r.from.cluster}
}

// rootCell names the cluster of an unmanaged guest, where there are several.
func rootCell(r row) kit.Cell {
	switch name := r.rootName(); {
	case name != "":
		return kit.Cell{Text: name}
	case r.from.all.clusters > 1:
		return kit.Cell{Text: "@" + r.from.cluster, Style: kit.Dim}
	}
	return kit.Cell{Text: "–", Style: kit.Dim}
}

func otherRootCell(r row) kit.Cell {
	where := r.OtherRoot
	if r.from != nil || where == "." {
		where = cmp.Or(r.OtherVarFile, "another root")
	}
	return kit.Cell{Text: "in " + where, Style: kit.Dim}
}

func (r row) rootRemarks() []string {
	switch {
	case r.standIn != nil:
		return []string{r.standIn.sentence}
	case r.OtherRoot != "":
		return []string{"Declared in the root " + roots.Declaration{Name: r.OtherRoot, VarFile: r.OtherVarFile}.Label() + ". Change it there."}
	}
	return nil
}

// withRootColumn puts ROOT after the name, and leaves the row of a root with no guests empty but for the reason.
func (s *screen) withRootColumn(columns []kit.Column[row], width int) []kit.Column[row] {
	if !s.withRoots {
		return columns
	}
	for i, column := range columns {
		columns[i].Cell = func(r row) kit.Cell {
			switch {
			case r.standIn == nil:
				return column.Cell(r)
			case i == 0:
				return kit.Cell{Text: "–", Style: kit.Dim}
			case strings.HasPrefix(column.Title, syncTitle):
				return kit.Cell{Text: r.standIn.words, Style: r.standIn.style}
			}
			return kit.Cell{}
		}
	}
	// A root's name is cut later than a cluster's.
	least := max(min(s.rootNameWidth, width/6), width/10, 8)
	return slices.Insert(columns, 1, kit.Column[row]{Title: "ROOT", Width: s.rootWidth, Min: least, Cell: rootCell})
}

// measureRoots keeps the column as wide while the list scrolls.
func (s *screen) measureRoots() {
	s.rootWidth, s.rootNameWidth = 0, 0
	for i := 0; s.withRoots && i < len(s.all); i++ {
		s.rootWidth, s.rootNameWidth = max(s.rootWidth, len(rootCell(s.all[i]).Text)), max(s.rootNameWidth, len(s.all[i].rootName()))
	}
}

func countGuests(rows []row) (count int) {
	for i := range rows {
		if rows[i].standIn == nil {
			count++
		}
	}
	return count
}
