package checking

import (
	"context"
	"slices"
	"sync"

	"pvefleet/model"
	"pvefleet/model/check"
	"pvefleet/model/config"
	"pvefleet/model/roots"
)

// Target is one of several roots that are checked together.
type Target struct {
	// Name is the root's path, and VarFile the last of its named variable files.
	Name, VarFile string
	Checker       Checker
}

type reading struct {
	Target
	root    *config.Root
	err     error
	state   *model.State
	gaps    []model.Finding
	cluster Cluster
}

// All checks each root, and finds clashes between roots on one cluster. Roots that share a client share one survey.
func All(ctx context.Context, targets []Target) []Result {
	readings := roots.InParallel(targets, func(target Target) *reading { return read(ctx, target) })
	requests := map[Cluster]model.SurveyRequest{}
	var declarations []roots.Declaration
	for _, r := range readings {
		declarations = append(declarations, roots.Declaration{Name: r.Name, VarFile: r.VarFile, Root: r.root})
		if r.cluster != nil {
			sum, own := requests[r.cluster], check.Request(r.root.Guests(), r.state)
			own.Configs, own.ProbeVMIDs = append(own.Configs, sum.Configs...), append(own.ProbeVMIDs, sum.ProbeVMIDs...)
			own.Volumes = append(own.Volumes, sum.Volumes...)
			requests[r.cluster] = own
		}
	}
	surveys := map[Cluster]func() (*model.Survey, error){}
	for cluster, request := range requests {
		surveys[cluster] = sync.OnceValues(func() (*model.Survey, error) { return surveyOf(ctx, cluster, request) })
	}
	index := roots.IndexOf(declarations)
	return roots.InParallel(readings, func(r *reading) Result {
		if r.err != nil {
			return unreadable(r.err)
		}
		var survey *model.Survey
		if r.cluster != nil {
			var err error
			if survey, err = surveys[r.cluster](); err != nil {
				r.gaps = append(r.gaps, clusterNotRead(err))
			}
		}
		clashes := check.Clashes(r.root.Guests(), index.SiblingsOf(r.root, nil))
		findings := slices.Concat(withoutDuplicates(check.Root(r.root, r.state, survey), clashes), clashes, r.gaps)
		check.Sort(findings)
		return Result{Findings: findings, Guests: len(r.root.Guests()), ClusterChecked: survey != nil}
	})
}

func read(ctx context.Context, target Target) *reading {
	r := &reading{Target: target}
	c := target.Checker
	if r.root, r.err = c.Root(); r.err != nil {
		return r
	}
	ctx, cancel := context.WithTimeout(ctx, roots.StateDeadline)
	defer cancel()
	var err error
	if c.State != nil {
		if r.state, err = c.State(ctx); err != nil {
			r.state, r.gaps = nil, append(r.gaps, stateNotRead(err))
		}
	}
	if c.Cluster != nil {
		if r.cluster, err = c.Cluster(); err != nil {
			r.cluster, r.gaps = nil, append(r.gaps, clusterNotRead(err))
		}
	}
	return r
}

// withoutDuplicates drops a finding about a live guest that a clash already reports, because its fix (adopt it) would be wrong.
func withoutDuplicates(findings, clashes []model.Finding) []model.Finding {
	return slices.DeleteFunc(findings, func(f model.Finding) bool {
		at := slices.IndexFunc(clashes, func(clash model.Finding) bool { return clash.Address == f.Address && clash.Subject == f.Subject })
		if at < 0 || f.Code != "foreign-vmid" && f.Code != "address-in-use" {
			return false
		}
		if f.Severity == model.Blocker {
			clashes[at].Severity = model.Blocker
		}
		return true
	})
}
