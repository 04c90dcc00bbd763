package checking

import (
	"context"
	"slices"
	"sync"
	"time"

	"pvefleet/model"
	"pvefleet/model/check"
	"pvefleet/model/config"
	"pvefleet/model/roots"
)

// Subject is one of several roots that are checked together.
type Subject struct {
	// Name is the root's path, and VarFile the last of its named variable files.
	Name, VarFile string
	Checker       Checker
}

type reading struct {
	Subject
	root    *config.Root
	err     error
	state   *model.State
	gaps    []model.Finding
	cluster Cluster
}

// stateDeadline keeps one root's silent backend from holding up the check of all.
const stateDeadline = 30 * time.Second

// All checks each root, and finds what roots on one cluster clash over. Roots that share a client cost its cluster one survey.
func All(ctx context.Context, subjects []Subject) []Result {
	readings := roots.InParallel(subjects, func(subject Subject) *reading { return read(ctx, subject) })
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
		findings := slices.Concat(withoutEchoes(check.Root(r.root, r.state, survey), clashes), clashes, r.gaps)
		check.Sort(findings)
		return Result{Findings: findings, Guests: len(r.root.Guests()), ClusterChecked: survey != nil}
	})
}

func read(ctx context.Context, subject Subject) *reading {
	r := &reading{Subject: subject}
	c := subject.Checker
	if r.root, r.err = c.Root(); r.err != nil {
		return r
	}
	ctx, cancel := context.WithTimeout(ctx, stateDeadline)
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

// withoutEchoes drops a finding about the live guest when a clash names its root. Its fix would be to adopt that guest.
func withoutEchoes(findings, clashes []model.Finding) []model.Finding {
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
