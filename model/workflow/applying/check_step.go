package applying

import (
	"context"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/journal"
	"pvefleet/model/review"
	"pvefleet/model/workflow/supervising"
)

func init() { gob.Register(checkStep{}) }

// checkStep checks the files, the state and the cluster again in the supervisor, where hours may have passed since the consent.
// It holds what the user agreed to.
type checkStep struct {
	Workspace, Fingerprint string
	// Files holds a digest of each file, so that a changed one can be named.
	Files map[string]string
	// State is a digest, or "" to leave the state to Terraform's own check.
	State string

	// Document is the plan's JSON, which is reviewed anew with Findings and Parallelism.
	Document    []byte
	Findings    []model.Finding
	Parallelism int
	// Review is the JSON of the review, and Unwritten holds what that lacks of each change.
	Review    []byte
	Unwritten []unwritten
	// Snapshot is nil if the cluster had not been read.
	Snapshot *model.Snapshot
	Configs  map[int]model.GuestConfig
	Backups  []model.GuestBackup
}

type unwritten struct {
	Deposed string
	Lost    []review.Loss
	Before  model.Spec
}

// checkStep needs a plan with a loss or with downtime. state may be nil.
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
		step.Unwritten = append(step.Unwritten, unwritten{change.Deposed, change.Lost, change.Before})
	}
	var err error
	step.Review, err = json.Marshal(p.Review)
	return step, err
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func fileDigests(root *config.Root) map[string]string {
	digests := map[string]string{}
	for _, file := range root.Files() {
		digests[file] = digest(root.Source(file))
	}
	return digests
}

func stateDigest(state *model.State) string {
	resources := slices.Clone(state.Others)
	for _, guest := range state.Guests {
		resources = append(resources, guest.Resource)
	}
	texts := map[string]map[string]string{}
	for _, resource := range resources {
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
	survey, err := surveyPatiently(ctx, s, planned)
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
	workspace, err := s.Terraform.Workspace()
	if err != nil {
		return nil, err
	}
	if workspace != c.Workspace {
		return nil, stale("the workspace has changed from " + c.Workspace + " to " + workspace)
	}
	root, err := s.Root()
	if err != nil {
		return nil, stale("the files no longer load (" + err.Error() + ")")
	}
	if root.Fingerprint() != c.Fingerprint {
		return nil, stale(changedFiles(c.Files, fileDigests(root)) + " changed")
	}
	return root, nil
}

func changedFiles(before, after map[string]string) string {
	files := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(files)
	files = slices.DeleteFunc(slices.Compact(files), func(file string) bool { return before[file] == after[file] })
	if len(files) == 0 {
		return "the root's files or variables"
	}
	return strings.Join(files, ", ")
}

// checkState leaves a state that cannot be read to Terraform, which checks it under the lock in any case.
func (c checkStep) checkState(ctx context.Context, s *supervising.Supervisor) error {
	if c.State == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	if state, err := s.Terraform.State(ctx); err == nil && stateDigest(state) != c.State {
		return stale("the state has changed")
	}
	return nil
}

// planned rebuilds as much of the plan as a second look at the cluster needs.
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

// surveyPatiently outlasts a dropped connection, unless the cluster could not be read for the review either.
func surveyPatiently(ctx context.Context, s *supervising.Supervisor, planned *Planned) (survey *model.Survey, err error) {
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
		return unreadAgain(planned, survey)
	}
	if planned.Survey == nil {
		err = read()
	} else {
		err = supervising.Persist(ctx, read, func(outage error) {
			s.Emit(model.Event{Kind: model.EventLog, Message: "Waiting for the cluster to answer again: " + outage.Error()})
		})
	}
	return survey, err
}
