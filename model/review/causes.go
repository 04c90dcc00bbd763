package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/tfaddr"
)

// explain traces a change to its first causes, and offers the remedies that suit them.
// An upstream resource is explained before the guests that it reaches.
func (r *reviewer) explain(s *subject) {
	if s.explained {
		return
	}
	s.explained = true
	if cause := r.actionCause(s); cause != "" {
		s.Causes = []string{cause}
	} else {
		for _, difference := range s.deciding() {
			if cause := r.causeOf(s, difference); cause != "" && !slices.Contains(s.Causes, cause) {
				s.Causes = append(s.Causes, cause)
			}
		}
	}
	if len(s.Causes) == 0 && len(s.replacePaths) > 0 {
		s.Causes = []string{strings.Join(s.replacePaths, ", ") + " cannot be changed in place"}
	}
	if s.isGuest() {
		r.noteOwnFiles(s)
		r.offerRemedies(s)
	}
}

// deciding returns the differences that decide the impact.
func (s *subject) deciding() []impact.Difference {
	return slices.DeleteFunc(slices.Clone(s.Differences), func(d impact.Difference) bool {
		switch s.Impact {
		case impact.Recreate:
			return d.Effect != impact.Replaces
		case impact.Stop:
			return d.Path != "started" && d.Path != "template" && s.was.Started && (len(s.Loses) == 0 || d.After != "") && !s.refusedAt(d.Path)
		case impact.Restart, impact.Unknown:
			return d.Effect == impact.Live && (len(s.Loses) == 0 || d.After != "") && !s.refusedAt(d.Path)
		}
		return false
	})
}

func (s *subject) refusedAt(path string) bool {
	return slices.ContainsFunc(s.Findings, func(f model.Finding) bool { return f.Severity == model.Blocker && f.Path == path })
}

var reasons = map[string]string{
	"replace_because_tainted":           "it is tainted: a create or a provisioner failed on it, or it was tainted by hand",
	"replace_by_request":                "its replacement was asked for with -replace",
	"replace_by_triggers":               "something in its replace_triggered_by changes",
	"delete_because_no_resource_config": "its resource block is no longer in the files",
	"delete_because_no_module":          "its module, or its key in that module's for_each, is no longer in the files",
	"delete_because_wrong_repetition":   "its block changed between count, for_each and neither, with no moved block",
	"delete_because_count_index":        "count is lower now, and the last indexes go, whichever entry was removed",
	"delete_because_each_key":           "its key is no longer in the files",
	"delete_because_no_move_target":     "it is moved to an address that the files do not declare",
}

// actionCause returns the cause of a change that no attribute explains, or "".
func (r *reviewer) actionCause(s *subject) string {
	drift := r.driftOf(s)
	switch {
	case s.deposed:
		return "it is left over from a create_before_destroy that failed halfway"
	case s.twin != nil && s.deletes():
		return renameCause(s, s.twin)
	case s.twin != nil:
		return renameCause(s.twin, s)
	case s.Impact == impact.Forget:
		return "a removed block lets go of it"
	case s.Impact == impact.Destroy:
		return r.destroyCause(s)
	case s.Impact == impact.Create && drift != nil && drift.Deleted:
		return "it was deleted outside Terraform"
	case s.Impact == impact.Unknown && !s.does("update"):
		return fmt.Sprintf("Terraform plans %q, which this pvefleet does not know", strings.Join(s.actions, ", "))
	case s.replaces() && s.reason == "replace_by_triggers":
		return r.triggerCause(s)
	case s.replaces() && reasons[s.reason] != "":
		return reasons[s.reason]
	}
	if other := r.shiftedFrom(s); other != nil {
		s.report(model.Warning, "index-shift",
			fmt.Sprintf("count goes by position: the guest that is %s now becomes %s, and the real %s is not kept", s.was.Name, s.will.Name, s.will.Name),
			"Add moved blocks for the shifted indexes, or key the guests by name with for_each.")
		return "its index shifted, as an earlier entry of its list was removed or added"
	}
	return ""
}

func (r *reviewer) destroyCause(s *subject) string {
	switch {
	case s.reason != "":
		return cmp.Or(reasons[s.reason], "Terraform gives the reason "+s.reason)
	case r.keepsSomething:
		return "it is no longer in the files"
	}
	return "the plan was made with -destroy"
}

func renameCause(old, next *subject) string {
	if tfaddr.Block(old.address) == tfaddr.Block(next.address) {
		return fmt.Sprintf("its key changed from %s to %s, with no moved block", old.key, next.key)
	}
	return fmt.Sprintf("its address changed from %s to %s, with no moved block", old.address, next.address)
}

// causeOf traces one difference: to the import, to drift, to another resource, or to the user's files. It may have no cause.
func (r *reviewer) causeOf(s *subject, difference impact.Difference) string {
	if outside, found := r.undoes(s, difference); found {
		return "it was changed outside Terraform (" + outside.String() + "), and the files still say otherwise"
	}
	if s.imported && difference.Effect == impact.Replaces && (difference.Before == "" || difference.Before == impact.ShownUnset) {
		return "an import cannot read back its " + difference.Label + ", which the files set"
	}
	if upstream := r.upstreamOf(s, difference); upstream != nil {
		return r.upstreamCause(s, difference, upstream)
	}
	if impact.IsDownload(s.resourceType) && difference.Path == "size" {
		return "the file at its URL, or the stored copy, changed size"
	}
	if !s.isGuest() && difference.Effect != impact.Replaces && s.after.Unknown(difference.Path) {
		return "" // What the provider works out anew follows from the change, and is no cause of it.
	}
	s.edits = append(s.edits, difference)
	cause := difference.String()
	// A file's own values differ from guest to guest, and its cause is to read the same for all.
	if s.resourceType == impact.TypeFile && difference.Label != "node" {
		cause = "its " + difference.Label + " changes"
	}
	if origin := r.originOf(s, difference); origin != "" {
		return cause + From + origin
	}
	return cause
}

func (r *reviewer) upstreamCause(s *subject, difference impact.Difference, upstream *subject) string {
	r.explain(upstream)
	s.upstream = append(s.upstream, upstream)
	if impact.IsFile(upstream.resourceType) {
		s.files = append(s.files, upstream.address)
		upstream.reachesGuests = true
	}
	verbs := map[impact.Impact]string{impact.Create: "created", impact.Recreate: "replaced", impact.Destroy: "deleted"}
	cause := fmt.Sprintf("its %s (%s) is %s", difference.Label, tfaddr.Block(upstream.address), cmp.Or(verbs[upstream.Impact], "changed"))
	if len(upstream.Causes) > 0 {
		return cause + From + upstream.Causes[0]
	}
	if flag := r.switchOf(upstream); flag != "" {
		return cause + From + flag
	}
	return cause
}
