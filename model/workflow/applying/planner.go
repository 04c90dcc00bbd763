// Package applying plans, asks for consent, applies exactly the reviewed plan,
// follows the apply to each guest's address, and recovers from one that went wrong.
package applying

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/journal"
	"pvefleet/model/redact"
	"pvefleet/model/review"
	"pvefleet/model/workflow/watching"
)

// Terraform runs the CLI in one root.
type Terraform interface {
	Plan(ctx context.Context, options model.PlanOptions, report func(model.Event)) (model.SavedPlan, error)
	PlanText(ctx context.Context, planFile []byte) (string, error)
	Apply(claim *journal.Claim, planFile []byte, options model.ApplyOptions) error
	Parallelism() int
	OrphanedBackup() string
	Workspace() (string, error)
	State(ctx context.Context) (*model.State, error)
	PushState(ctx context.Context, path string) error
	ForceUnlock(ctx context.Context, lockID string) error
}

// Cluster reads the live cluster.
type Cluster interface {
	watching.GuestReader
	Survey(ctx context.Context, request model.SurveyRequest) (*model.Survey, error)
}

// Sources provides the use cases' dependencies. Each is opened when first needed.
type Sources struct {
	// Dir is the root's directory.
	Dir string
	// Root loads and evaluates the files again.
	Root      func() (*config.Root, error)
	Terraform func(*config.Root) Terraform
	Cluster   func() (Cluster, error)
	Redactor  *redact.Redactor
	// Diagnose returns the cause and fix of an error, where they are known.
	Diagnose func(text string) []model.Finding
}

// PlanOptions selects the kind of plan. Replace and Targets accept names, keys or addresses.
type PlanOptions = model.PlanOptions

// Planner makes reviewed plans.
type Planner struct {
	Sources
	// Offline and Endpoint are the flags of those names, which a plan cannot honour.
	Offline  bool
	Endpoint string
	// Annotate, if set, adds findings about the user's git checkout to a review. state reads the state, which can be slow.
	Annotate func(ctx context.Context, reviewed *review.Review, root *config.Root, state func(context.Context) (*model.State, error))
}

// Planned is a saved plan with its review. It lives in memory, so there is nothing to clean up.
type Planned struct {
	// Review is never nil. If the plan failed, the review is marked as errored and its findings contain the errors.
	Review *review.Review
	Root   *config.Root
	// Survey is nil when the cluster could not be read.
	Survey *model.Survey
	// Options contains addresses, even if the caller passed names.
	Options   PlanOptions
	Workspace string
	// Parallelism is the apply's default number of concurrent operations.
	Parallelism int
	At          time.Time
	// Failure says why the plan failed, or is nil.
	Failure error

	sources   Sources
	terraform Terraform
	// fingerprint identifies the files as Terraform read them.
	fingerprint string
	file        []byte
	plan        *review.Plan
	// document is the plan's JSON. It is kept only for a plan with data loss or downtime, which the supervisor may have to check again.
	document []byte
	// stateSize is an upper bound on the state's size after the apply: the plan's JSON contains every resource at least twice.
	stateSize model.Size
	// resumed is the roll that this plan resumes, if any.
	resumed *journal.Roll
	// findings are the ones that do not come from the plan's JSON.
	findings []model.Finding
	// kept is what a restore would need, read just before the apply.
	kept journal.Kept
}

// Plan runs init when needed, plans and reviews. A plan that Terraform rejects is no error:
// see Planned.Failure. report, which may be nil, is only called before Plan returns.
func (p Planner) Plan(ctx context.Context, options PlanOptions, report func(PlanProgress)) (*Planned, error) {
	planned, err := p.prepare(ctx, options)
	if err != nil {
		return nil, err
	}
	aboutRoll := planned.resume()
	asked := planned.Options.Targets
	planned.targetMoves(ctx)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	survey := p.surveyAhead(ctx)
	tracker := planTracker{report: report}
	var reloadErr error
	saved, failure := planned.terraform.Plan(ctx, planned.Options, func(event model.Event) {
		// init installs modules, which can declare guests and count as files of the plan.
		if event.Kind == model.EventPlanning && tracker.Stage == Initializing {
			reloadErr = planned.loadRoot()
		}
		tracker.take(event)
	})
	if _, rejected := errors.AsType[*model.TerraformError](failure); failure != nil && !rejected {
		return nil, failure
	}
	if reloadErr != nil {
		return nil, reloadErr
	}
	tracker.enter(Reviewing)
	planned.file, planned.Failure, planned.At = saved.File, failure, time.Now()
	planned.stateSize = model.Size(len(saved.JSON)) + 64*model.KiB
	if planned.plan, err = parse(saved.JSON, failure); err != nil {
		return nil, err
	}
	planned.plan = planned.plan.In(review.Context{Root: planned.Root})
	p.Redactor.Add(planned.plan.Secrets()...)
	planned.findings = slices.Concat(planned.outsideFindings(tracker.warnings), planned.unfinishedRestoreFindings(), aboutRoll)
	if failure == nil {
		if planned.Survey, err = survey(planned.surveyRequest()); err != nil {
			planned.findings = append(planned.findings, unreadCluster(err))
		}
	}
	planned.Review = planned.reviewWith(planned.Survey)
	if warning, due := planned.unencryptedEntriesWarning(); due {
		planned.findings = append(planned.findings, warning)
		planned.Review = planned.reviewWith(planned.Survey)
	}
	planned.Review.MarkPartial(asked)
	if p.Annotate != nil {
		p.Annotate(ctx, planned.Review, planned.Root, planned.terraform.State)
	}
	if len(planned.Review.Losses())+len(planned.Review.Downtime()) > 0 {
		planned.document = saved.JSON
	}
	return planned, ctx.Err()
}

// prepare runs the checks that do not need Terraform to start.
func (p Planner) prepare(ctx context.Context, options PlanOptions) (planned *Planned, err error) {
	if p.Offline {
		return nil, model.Errorf(model.ErrRefused,
			"a plan makes the provider call the cluster, which --offline forbids: leave the flag out, or use `pvefleet check`")
	}
	if err := checkOptions(options); err != nil {
		return nil, err
	}
	planned = &Planned{sources: p.Sources}
	if err := planned.loadRoot(); err != nil {
		return nil, err
	}
	if err := checkEndpoint(p.Endpoint, planned.Root.Connection()); err != nil {
		return nil, err
	}
	if err := (History{Dir: p.Dir}).checkIdle(); err != nil {
		return nil, err
	}
	planned.terraform = p.Terraform(planned.Root)
	planned.Parallelism = planned.terraform.Parallelism()
	if planned.Workspace, err = planned.terraform.Workspace(); err != nil {
		return nil, err
	}
	if options.Replace, err = planned.addresses(ctx, options.Replace); err != nil {
		return nil, err
	}
	options.Targets, err = planned.addresses(ctx, options.Targets)
	planned.Options = options
	return planned, err
}

func (p *Planned) loadRoot() (err error) {
	if p.Root, err = p.sources.Root(); err == nil {
		p.fingerprint = p.Root.Fingerprint()
	}
	return err
}

func parse(document []byte, failure error) (*review.Plan, error) {
	plan, err := review.Parse(bytes.NewReader(document))
	switch {
	case err != nil && failure != nil:
		plan = &review.Plan{}
	case err != nil:
		return nil, fmt.Errorf("reading the plan: %w", err)
	}
	plan.Errored = plan.Errored || failure != nil
	return plan, nil
}

// surveyRequest adds the data needed to choose a backup storage.
func (p *Planned) surveyRequest() model.SurveyRequest {
	request := p.plan.SurveyRequest()
	request.Backings = request.Backings || request.Backups
	return request
}

func (p *Planned) reviewWith(survey *model.Survey) *review.Review {
	return review.Of(p.plan, review.Context{
		Survey: survey, Errors: p.findings, Root: p.Root, Parallelism: p.Parallelism,
	})
}

// Idle reports whether an apply would do nothing. A refresh-only plan always has the state to write,
// and a resumed roll may have guests to wait for.
func (p *Planned) Idle() bool {
	return p.Review.Empty() && !p.Options.RefreshOnly && (p.resumed == nil || len(p.resumed.Awaited) == 0)
}

// Text returns Terraform's own rendering of the plan, redacted.
func (p *Planned) Text(ctx context.Context) (string, error) {
	if p.file == nil {
		return "", p.Failure
	}
	return p.terraform.PlanText(ctx, p.file)
}

// Stale returns a refusal if the files, variables or workspace have changed since the
// plan. A changed state is caught by Terraform itself, under the state lock.
func (p *Planned) Stale() error {
	_, err := planInputs{p.Workspace, p.fingerprint, fileDigests(p.Root)}.check(p.terraform.Workspace, p.sources.Root)
	return err
}

// Ready returns an error if a plan could not start now. It does not run one.
func (p Planner) Ready(ctx context.Context) error {
	_, err := p.prepare(ctx, PlanOptions{})
	return err
}
