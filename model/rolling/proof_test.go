package rolling

import (
	"fmt"
	"strings"
	"testing"
)

func TestABatchMustBePartOfTheReviewedPlan(t *testing.T) {
	replaced := replaces("web-2")
	replaced.unknown, replaced.replacePaths = object{"hook": true}, [][]any{{"hook"}}
	set := data("set", "update")
	set.after, set.unknown = object{"input": []any{"m", nil}}, object{"input": []any{false, true}}
	edit := func(c change, how func(*change)) change {
		how(&c)
		return c
	}
	web := restarts("web-1")
	for want, batch := range map[string][]change{
		"": {
			edit(web, func(c *change) { c.before = with(c.before, "ipv4_addresses", [][]string{{"10.0.0.9"}}) }),
			edit(replaces("web-2"), func(c *change) { c.after = with(c.after, "hook", "known now") }),
			edit(set, func(c *change) { c.after, c.unknown = object{"input": []any{"a", "m"}}, nil }),
		},
		"would be updated, which the review did not show": {retags("db-1")},
		"web-1 would be replaced, not updated":            {replaces("web-1")},
		"web-2 would be replaced before it is destroyed":  {edit(replaced, func(c *change) { c.actions = "create delete" })},
		"web-2 would also be replaced because of bios":    {edit(replaced, func(c *change) { c.replacePaths = [][]any{{"bios"}} })},
		"web-1 would be moved from an address other":      {edit(web, func(c *change) { c.movedFrom = vmType + ".old" })},
		"web-2 has changed since the review, in disk.0.size": {
			edit(replaced, func(c *change) { c.before = with(c.before, "disk", []object{{"size": 10}}) }),
		},
		"web-1 would get a value other than the reviewed one for bios": {
			edit(web, func(c *change) { c.after = with(c.after, "bios", "s3cret") }),
		},
		"web-1 would get a value other than the reviewed one for name": {edit(web, func(c *change) { c.unknown = object{"name": true} })},
		"set would get a value other than the reviewed one for input.0": {
			edit(set, func(c *change) { c.after, c.unknown = object{"input": []any{"a", "b"}}, nil }),
		},
	} {
		_, err := rollOf(t, 1, web, replaced, set, keeps("db-1")).prove(planOf(t, batch...).Resources(nil))
		if got := fmt.Sprint(err); (err == nil) != (want == "") || !strings.Contains(got, want) || strings.Contains(got, "s3cret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNoChangeIsAppliedTwice(t *testing.T) {
	roll := rollOf(t, 1, replaces("web-1"), replaces("web-2"))
	first := planOf(t, replaces("web-1")).Resources(nil)
	roll.Done(roll.Next(), first)
	if _, err := roll.Admit(roll.Next(), first); err == nil || !strings.Contains(err.Error(), "though its reviewed change is done") {
		t.Errorf("got %v", err)
	}
}

func TestADifferenceThatNeverSettlesIsLeftOutOfTheLastPlan(t *testing.T) {
	for _, last := range [][]change{nil, {destroys("old-1")}} {
		roll, again := rollOf(t, 1, append(last, restarts("web-1"))...), planOf(t, restarts("web-1")).Resources(nil)
		roll.Done(roll.Next(), again)
		admitted, err := roll.Admit(roll.Next(), append(again, planOf(t, last...).Resources(nil)...))
		targets := roll.Next().Options.Targets
		if admitted || err != nil || len(roll.Repeats) != 1 || len(targets) != len(last) || roll.OnlyRepeats() != (last == nil) {
			t.Errorf("admitted %v, %v; repeats %v, and then %v", admitted, err, roll.Repeats, targets)
		}
	}
}
