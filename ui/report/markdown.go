package report

import (
	"fmt"
	"strings"

	"pvefleet/model"
	"pvefleet/model/lists"
	"pvefleet/model/redact"
	"pvefleet/model/review"
)

// Markdown returns a review as a comment for a pull request, with routine changes folded.
// One that is too long for a comment keeps the worst changes, and says what it leaves out.
func Markdown(r *review.Review) string {
	if whole := markdownOf(r, Title(r)); len(whole) <= commentLimit {
		return whole
	}
	return shortMarkdown(r)
}

func markdownOf(r *review.Review, title string) string {
	var m markdown
	fmt.Fprintf(&m, "### Plan: %s\n", title)
	if len(r.Findings) > 0 {
		m.WriteString("\n")
		m.findings(0, r.Findings)
	}
	if r.Errored {
		return m.String()
	}
	guests, others := Split(r.Changes)
	routine := func(changes []review.Change, wanted bool) []review.Change {
		return lists.Keep(changes, func(c review.Change) bool { return c.Routine() == wanted })
	}
	m.changes(routine(guests, false))
	m.changes(routine(others, false))
	m.folded("Guests with no downtime", len(routine(guests, true)), func() { m.changes(routine(guests, true)) })
	m.folded("Other resources and outputs", len(routine(others, true))+len(r.Outputs), func() {
		m.changes(routine(others, true))
		for _, output := range r.Outputs {
			m.item(0, strong(Verb(review.Change{Impact: output.Impact}))+" output "+code(output.Name))
		}
	})
	m.folded(DriftTitle, len(r.Drift), func() {
		for _, drift := range r.Drift {
			m.item(0, code(drift.Name)+" "+escape(DriftText(drift)))
		}
	})
	nodes, loads := NodeLoads(r.Capacity)
	m.folded(CapacityTitle(r), len(nodes), func() {
		for i, node := range nodes {
			m.item(0, code(node)+" "+escape(loads[i]))
		}
	})
	m.folded(SkippedTitle(r), len(r.Skipped), func() {
		for _, check := range r.Skipped {
			m.item(0, escape(check))
		}
	})
	if providers := Providers(r); providers != "" {
		m.WriteString("\nProvider: " + escape(providers) + "\n")
	}
	return strings.ReplaceAll(m.String(), "\n\n\n", "\n\n")
}

type markdown struct {
	strings.Builder
	fixes shownFixes
}

func (m *markdown) item(depth int, content string) {
	m.WriteString(strings.Repeat("  ", depth) + "- " + strings.TrimSpace(content) + "\n")
}

func (m *markdown) folded(title string, size int, content func()) {
	if size > 0 {
		fmt.Fprintf(m, "\n<details><summary>%s: %d</summary>\n\n", title, size)
		content()
		m.WriteString("\n</details>\n")
	}
}

func (m *markdown) changes(changes []review.Change) {
	if len(changes) > 0 {
		m.WriteString("\n")
	}
	for _, group := range Groups(changes) {
		first := group.Changes[0]
		if len(group.Changes) == 1 {
			m.item(0, strong(Verb(first))+" "+code(first.Name)+" "+escape(Headline(first)))
		} else {
			m.item(0, strong(Verb(first))+" "+group.Count())
		}
		m.list(1, group.Reasons)
		if len(group.Changes) == 1 {
			m.details(1, group, first)
			continue
		}
		m.findings(1, group.Findings)
		for _, change := range group.Changes {
			m.item(1, code(change.Name)+" "+escape(Headline(change)))
			m.details(2, group, change)
		}
	}
}

func (m *markdown) details(depth int, group Group, change review.Change) {
	var texts []string
	for _, difference := range group.furtherDifferences(change) {
		texts = append(texts, DifferenceText(change, difference))
	}
	m.list(depth, texts)
	m.findings(depth, change.Findings)
}

func (m *markdown) list(depth int, texts []string) {
	for _, text := range texts[:min(len(texts), longestList)] {
		m.item(depth, escape(text))
	}
	if more := len(texts) - longestList; more > 0 {
		m.item(depth, fmt.Sprintf("and %d more", more))
	}
}

func (m *markdown) findings(depth int, findings []model.Finding) {
	for _, finding := range findings {
		m.labelled(depth, strong(string(finding.Severity)+":"), finding.Message)
		if finding.Fix != "" {
			m.labelled(depth+1, "Fix:", m.fixes.once(finding.Fix))
		}
	}
}

// labelled keeps a text of several lines, such as commands or Terraform's error, as a block of code.
func (m *markdown) labelled(depth int, label, text string) {
	if text = strings.TrimSpace(text); !strings.Contains(text, "\n") {
		m.item(depth, label+" "+escape(text))
		return
	}
	m.item(depth, label)
	text = clip(redact.PrintableLines(text), longestBlock)
	fence := fenceFor(text, "```")
	for line := range strings.SplitSeq(fence+"\n"+text+"\n"+fence, "\n") {
		m.WriteString(strings.Repeat("  ", depth+1) + line + "\n")
	}
}

// fenceFor lengthens a fence until it is longer than any run of backticks in the text.
func fenceFor(text, fence string) string {
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence
}

// strong takes a verb or a severity, and drops the verb's sign.
func strong(words string) string {
	if _, word, signed := strings.Cut(words, " "); signed {
		words = word
	}
	return "**" + words + "**"
}

// escaper keeps text from becoming markup. The empty comment stops GitHub or GitLab from creating a link or a mention.
var escaper = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`, "#", `\#`,
	"&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@<!---->", "://", ":<!---->//", "www.", "www<!---->.",
)

func escape(text string) string { return escaper.Replace(clip(redact.Printable(text), longestLine)) }

func code(text string) string {
	text = clip(redact.Printable(text), longestLine)
	fence := fenceFor(text, "`")
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}
