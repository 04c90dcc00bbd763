package review

import (
	"slices"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/redact"
	"pvefleet/model/tfaddr"
)

// masker redacts text. It caches the results, since many guests have the same text.
type masker struct {
	redactor *redact.Redactor
	// done contains the masked form of pvefleet's own texts, and doneValues that of attributes' values.
	done, doneValues map[string]string
}

// Mask redacts secrets in an edit's changes and findings.
func Mask(changes []Change, findings []model.Finding, redactor *redact.Redactor) {
	(&Review{Changes: changes, Findings: findings}).mask(redactor)
}

// mask redacts secrets in the review. Addresses are kept, since Terraform allows no secret in a key.
func (r *Review) mask(redactor *redact.Redactor) {
	m := masker{redactor: redactor, done: map[string]string{}, doneValues: map[string]string{}}
	for i := range r.Changes {
		m.change(&r.Changes[i])
	}
	for i := range r.Drift {
		m.name(&r.Drift[i].Name, r.Drift[i].Address)
		m.differences(r.Drift[i].Differences)
		r.Drift[i].resource = nil
	}
	for i := range r.Capacity {
		m.texts(&r.Capacity[i].Node, &r.Capacity[i].What)
	}
	m.findings(r.Findings)
}

// change redacts a change's data, and then builds the text of its causes and losses.
func (m masker) change(change *Change) {
	m.name(&change.Name, change.Address)
	m.texts(&change.Outline, &change.Live, &change.Node)
	m.findings(change.Findings)
	m.differences(change.Differences)
	for i := range change.Remedies {
		m.texts(&change.Remedies[i].Title)
	}
	for i := range change.Affects {
		m.texts(&change.Affects[i].Name)
	}
	for i := range change.Lost {
		lost := &change.Lost[i]
		m.texts(&lost.Name, &lost.Disk.Slot, &lost.Disk.Datastore, &lost.Disk.MountPath)
	}
	for i := range change.Why {
		for cause := &change.Why[i]; cause != nil; cause = cause.Upstream {
			m.values(&cause.Difference.Before, &cause.Difference.After, &cause.Difference.Delta)
			for j := range cause.Origins {
				m.texts(&cause.Origins[j].Name)
			}
		}
	}
	change.fillTexts()
}

func (m masker) texts(texts ...*string) { maskEach(texts, m.redactor.Own, m.done) }

func (m masker) values(values ...*string) { maskEach(values, m.redactor.Source, m.doneValues) }

func maskEach(texts []*string, mask func(string) string, done map[string]string) {
	for _, text := range texts {
		masked, known := done[*text]
		if !known {
			masked = mask(redact.PrintableLines(mask(*text)))
			done[*text] = masked
		}
		*text = masked
	}
}

func (m masker) name(name *string, address string) {
	if !slices.Contains([]string{address, tfaddr.Key(address)}, *name) {
		m.texts(name)
	}
}

func (m masker) findings(findings []model.Finding) {
	for i := range findings {
		m.texts(&findings[i].Message, &findings[i].Fix, &findings[i].Guest, &findings[i].Unnamed, &findings[i].Gist)
	}
}

func (m masker) differences(differences []impact.Difference) {
	for i := range differences {
		m.values(&differences[i].Before, &differences[i].After, &differences[i].Delta)
	}
}
