package report

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/review"
)

func manyChanges(count int, what impact.Impact) (changes []review.Change) {
	for i := range count {
		name := fmt.Sprintf("%s-%05d", what, i)
		changes = append(changes, review.Change{
			Address: "vm." + name, Name: name, Guest: true, Impact: what, Causes: []string{"its größe changes in " + name},
		})
	}
	return changes
}

func TestMarkdownFitsACommentAndKeepsTheWorst(t *testing.T) {
	pool := review.Change{Address: "pool.ceph", Name: "pool.ceph", Impact: impact.Destroy, Harm: review.Deletes}
	var warnings []model.Finding
	for i := range 400 {
		warnings = append(warnings, model.Finding{Severity: model.Warning, Message: fmt.Sprint(i, strings.Repeat("\n``` deprecated", 20))})
	}
	huge := model.Finding{Severity: model.Blocker, Message: strings.Repeat("ü```\n", 40_000), Fix: strings.Repeat("@ü", 40_000)}
	for name, test := range map[string]struct {
		review       review.Review
		holds, lacks []string
	}{
		"routine changes give way": {
			review.Review{Changes: append(append(manyChanges(3, impact.Destroy), manyChanges(3000, impact.Update)...), pool)},
			[]string{"3 destroy · 3000 update", "`destroy-00002`", "`pool.ceph`", "`update-00000`", "Left out"},
			[]string{"update-02999", "Data is lost"},
		},
		"losses that do not fit are counted": {
			review.Review{Changes: append(manyChanges(3000, impact.Destroy), manyChanges(7, impact.Restart)...), Skipped: []string{"x"}},
			[]string{"`destroy-00000`", "**Data is lost** in destroy-", " destroy · 7 restart", "was not read: 1"},
			[]string{"restart-0"},
		},
		"warnings leave room for a loss": {
			review.Review{Findings: warnings, Changes: manyChanges(100, impact.Recreate)},
			[]string{"`recreate-00099`", "warnings on the plan as a whole"}, []string{"changes: "},
		},
		"one huge error": {review.Review{Errored: true, Findings: []model.Finding{huge}}, []string{"ü```", "more bytes)"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			text := Markdown(&test.review)
			if len(text) > commentLimit || !utf8.ValidString(text) {
				t.Errorf("it has %d bytes, or is not UTF-8", len(text))
			}
			if strings.Count(text, "<details>") != strings.Count(text, "</details>") || strings.Count(text, " ````\n")%2 != 0 {
				t.Error("a fold or a block of code is left open")
			}
			for _, want := range test.holds {
				if !strings.Contains(text, want) {
					t.Errorf("it lacks %q, and ends in:\n%s", want, text[max(len(text)-600, 0):])
				}
			}
			for _, unwanted := range test.lacks {
				if strings.Contains(text, unwanted) {
					t.Errorf("it holds %q", unwanted)
				}
			}
		})
	}
}

func TestMarkdownCountsEveryChangeThatItLeavesOut(t *testing.T) {
	text := Markdown(&review.Review{Changes: manyChanges(3000, impact.Restart)})
	left := 3000 - strings.Count(text, "**RESTART**")
	if want := fmt.Sprintf("- %d changes: %d restart\n", left, left); !strings.HasSuffix(text, want) || len(text) < commentLimit-500 {
		t.Errorf("%d bytes that do not end in %q", len(text), want)
	}
}
