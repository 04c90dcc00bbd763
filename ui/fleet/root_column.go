package fleet

import (
	"cmp"
	"path"
	"slices"

	"pvefleet/model/roots"
	"pvefleet/ui/kit"
)

// placeholderScope prefixes the identity of an empty root's placeholder row. No root's path starts with a slash.
const placeholderScope = "//"

// Identity distinguishes guests that have the same address in two roots, or the same VMID on two clusters.
func (r row) Identity() string { return r.scope + r.Member.Identity() }

// isSameGuest recognises a guest that has been renamed, adopted or released.
func (r row) isSameGuest(other row) bool {
	return r.VMID() == other.VMID() && (r.from == nil || r.from.clusterAt == other.from.clusterAt)
}

// rootName is "" for an unmanaged guest, and for the guests of a root that is open alone.
func (r row) rootName() string {
	if r.from != nil && (r.Address() != "" || r.placeholder != "") {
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

func (r row) rootNotes() []string {
	switch {
	case r.placeholder != "":
		return []string{r.placeholder}
	case r.OtherRoot != "":
		owner := roots.Declaration{Name: r.OtherRoot, VarFile: r.OtherVarFile}
		return []string{"Declared in the root " + owner.Label() + ". Change it there."}
	}
	return nil
}

// withRootColumn puts ROOT after the name.
func (s *screen) withRootColumn(columns []kit.Column[row], width int) []kit.Column[row] {
	if !s.withRoots {
		return columns
	}
	// A root's name is cut later than a cluster's.
	least := max(min(s.rootNameWidth, width/6), width/10, 8)
	return slices.Insert(columns, 1, kit.Column[row]{Title: "ROOT", Width: s.rootWidth, Min: least, Cell: rootCell})
}

// measureRoots fixes the column's width, so that it does not change while the list scrolls.
func (s *screen) measureRoots() {
	s.rootWidth, s.rootNameWidth = 0, 0
	for i := 0; s.withRoots && i < len(s.all); i++ {
		s.rootWidth, s.rootNameWidth = max(s.rootWidth, len(rootCell(s.all[i]).Text)), max(s.rootNameWidth, len(s.all[i].rootName()))
	}
}

func countGuests(rows []row) (count int) {
	for i := range rows {
		if rows[i].placeholder == "" {
			count++
		}
	}
	return count
}
