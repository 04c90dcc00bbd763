package review

import (
	"fmt"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
	"pvefleet/model/tfaddr"
)

// reasonsToReplace are Terraform's reasons for replacing a resource that could be updated in place.
var reasonsToReplace = []tfjson.ActionReason{
	tfjson.ActionReasonReplaceBecauseTainted, tfjson.ActionReasonReplaceByRequest, tfjson.ActionReasonReplaceByTriggers,
}

func (c *resourceChange) replacedAnyway() bool {
	return c.replaces() && slices.Contains(reasonsToReplace, c.reason)
}

func (c *resourceChange) tainted() bool { return c.reason == tfjson.ActionReasonReplaceBecauseTainted }

// explain finds the root causes of a change and its remedies. An upstream resource is explained before the guests that use it.
func (r *reviewer) explain(s *reviewedChange) {
	if s.explained {
		return
	}
	s.explained = true
	if cause := r.actionCause(s); cause.Kind != 0 {
		s.Why = []Cause{cause}
	} else {
		for _, difference := range s.decidingDifferences() {
			if cause := r.causeOf(s, difference); cause.Kind != 0 {
				s.Why = append(s.Why, cause)
			}
		}
	}
	if len(s.Why) == 0 && len(s.replacePaths) > 0 {
		s.Why = []Cause{{Kind: CauseForcingPaths, Names: s.replacePaths}}
	}
	if s.isGuest() {
		r.noteOwnFiles(s)
		r.offerRemedies(s)
	}
}

// decidingDifferences returns the differences that decide the impact.
func (s *reviewedChange) decidingDifferences() []impact.Difference {
	paths := provider.For(s.resourceType).Paths
	return slices.DeleteFunc(slices.Clone(s.Differences), func(d impact.Difference) bool {
		harmful := len(s.Lost) > 0 && d.Removed() || s.refusedAt(d.Path)
		switch s.Impact {
		case impact.Recreate:
			return d.Effect != impact.Replaces
		case impact.Stop:
			return !paths.Started.Is(d.Path) && !paths.Template.Is(d.Path) && s.was.Started && !harmful
		case impact.Restart, impact.Unknown:
			return d.Effect == impact.Live && !harmful
		}
		return false
	})
}

func (s *reviewedChange) refusedAt(path string) bool {
	return slices.ContainsFunc(s.Findings, func(f model.Finding) bool { return f.Severity == model.Blocker && f.Path == path })
}

// actionCause returns the cause of a change that no attribute explains, or the zero value.
func (r *reviewer) actionCause(s *reviewedChange) Cause {
	drift := r.driftOf(s)
	switch {
	case s.deposed:
		return Cause{Kind: CauseDeposed}
	case s.twin != nil && s.deletes():
		return renameCause(s, s.twin)
	case s.twin != nil:
		return renameCause(s.twin, s)
	case s.Impact == impact.Forget:
		return Cause{Kind: CauseRemovedBlock}
	case s.Impact == impact.Destroy:
		return r.destroyCause(s)
	case s.Impact == impact.Create && drift != nil && drift.Deleted:
		return Cause{Kind: CauseDeletedOutside}
	case s.Impact == impact.Unknown && !s.actions.Update():
		return Cause{Kind: CauseNewAction, Names: s.actionNames()}
	case s.replaces() && s.reason == tfjson.ActionReasonReplaceByTriggers:
		return r.triggerCause(s)
	case s.replacedAnyway():
		return Cause{Kind: CauseReason, Reason: string(s.reason)}
	}
	if other := r.shiftedFrom(s); other != nil {
		s.report(model.Warning, "index-shift",
			fmt.Sprintf("count goes by position: the guest that is now %s becomes %s, and the existing %s is not kept",
				s.was.Name, s.will.Name, s.will.Name),
			"Add moved blocks for the shifted indexes, or key the guests by name with for_each.")
		return Cause{Kind: CauseIndexShift}
	}
	return Cause{}
}

func (r *reviewer) destroyCause(s *reviewedChange) Cause {
	switch {
	case s.reason != "":
		return Cause{Kind: CauseReason, Reason: string(s.reason)}
	case r.keepsSomething:
		return Cause{Kind: CauseNotDeclared}
	}
	return Cause{Kind: CauseDestroyFlag}
}

func renameCause(old, next *reviewedChange) Cause {
	if tfaddr.Block(old.address) == tfaddr.Block(next.address) {
		return Cause{Kind: CauseKeyChange, Old: old.key, New: next.key}
	}
	return Cause{Kind: CauseAddressChange, Old: old.address, New: next.address}
}

// causeOf traces one difference: to the import, to drift, to another resource, or to the user's files. It may have no cause.
func (r *reviewer) causeOf(s *reviewedChange, difference impact.Difference) Cause {
	if outside, found := r.undoes(s, difference); found {
		return Cause{Kind: CauseDrift, Difference: outside}
	}
	if s.imported && difference.Effect == impact.Replaces && (difference.Added() || difference.WasUnset) {
		return Cause{Kind: CauseImport, Difference: difference}
	}
	if upstream := r.upstreamOf(s, difference); upstream != nil {
		return r.upstreamCause(s, difference, upstream)
	}
	descriptor := provider.For(s.resourceType)
	if descriptor.Kind == provider.Download && descriptor.Paths.Size.Is(difference.Path) {
		return Cause{Kind: CauseDownloadSize}
	}
	if !s.isGuest() && difference.Effect != impact.Replaces && s.after.Unknown(difference.Path) {
		return Cause{} // A recomputed value is a result of the change, not a cause.
	}
	s.edits = append(s.edits, difference)
	cause := Cause{Kind: CauseSetting, Difference: difference, Origins: r.originOf(s, difference)}
	// A file's values differ from guest to guest. Leaving them out lets the guests share one cause.
	if descriptor.Kind == provider.Upload && !descriptor.Paths.Node.Is(difference.Path) {
		cause.Kind = CauseFileSetting
	}
	return cause
}

func (r *reviewer) upstreamCause(s *reviewedChange, difference impact.Difference, upstream *reviewedChange) Cause {
	r.explain(upstream)
	s.upstream = append(s.upstream, upstream)
	if impact.IsFile(upstream.resourceType) {
		s.files = append(s.files, upstream.address)
		upstream.reachesGuests = true
	}
	cause := Cause{Kind: CauseUpstream, Difference: difference, Resource: tfaddr.Block(upstream.address), Action: upstream.Impact}
	if cause.Upstream = upstream.firstCause(); cause.Upstream == nil {
		cause.Origins = r.enablingFlagOf(upstream)
	}
	return cause
}

// firstCause returns a copy, so that a chain of causes can never lead back to itself.
func (s *reviewedChange) firstCause() *Cause {
	if len(s.Why) == 0 {
		return nil
	}
	return new(s.Why[0])
}
