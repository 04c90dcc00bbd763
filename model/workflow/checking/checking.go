// Package checking runs the guardrails on a root, with as much of the state and the cluster as can be read.
package checking

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"pvefleet/model"
	"pvefleet/model/check"
	"pvefleet/model/config"
)

// Cluster reads the data that the guardrails need.
type Cluster interface {
	Survey(context.Context, model.SurveyRequest) (*model.Survey, error)
}

// Checker is the use case of the check command.
type Checker struct {
	Root  func() (*config.Root, error)
	State func(context.Context) (*model.State, error)
	// Cluster is nil to skip the cluster checks.
	Cluster func() (Cluster, error)
}

// Result is what a check found, worst first.
type Result struct {
	Findings []model.Finding
	Guests   int
	// ClusterChecked is set when the cluster was read.
	ClusterChecked bool
}

// Check runs the guardrails. If the state or the cluster cannot be read, it skips those checks and adds a finding.
func (c Checker) Check(ctx context.Context) (Result, error) {
	root, err := c.Root()
	if errors.As(err, new(*config.FileError)) {
		return unreadable(err), nil
	}
	if err != nil {
		return Result{}, err
	}
	var gaps []model.Finding
	state, err := c.State(ctx)
	if err != nil {
		state, gaps = nil, append(gaps, stateNotRead(err))
	}
	survey, err := c.survey(ctx, root, state)
	if err != nil {
		gaps = append(gaps, clusterNotRead(err))
	}
	findings := append(check.Root(root, state, survey), gaps...)
	check.Sort(findings)
	return Result{Findings: findings, Guests: len(root.Guests()), ClusterChecked: survey != nil}, ctx.Err()
}

func unreadable(err error) Result {
	finding := model.Finding{Code: "unreadable-file", Severity: model.Blocker, Message: err.Error()}
	if mistake, ok := errors.AsType[*config.FileError](err); ok {
		finding.Message, finding.Fix = fmt.Sprintf("%s: %s", mistake.Location, mistake.Cause), mistake.Fix
	}
	return Result{Findings: []model.Finding{finding}}
}

func stateNotRead(err error) model.Finding {
	return model.Finding{
		Code: "state-not-read", Severity: model.Note, Message: "The state was not read: " + err.Error(),
		Fix: "Without the state, managed and unmanaged guests look alike, so some blockers show as warnings.",
	}
}

func clusterNotRead(err error) model.Finding {
	return model.Finding{
		Code: "cluster-not-read", Severity: model.Warning, Message: "Nothing was checked against the cluster: " + err.Error(),
		Fix: "Run pvefleet doctor, or add --offline to check only the files.",
	}
}

// agentDeadline limits the wait for agents. Each unresponsive agent takes three seconds.
const agentDeadline = 15 * time.Second

func (c Checker) survey(ctx context.Context, root *config.Root, state *model.State) (*model.Survey, error) {
	if c.Cluster == nil {
		return nil, nil
	}
	cluster, err := c.Cluster()
	if err != nil {
		return nil, err
	}
	return surveyOf(ctx, cluster, check.Request(root.Guests(), state))
}

func surveyOf(ctx context.Context, cluster Cluster, request model.SurveyRequest) (*model.Survey, error) {
	survey, err := cluster.Survey(ctx, request)
	if err != nil {
		return nil, err
	}
	if leased := withoutStaticAddress(survey); len(leased) > 0 {
		ctx, cancel := context.WithTimeout(ctx, agentDeadline)
		defer cancel()
		if asked, err := cluster.Survey(ctx, model.SurveyRequest{Addresses: leased}); err == nil {
			survey.Addresses = asked.Addresses
		}
	}
	return survey, nil
}

// withoutStaticAddress lists the running guests whose address is known only to the guest.
func withoutStaticAddress(survey *model.Survey) (vmids []int) {
	for _, guest := range survey.Guests {
		static := slices.ContainsFunc(survey.Configs[guest.VMID].Spec(guest).NICs, func(nic model.NIC) bool {
			_, err := netip.ParsePrefix(nic.IPv4)
			return err == nil
		})
		if guest.Running() && !static {
			vmids = append(vmids, guest.VMID)
		}
	}
	return vmids
}

// Verdict refuses a result that has a blocker, unless it is forced.
func (r Result) Verdict(force bool) error {
	blockers := model.Blockers(r.Findings)
	if len(blockers) == 0 || force {
		return nil
	}
	return model.Errorf(model.ErrRefused, "the check found %s", model.Count(len(blockers), "blocker"))
}
