package review

import (
	"slices"
	"testing"

	"pvefleet/model"
)

func TestAnApplyThatEndsTheRoomToLoseANodeIsWarnedOf(t *testing.T) {
	plan := recorded(t, "vm-memory")
	at := slices.IndexFunc(plan.resources, func(r *resourceChange) bool { return r.will.MemoryMB > r.was.MemoryMB })
	grown := plan.resources[at]
	for _, test := range []struct {
		spare  model.Size
		warned bool
	}{{grown.will.Memory() - model.MiB, true}, {100 * model.GiB, false}, {model.MiB, false}} {
		survey := soundCluster(plan)
		for i := range survey.Nodes {
			if node := &survey.Nodes[i]; node.Name != grown.will.Node {
				node.Memory = survey.Allocated(node.Name).Memory + test.spare
			}
		}
		findings := Of(plan, Context{Survey: survey}).Findings
		if slices.ContainsFunc(findings, func(f model.Finding) bool { return f.Code == "no-spare-node" }) != test.warned {
			t.Errorf("with %s to spare: %v", test.spare, findings)
		}
	}
}
