package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/impact"
	"pvefleet/model/review"
)

// Annotate adds findings to the top of a review if the plan may come from the wrong files: the state belongs to another
// variable file, or another branch or root declares the guests. It removes the "revert my edit" remedy from
// changes that the user's edits did not cause. With no git, only the undo journal shows what the user did.
func (c Checkout) Annotate(
	ctx context.Context, reviewed *review.Review, root *config.Root, readState func(context.Context) (*model.State, error),
) {
	changes := slices.DeleteFunc(slices.Clone(reviewed.Changes), func(change review.Change) bool {
		return !change.Guest || change.Deposed != ""
	})
	if len(changes) == 0 {
		return
	}
	shared := c.sharedWithSiblings(changes, root)
	var found blame
	if finding := c.wrongVarFileOf(ctx, changes, root, readState); finding != nil {
		found = blame{findings: []model.Finding{*finding}, unedited: changes}
	} else if status, err := c.Git.Status(ctx, dirsOf(root)); err == nil && status.Head != "" {
		found = c.blame(ctx, changes, root, status)
	} else {
		found.unedited = c.notInJournal(slices.DeleteFunc(changes, func(change review.Change) bool { return !needsUndo(change) }))
	}
	found.findings = append(found.findings, shared...)
	review.Mask(nil, found.findings, c.Redactor)
	reviewed.Findings = slices.Insert(reviewed.Findings, 0, found.findings...)
	unedited := addressesOf(found.unedited)
	for i, change := range reviewed.Changes {
		if unedited[change.Address] {
			reviewed.Changes[i].Remedies = slices.DeleteFunc(slices.Clone(change.Remedies), isRevert)
		}
	}
}

// wrongVarFileOf reads the state only if the plan touches a guest that exists, and the root has a choice of variable files.
func (c Checkout) wrongVarFileOf(
	ctx context.Context, changes []review.Change, root *config.Root, readState func(context.Context) (*model.State, error),
) *model.Finding {
	touchesState := slices.ContainsFunc(changes, func(change review.Change) bool { return change.Impact != impact.Create })
	if !touchesState || len(config.VarFileChoices(root.Dir())) == 0 {
		return nil
	}
	state, _ := readState(ctx)
	return c.WrongVarFile(ctx, root, state)
}

// blame is what git shows about a plan's changes.
type blame struct {
	findings []model.Finding
	// unedited are the changes that the user's edits did not cause.
	unedited []review.Change
}

// base evaluates the root without the local edits and unpushed commits.
func (c Checkout) base(ctx context.Context, root *config.Root, status Status) (*config.Root, error) {
	revision := status.Head
	if status.Ahead > 0 {
		var err error
		if revision, err = c.Git.MergeBase(ctx, "@{upstream}"); err != nil {
			return nil, err
		}
	}
	return c.at(ctx, root, status, revision)
}

func (c Checkout) blame(ctx context.Context, changes []review.Change, root *config.Root, status Status) (found blame) {
	base, baseErr := c.base(ctx, root, status)
	var theirs []review.Change
	if status.Behind > 0 {
		upstream, err := c.at(ctx, root, status, "@{upstream}")
		changesExisting := slices.ContainsFunc(changes, func(change review.Change) bool { return change.Impact != impact.Create })
		switch {
		case errors.Is(err, config.ErrNoRoot) && baseErr != nil: // The root is new here.
		case err == nil && (!hidesGuests(upstream) || hidesGuests(root)):
			if theirs = changedUpstream(changes, root, base, upstream); len(theirs) > 0 {
				found.findings = []model.Finding{behind(status, "which "+describeUpstream(theirs, root, upstream))}
			}
		case changesExisting:
			found.findings = []model.Finding{behind(status, "whose files could not be evaluated, so it may declare these guests differently")}
		}
	}
	trunk := status
	if trunk.Upstream, trunk.Behind = c.Git.DefaultBranch(ctx); trunk.Behind > 0 && trunk.Upstream != status.Upstream {
		applied, findings := c.appliedFrom(ctx, trunk, without(changes, theirs), root)
		theirs, found.findings = append(theirs, applied...), append(found.findings, findings...)
	}
	if baseErr != nil {
		return found
	}
	mine := touched(base, root)
	rest := slices.DeleteFunc(without(changes, theirs), func(change review.Change) bool {
		return mine[change.Address] || !slices.ContainsFunc(change.Remedies, isRevert)
	})
	found.unedited = slices.DeleteFunc(theirs, func(change review.Change) bool { return mine[change.Address] })
	byOthers, unexplained := c.trace(ctx, rest, root, status)
	found.unedited = slices.Concat(found.unedited, byOthers, unexplained)
	undeclared := slices.DeleteFunc(unexplained, func(change review.Change) bool {
		_, isDeclared := declared(root)[change.Address]
		return isDeclared
	})
	if len(undeclared) > 0 && cmp.Or(status.Upstream, trunk.Upstream) != "" {
		found.findings = append(found.findings, neverDeclared(status, undeclared))
	}
	return found
}

// changedUpstream picks the guests that the missing commits add, change or remove. base is nil if it does not evaluate.
func changedUpstream(changes []review.Change, root, base, upstream *config.Root) []review.Change {
	differs := touched(root, upstream)
	since, was := differs, map[string]model.Guest{}
	if base != nil {
		since, was = touched(base, upstream), declared(base)
	}
	return slices.DeleteFunc(slices.Clone(changes), func(change review.Change) bool {
		_, had := was[change.Address]
		_, has := declared(root)[change.Address]
		removedHere := had && !has
		return removedHere || !differs[change.Address] || !since[change.Address]
	})
}

func describeUpstream(changes []review.Change, root, upstream *config.Root) string {
	var added, changed, removed []review.Change
	for _, change := range changes {
		_, here := declared(root)[change.Address]
		switch _, there := declared(upstream)[change.Address]; {
		case !here:
			added = append(added, change)
		case there:
			changed = append(changed, change)
		default:
			removed = append(removed, change)
		}
	}
	var parts []string
	add := func(format string, guests []review.Change) {
		if len(guests) > 0 {
			parts = append(parts, fmt.Sprintf(format, review.Names(guests)))
		}
	}
	add("declares %s", added)
	add("declares %s differently", changed)
	add("no longer declares %s", removed)
	return strings.Join(parts, ", and ")
}

func behind(status Status, what string) model.Finding {
	return model.Finding{
		Code: review.CodeBehindUpstream, Severity: model.Warning,
		Message: fmt.Sprintf("you are %s behind %s, %s", model.Count(status.Behind, "commit"), status.Upstream, what),
		Fix:     "Run `git pull` and plan again, or this plan may undo a teammate's work. `git fetch` only looks for newer commits.",
	}
}

func neverDeclared(status Status, guests []review.Change) model.Finding {
	return model.Finding{
		Code: review.CodeNeverDeclared, Severity: model.Warning,
		Message: fmt.Sprintf("the state has %s, which no recent commit on %s declares or removes",
			review.Names(guests), cmp.Or(status.Branch, "HEAD")),
		Fix: "A teammate may have applied a commit that you do not have. Run `git fetch`, and plan again.",
	}
}

// needsUndo reports whether only an undo can revert a change: a whole guest comes or goes, so there is no value to write back.
func needsUndo(change review.Change) bool {
	whole := change.Impact == impact.Destroy || change.Impact == impact.Create
	return whole && slices.ContainsFunc(change.Remedies, isRevert) && len(restoresOf(change)) == 0
}

func isRevert(remedy review.Remedy) bool { return remedy.Kind == review.RemedyRevert }

func without(changes, others []review.Change) []review.Change {
	drop := addressesOf(others)
	return slices.DeleteFunc(slices.Clone(changes), func(change review.Change) bool { return drop[change.Address] })
}

func addressesOf(changes []review.Change) map[string]bool {
	addresses := map[string]bool{}
	for _, change := range changes {
		addresses[change.Address] = true
	}
	return addresses
}
