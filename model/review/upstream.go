package review

import (
	"slices"
	"strings"

	"pvefleet/model/impact"
	"pvefleet/model/tfaddr"
)

// upstreamOf returns the changed resource that a difference comes from, or nil.
func (r *reviewer) upstreamOf(s *reviewedChange, difference impact.Difference) *reviewedChange {
	unknown := s.after.Unknown(difference.Path)
	paths := &s.descriptor().Paths
	if paths.CloneOf.Is(difference.Path) || paths.CloneNode.Is(difference.Path) {
		for _, template := range r.withVMID[s.was.CloneOf] {
			changed := r.byAddress[template.address]
			if changed != nil && changed.after != nil && changed.changesClones(paths.CloneNode.Is(difference.Path)) {
				return changed
			}
		}
	}
	if !unknown {
		return nil
	}
	// The old value is the id of the file that it came from, which holds for dynamic blocks and locals too.
	if file := nearest(s, r.changedAmong(r.filesByID[s.before.Text(difference.OldPath())])); file != nil {
		return file
	}
	for _, reference := range r.referencesOf(s, difference.Path) {
		if upstream := r.referenced(s, reference); upstream != nil && upstream != s {
			return upstream
		}
	}
	if paths.Snippets.Is(difference.Path) {
		return r.newSnippets[s.key]
	}
	return nil
}

// changesClones reports whether a template's change is the one that its clone shows: of the node, or else of the VMID.
func (s *reviewedChange) changesClones(node bool) bool {
	if node {
		return s.was.Node != s.will.Node
	}
	return s.was.VMID != s.will.VMID
}

func (r *reviewer) changedAmong(resources []*resourceChange) (changed []*reviewedChange) {
	for _, resource := range resources {
		if s := r.byAddress[resource.address]; s != nil && s.creates() {
			changed = append(changed, s)
		}
	}
	return changed
}

// nearest picks, among the copies of a file, the one on the guest's node.
func nearest(s *reviewedChange, files []*reviewedChange) *reviewedChange {
	if len(files) == 0 {
		return nil
	}
	onSameNode := func(file *reviewedChange) bool { return file.descriptor().Paths.Node.Text(file.after) == s.will.Node }
	return files[max(slices.IndexFunc(files, onSameNode), 0)]
}

// referenced finds the changed instance that a reference, such as "a.b.id" or `a.b["k"]`, means for this guest.
func (r *reviewer) referenced(s *reviewedChange, reference string) *reviewedChange {
	if exact := r.byAddress[reference]; exact != nil {
		return exact
	}
	for block := tfaddr.Block(reference); strings.Contains(block, "."); block = block[:strings.LastIndexByte(block, '.')] {
		instances := r.instances[block]
		for _, key := range []string{tfaddr.Key(reference), s.key, s.will.Node} {
			if instance := r.keyed[instanceOf{block, key}]; instance != nil {
				return instance
			}
		}
		if len(instances) == 1 {
			return instances[0]
		}
	}
	return nil
}

// noteOwnFiles adds the files that are added and removed with a guest, which is created or destroyed.
func (r *reviewer) noteOwnFiles(s *reviewedChange) {
	for _, volume := range s.was.Snippets {
		for _, file := range r.filesByID[volume] {
			if file.deletes() {
				s.files = append(s.files, file.address)
			}
		}
	}
	if snippet := r.newSnippets[s.key]; snippet != nil && s.creates() {
		s.files = append(s.files, snippet.address)
	}
}
