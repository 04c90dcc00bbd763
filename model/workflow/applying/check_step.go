package applying

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/journal"
	"pvefleet/model/review"
	"pvefleet/model/workflow/supervising"
)

func init() { gob.Register(checkStep{}) }

// checkStep runs in the supervisor, possibly hours after the user confirmed. It checks the
// files, the state and the cluster again against what the user approved.
type checkStep struct {
	Workspace, Fingerprint string
	// Files has a digest of each file, so that the error can name the one that changed.
	Files map[string]string
	// State is a digest, or "" to leave the state to Terraform's own check.
	State string

	// Document is the plan's JSON, which is reviewed again with Findings and Parallelism.
	Document    []byte
	Findings    []model.Finding
	Parallelism int
	// Review is the JSON of the review, and Unwritten has the fields of each change that the JSON omits.
	Review    []byte
	Unwritten []changeExtras
	// Snapshot is nil if the cluster had not been read.
	Snapshot *model.Snapshot
	Configs  map[int]model.GuestConfig
	Backups  []model.GuestBackup
}

type changeExtras struct {
	Deposed string
	Lost    []review.Loss
	Before  model.Spec
}

// checkStep needs a plan with data loss or downtime. state may be nil.
func (p *Planned) checkStep(state *model.State, backups []model.GuestBackup) (checkStep, error) {
	step := checkStep{
		Workspace: p.Workspace, Fingerprint: p.fingerprint, Files: fileDigests(p.Root),
		Document: p.document, Findings: p.findings, Parallelism: p.Parallelism, Backups: backups,
	}
	if state != nil {
		step.State = stateDigest(state)
	}
	if p.Survey != nil {
		step.Snapshot, step.Configs = &p.Survey.Snapshot, p.Survey.Configs
	}
	for _, change := range p.Review.Changes {
		step.Unwritten = append(step.Unwritten, changeExtras{change.Deposed, change.Lost, change.Before})
	}
	var err error
	step.Review, err = json.Marshal(p.Review)
	return step, err
}

func stateDigest(state *model.State) string {
	texts := map[string]map[string]string{}
	for _, resource := range allResources(state) {
		texts[resource.Address] = map[string]string{}
		for path, value := range resource.Attributes {
			texts[resource.Address][path] = value.Text
		}
	}
	return digest(fmt.Appendf(nil, "%q", texts))
}

// Kind implements supervising.Step.
func (checkStep) Kind() string { return journal.CheckStep }

// Run implements supervising.Step.
func (c checkStep) Run(ctx context.Context, s *supervising.Supervisor) journal.Outcome {
	switch err := c.check(ctx, s); {
	case ctx.Err() != nil:
		return journal.Outcome{Result: journal.Cancelled}
	case errors.Is(err, model.ErrRefused):
		return s.Refuse(err)
	case err != nil:
		return s.Fail(err)
	}
	return journal.Outcome{Result: journal.Applied}
}

func (c checkStep) check(ctx context.Context, s *supervising.Supervisor) error {
	root, err := c.checkFiles(s)
	if err != nil {
		return err
	}
	planned, err := c.planned(root)
	if err != nil {
		return err
	}
	survey, err := surveyWithRetry(ctx, s, planned)
	switch {
	case err != nil && planned.Survey != nil:
		return model.Errorf(model.ErrRefused, "the cluster could not be checked again, so nothing was applied: %w", err)
	case err == nil:
		if err := planned.changedSince(survey, c.Backups); err != nil {
			return err
		}
	}
	if err := c.checkState(ctx, s); err != nil {
		return err
	}
	// Waiting for the cluster can have taken long too.
	_, err = c.checkFiles(s)
	return err
}

func (c checkStep) checkFiles(s *supervising.Supervisor) (*config.Root, error) {
	return planInputs{c.Workspace, c.Fingerprint, c.Files}.check(s.Terraform.Workspace, s.Root)
}

// checkState ignores an unreadable state, because Terraform checks it under the lock anyway.
func (c checkStep) checkState(ctx context.Context, s *supervising.Supervisor) error {
	if c.State == "" {
		return nil
	}
	if state, err := readState(ctx, s.Terraform); err == nil && stateDigest(state) != c.State {
		return stale("the state has changed")
	}
	return nil
}

// planned rebuilds enough of the plan to check it against the cluster again.
func (c checkStep) planned(root *config.Root) (*Planned, error) {
	plan, err := parse(c.Document, nil)
	if err != nil {
		return nil, err
	}
	planned := &Planned{
		Review: &review.Review{}, Root: root, Parallelism: c.Parallelism, plan: plan.In(review.Context{Root: root}), findings: c.Findings,
	}
	if err := json.Unmarshal(c.Review, planned.Review); err != nil {
		return nil, err
	}
	for i, rest := range c.Unwritten {
		change := &planned.Review.Changes[i]
		change.Deposed, change.Lost, change.Before = rest.Deposed, rest.Lost, rest.Before
	}
	if c.Snapshot != nil {
		planned.Survey = &model.Survey{Snapshot: *c.Snapshot, Configs: c.Configs}
	}
	return planned, nil
}

// surveyWithRetry waits out an outage, unless the cluster could not be read for the review either.
func surveyWithRetry(ctx context.Context, s *supervising.Supervisor, planned *Planned) (survey *model.Survey, err error) {
	cluster, err := s.Cluster()
	if err != nil {
		return nil, err
	}
	read := func() (err error) {
		ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
		defer cancel()
		switch survey, err = cluster.Survey(ctx, planned.plan.SurveyRequest()); {
		case errors.Is(err, context.DeadlineExceeded):
			return model.Errorf(model.ErrUnreachable, "the cluster did not answer in time")
		case err != nil:
			return err
		}
		return checkConfigsReadable(planned, survey)
	}
	if planned.Survey == nil {
		err = read()
	} else {
		err = supervising.Persist(ctx, read, func(outage error) {
			s.Log("Waiting for the cluster to answer again: " + outage.Error())
		})
	}
	return survey, err
}
