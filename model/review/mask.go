package review

import (
	"slices"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/redact"
	"pvefleet/model/tfaddr"
)

// masker makes text fit to show. Many guests have the same text, which is then searched once.
type masker struct {
	redactor *redact.Redactor
	done     map[string]string
}

// mask takes every secret out of the review. Addresses stay, as Terraform allows no secret in a key.
func (r *Review) mask(redactor *redact.Redactor) {
	m := masker{redactor: redactor, done: map[string]string{}}
	for i := range r.Changes {
		change := &r.Changes[i]
		m.name(&change.Name, change.Address)
		m.texts(&change.Outline, &change.Live, &change.Node)
		m.list(change.Causes)
		m.list(change.Loses)
		m.findings(change.Findings)
		m.differences(change.Differences)
		for j := range change.Remedies {
			m.texts(&change.Remedies[j].Title)
		}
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

func (m masker) texts(texts ...*string) {
	for _, text := range texts {
		masked, known := m.done[*text]
		if !known {
			masked = m.redactor.Text(redact.PrintableLines(m.redactor.Text(*text)))
			m.done[*text] = masked
		}
		*text = masked
	}
}

func (m masker) name(name *string, address string) {
	if !slices.Contains([]string{address, tfaddr.Key(address)}, *name) {
		m.texts(name)
	}
}

func (m masker) list(texts []string) {
	for i := range texts {
		m.texts(&texts[i])
	}
}

func (m masker) findings(findings []model.Finding) {
	for i := range findings {
		m.texts(&findings[i].Message, &findings[i].Fix)
	}
}

func (m masker) differences(differences []impact.Difference) {
	for i := range differences {
		m.texts(&differences[i].Before, &differences[i].After, &differences[i].Delta)
	}
}
