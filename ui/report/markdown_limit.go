package report

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"pvefleet/model"
	"pvefleet/model/review"
)

const (
	// commentLimit leaves a CI job room for a line of its own under GitHub's 65,536 characters. It counts bytes, which are never fewer.
	commentLimit = 64_000
	// findingsShare keeps a provider's many warnings from pushing the losses out.
	findingsShare = commentLimit / 4
	// These keep any one text or change from filling a comment.
	longestLine, longestBlock, longestList = 2_000, 8_000, 50
)

// clip cuts a text before it is escaped or fenced, so that no markup is left open.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + fmt.Sprintf("… (%d more bytes)", len(text)-limit)
}

// shortMarkdown writes a smaller review rather than cutting a text, so the result is whole Markdown.
func shortMarkdown(r *review.Review) string {
	title, worstFirst := Title(r), slices.Clone(r.Changes)
	slices.SortStableFunc(worstFirst, func(a, b review.Change) int { return cmp.Compare(tier(a), tier(b)) })
	with := func(findings, changes int) string {
		kept := review.Review{
			Errored: r.Errored, Provider: r.Provider, OtherProviders: r.OtherProviders,
			Findings: r.Findings[:findings], Changes: worstFirst[:changes],
		}
		return markdownOf(&kept, title) + leftOut(r, r.Findings[findings:], worstFirst[changes:])
	}
	findings := most(len(r.Findings), func(n int) bool { return len(with(n, 0)) <= findingsShare })
	changes := most(len(worstFirst), func(n int) bool { return len(with(findings, n)) <= commentLimit })
	// Room that the changes leave goes back to the findings.
	findings += most(len(r.Findings)-findings, func(n int) bool { return len(with(findings+n, changes)) <= commentLimit })
	return with(findings, changes)
}

// most returns the largest count up to limit that fits, or 0.
func most(limit int, fits func(count int) bool) int {
	return sort.Search(limit, func(i int) bool { return !fits(i + 1) })
}

// tier ranks guests and other resources together. Within a tier, the review's own order holds.
func tier(change review.Change) int {
	switch {
	case change.LosesData():
		return 0
	case change.HasDowntime(), change.Blocked():
		return 1
	case !change.Routine():
		return 2
	}
	return 3
}

func leftOut(r *review.Review, findings []model.Finding, changes []review.Change) string {
	var m markdown
	m.WriteString("\n**Left out to fit a comment.** Run pvefleet without `--markdown` for the whole review.\n\n")
	if len(changes) > 0 && !r.Errored {
		rest := review.Review{Changes: changes}
		m.item(0, model.Count(len(changes), "change")+": "+rest.Summary())
		if losses := rest.Losses(); len(losses) > 0 {
			m.item(1, "**Data is lost** in "+escape(review.Names(losses)))
		}
		if blockers := len(rest.Blockers()); blockers > 0 {
			m.item(1, "They have "+model.Count(blockers, "blocker"))
		}
	}
	counts := map[model.Severity]int{}
	for _, finding := range findings {
		counts[finding.Severity]++
	}
	for _, severity := range []model.Severity{model.Blocker, model.Warning, model.Note} {
		if counts[severity] > 0 {
			m.item(0, model.Count(counts[severity], string(severity))+" on the plan as a whole")
		}
	}
	nodes, _ := NodeLoads(r.Capacity)
	for _, part := range []struct {
		title string
		size  int
	}{{"Outputs", len(r.Outputs)}, {DriftTitle, len(r.Drift)}, {CapacityTitle(r), len(nodes)}, {SkippedTitle(r), len(r.Skipped)}} {
		if part.size > 0 && !r.Errored {
			m.item(0, fmt.Sprintf("%s: %d", part.title, part.size))
		}
	}
	return m.String()
}
