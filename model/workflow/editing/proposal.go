package editing

import (
	"cmp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/check"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/journal"
	"pvefleet/model/lists"
	"pvefleet/model/review"
	"pvefleet/model/workflow/editing/internal/adopting"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/masking"
)

// editKind is the type of an edit, as stored in the undo journal.
type editKind string

const (
	kindSet     editKind = "set"
	kindAdd     editKind = "add"
	kindRemove  editKind = "remove"
	kindUndo    editKind = "undo"
	kindRename  editKind = "rename"
	kindMove    editKind = "move"
	kindRelease editKind = "release"
	kindAdopt   editKind = "adopt"
	kindDrain   editKind = "drain"
)

// editIntent describes the purpose of an edit.
type editIntent struct {
	Kind editKind
	// Summary is a short phrase such as "set memory on db-01". It contains no value, because that may be a secret.
	Summary string
	// Details is stored in the journal for the kind's undoer.
	Details map[string]string
	// Guests holds the addresses of the guests to edit.
	Guests []string
	// Moves, Imports and Releases are as in review.Edit.
	Moves             map[string]string
	Imports, Releases []string
	// Known overrides the changes that the files alone show. Unchanged holds the guests that only look new.
	Known     []review.Change
	Unchanged []string
	// Findings are shown beside those of the guardrails.
	Findings []model.Finding
	// Verbatim holds the files that are restored byte for byte, and must not be formatted.
	Verbatim []string
	// adopted holds the live guests that the edit imports.
	adopted []adopting.Adoptee
	// Drain, if set, becomes its node's record when the edit is saved.
	Drain *journal.Drain
}

// Proposal is an edit that has been evaluated and not yet saved.
type Proposal struct {
	Summary string
	// Diff is a unified diff with secrets masked.
	Diff string
	// Files are relative to the root.
	Files []string
	// Guests holds the addresses of the guests to edit.
	Guests []string
	// Changes are what an apply will do to each guest. Findings are anything else that the edit causes.
	Changes  []review.Change
	Findings []model.Finding
	// After is the root as it will be.
	After *config.Root
	// Moves lists what a drain does with each guest. It is nil for any other edit.
	Moves []Move

	intent  editIntent
	changes []edit.FileChange
	touched []string
	undoes  *journal.Edit
}

// Empty reports whether the edit changes no file.
func (p *Proposal) Empty() bool { return len(p.changes) == 0 }

// Blocked reports whether the edit causes a blocker.
func (p *Proposal) Blocked() bool { return len(p.blockers()) > 0 }

func (p *Proposal) blockers() []model.Finding {
	findings := slices.Clone(p.Findings)
	for _, change := range p.Changes {
		for _, finding := range change.Findings {
			findings = append(findings, finding.Naming(cmp.Or(change.Name, change.Address)))
		}
	}
	return model.Blockers(findings)
}

// propose computes the diff, the effects and the findings of a draft.
func propose(d *draft.Draft, intent editIntent) *Proposal {
	d = d.Formatted(intent.Verbatim)
	e, before, after := d.Base, d.Base.Root, d.Root
	p := &Proposal{
		Summary: intent.Summary, Guests: intent.Guests, After: after, intent: intent, changes: d.Changes(),
		Changes: []review.Change{}, Findings: slices.Concat(intent.Findings, d.Notes),
	}
	if p.Empty() {
		return p
	}
	for _, change := range p.changes {
		p.Files = append(p.Files, change.File)
	}
	p.touched = draft.ChangedGuests(before, after)
	p.Changes = review.Declared(draft.GuestsOf(before), draft.GuestsOf(after), review.Edit{
		Before: before, After: after, State: e.TrustedState(), Survey: e.Survey,
		Moves: intent.Moves, Imports: intent.Imports, Releases: intent.Releases,
	})
	p.Changes = slices.Insert(slices.DeleteFunc(p.Changes, func(change review.Change) bool {
		isSame := func(known review.Change) bool { return known.Address == change.Address }
		return slices.Contains(intent.Unchanged, change.Address) || slices.ContainsFunc(intent.Known, isSame)
	}), 0, intent.Known...)
	p.Findings = append(p.Findings, p.withoutRepeats(append(clashesWithOtherRoots(d), caused(d)...))...)
	p.Findings = slices.Concat(p.Findings, ignoredChanges(d, p.touched), shadowNotes(d))
	p.blockOn(lostGuards(d, intent))
	check.Sort(p.Findings)
	masker := masking.New(before, after)
	p.Diff = e.Redactor.Own(masker.Diff(p.changes, d.Versions))
	review.Mask(p.Changes, p.Findings, masker.Redactor)
	return p
}

// caused returns the findings that the draft causes. Blockers use the line numbers of the files on disk.
func caused(d *draft.Draft) []model.Finding {
	e := d.Base
	now := check.Root(d.Root, e.TrustedState(), e.Survey)
	if len(now) == 0 {
		return nil
	}
	old := check.Root(e.Root, e.TrustedState(), e.Survey)
	caused := check.Caused(old, now)
	if e.Force || !model.HasBlocker(caused) {
		return caused
	}
	if padded := d.WithLinesKept(); padded != d {
		return check.Caused(old, check.Root(padded.Root, e.TrustedState(), e.Survey))
	}
	return caused
}

// withoutRepeats drops the findings that a change already has. When two guests clash, it keeps only the finding for the edited one.
func (p *Proposal) withoutRepeats(findings []model.Finding) []model.Finding {
	type kind struct {
		code     string
		severity model.Severity
	}
	touched, ofTouched, ofChange := lists.Set(p.touched), map[kind]bool{}, map[string][]model.Finding{}
	for _, f := range findings {
		if touched[f.Address] {
			ofTouched[kind{f.Code, f.Severity}] = true
		}
	}
	for _, change := range p.Changes {
		ofChange[change.Address] = append(ofChange[change.Address], change.Findings...)
	}
	return slices.DeleteFunc(findings, func(f model.Finding) bool {
		mirrors := strings.HasPrefix(f.Code, "duplicate-") && !touched[f.Address] && ofTouched[kind{f.Code, f.Severity}]
		isSame := func(own model.Finding) bool { return own.Code == f.Code && own.Severity == f.Severity }
		return mirrors || slices.ContainsFunc(ofChange[f.Address], isSame)
	})
}

// Diff returns a unified diff of changes that were made outside pvefleet, with the secrets of these roots masked.
func Diff(changes []edit.FileChange, roots ...*config.Root) string {
	return masking.New(roots...).Diff(changes, masking.ParseVersions)
}
