package review

import (
	"cmp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
	"pvefleet/model/lists"
)

// RemedyKind is a way to avoid an unwanted change.
type RemedyKind string

// The remedies.
const (
	// RemedyMove turns a destroy-and-create pair into a moved block.
	RemedyMove RemedyKind = "move"
	// RemedyAccept writes what the cluster has into the files.
	RemedyAccept RemedyKind = "accept"
	// RemedyRevert writes the recorded value back into the files.
	RemedyRevert RemedyKind = "revert"
	// RemedyIgnore adds the forcing attributes to ignore_changes.
	RemedyIgnore RemedyKind = "ignore"
	// RemedySkip plans again without this guest.
	RemedySkip RemedyKind = "skip"
)

// Remedy is one way to avoid a change, with the data needed for the edit.
type Remedy struct {
	Kind RemedyKind
	// Title says what it does: "keep the guest: ignore changes to vendor_data_file_id".
	Title string
	// Address is the resource that is edited.
	Address string
	// Moves maps old addresses to new ones: the guest's, and those of the resources that share its key.
	Moves map[string]string
	// Paths are the attributes to ignore.
	Paths []string
	// Restores are the values to write.
	Restores []Restore
}

// Restore is an attribute with the value that the cluster has for it.
type Restore struct {
	Address, Path string
	// Value contains what is at and below Path. It is empty for an attribute that is unset.
	Value model.Attributes
}

func (r *reviewer) offerRemedies(s *reviewedChange) {
	if r.plan.Errored && !s.deletes() {
		return
	}
	offer := func(remedy Remedy) {
		remedy.Address = cmp.Or(remedy.Address, s.address)
		s.Remedies = append(s.Remedies, remedy)
	}
	if s.twin != nil {
		old, next := s, s.twin
		if s.creates() {
			old, next = next, old
		}
		offer(Remedy{Kind: RemedyMove, Title: "keep the guest: record the rename with a moved block", Moves: r.movesFor(old, next)})
	}
	drifts := slices.DeleteFunc(slices.Clone(s.Differences), func(d impact.Difference) bool {
		_, drifted := r.undoes(s, d)
		return !drifted
	})
	if restores := append(s.deviceRestores(drifts), s.restores(drifts)...); len(restores) > 0 {
		offer(Remedy{Kind: RemedyAccept, Title: "accept the drift: write its " + labels(drifts) + " into the files", Restores: restores})
	}
	if restores, edited := s.editsToRevert(); edited {
		offer(Remedy{Kind: RemedyRevert, Title: "revert my edit", Restores: restores})
	}
	if paths := ignorable(s.replacePaths); s.Impact == impact.Recreate && len(paths) > 0 && !s.replacedAnyway() && !s.has("index-shift") {
		names := lists.Map(paths, attrpath.Last)
		title := "keep the guest: ignore changes to " + strings.Join(names, ", ")
		if s.key != "" {
			title = "keep the guest: ignore " + strings.Join(names, ", ") + " in its whole block"
		}
		offer(Remedy{Kind: RemedyIgnore, Title: title, Paths: paths})
	}
	if !r.plan.Errored {
		offer(Remedy{Kind: RemedySkip, Title: "leave it out of this apply"})
	}
}

// editsToRevert returns the values that edits to this resource, or to one upstream of it, replace.
// It also reports an edit that has no old value to write back, such as a removal.
func (s *reviewedChange) editsToRevert() (restores []Restore, edited bool) {
	restores = s.restores(s.edits)
	edited = len(s.edits) > 0 && !s.imported || s.Impact == impact.Destroy && s.reason != "" || s.twin != nil || s.has("index-shift")
	for _, upstream := range s.upstream {
		restores = append(restores, upstream.restores(upstream.edits)...)
		edited = edited || len(upstream.edits) > 0 || upstream.Impact == impact.Create && len(upstream.Why) == 0
	}
	return restores, edited
}

// restores returns the value that each setting has now, leaving out whole devices.
func (s *reviewedChange) restores(differences []impact.Difference) (restores []Restore) {
	for _, difference := range differences {
		if difference.Added() || difference.Removed() || difference.Sensitive && !difference.WasUnset {
			continue
		}
		restores = append(restores, s.restore(difference))
	}
	return restores
}

func (s *reviewedChange) restore(difference impact.Difference) Restore {
	value := model.Attributes{}
	for path, recorded := range s.before {
		if attrpath.Within(path, difference.OldPath()) {
			value[difference.Path+strings.TrimPrefix(path, difference.OldPath())] = recorded
		}
	}
	return Restore{Address: s.address, Path: difference.Path, Value: value}
}

// deviceRestores returns the devices that the plan would remove, and with no value those that it would add.
func (s *reviewedChange) deviceRestores(differences []impact.Difference) (restores []Restore) {
	for _, difference := range differences {
		switch {
		case provider.For(s.Type).DeviceAt(difference.Path) == nil:
		case difference.Added():
			restores = append(restores, Restore{Address: s.address, Path: difference.Path})
		case difference.Removed():
			restores = append(restores, s.restore(difference))
		}
	}
	return restores
}

func labels(differences []impact.Difference) string {
	names := lists.Map(differences, func(difference impact.Difference) string { return difference.Label })
	return strings.Join(names, ", ")
}

// ignorable returns the paths to ignore so that none forces replacement. A clone block is ignored whole.
func ignorable(replacePaths []string) (paths []string) {
	for _, path := range replacePaths {
		if attrpath.Within(path, "clone") {
			path = "clone"
		}
		if !slices.ContainsFunc(paths, func(outer string) bool { return attrpath.Within(path, outer) }) {
			paths = append(paths, path)
		}
	}
	return paths
}

// TargetsWithout returns the targets that plan everything except these guests and the files that only they use. It includes
// both addresses of every move, as Terraform requires.
func (r *Review) TargetsWithout(addresses []string) (targets []string) {
	unwanted, wanted := map[string]bool{}, map[string]bool{}
	for _, change := range r.Changes {
		left := slices.Contains(addresses, change.Address)
		unwanted[change.Address] = unwanted[change.Address] || left
		for _, file := range change.files {
			unwanted[file], wanted[file] = unwanted[file] || left, wanted[file] || !left
		}
	}
	for _, change := range r.Changes {
		if change.PreviousAddress != "" {
			targets = append(targets, change.PreviousAddress, change.Address)
		} else if !unwanted[change.Address] || wanted[change.Address] {
			targets = append(targets, change.Address)
		}
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

// Omits returns a refusal if a plan that was to leave out these guests still changes one of them.
func (r *Review) Omits(addresses []string) error {
	kept := r.where(func(c Change) bool { return slices.Contains(addresses, c.Address) && c.Impact != impact.Move })
	if len(kept) == 0 || r.Errored {
		return nil
	}
	return model.Errorf(model.ErrRefused, "%s cannot be left out: Terraform adds it back, since it is being moved or "+
		"something else in the plan depends on it. Plan again, and revert its edit or leave that out too", Names(kept))
}
