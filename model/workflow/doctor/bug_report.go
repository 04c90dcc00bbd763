package doctor

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
)

// A bug report is public, so it copies no text from the files or the cluster: only counts, versions and fixed strings.
var (
	versionNumber = regexp.MustCompile(`^\d+\.\d+(\.\d+)?(-(rc|beta|alpha)\d*)?`)
	backendTypes  = strings.Fields("local s3 http remote cloud pg consul gcs azurerm kubernetes oss cos oci")
)

// BugReport holds what a bug report needs, with no secret, name or address.
type BugReport struct {
	Setup  []Fact         `json:"setup"`
	Checks []CheckOutcome `json:"checks"`
	// Guest holds the steps for one guest, if one was named.
	Guest []CheckOutcome `json:"guest"`
	Calls []model.Call   `json:"calls"`
}

// Fact is a version, a count or a setting.
type Fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// CheckOutcome is a check without its messages, which contain names.
type CheckOutcome struct {
	Name   string   `json:"name"`
	Status Status   `json:"status"`
	Codes  []string `json:"codes"`
}

// Outcomes returns the checks without any text that could contain a name.
func (r Report) Outcomes() []CheckOutcome {
	outcomes := []CheckOutcome{}
	for _, check := range r.Checks {
		outcome := CheckOutcome{Name: check.Name, Status: check.Status, Codes: []string{}}
		for _, finding := range check.Findings {
			if !slices.Contains(outcome.Codes, finding.Code) {
				outcome.Codes = append(outcome.Codes, finding.Code)
			}
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes
}

// Sampler makes the requests that the live views and the review use, but the checks do not.
type Sampler interface {
	GuestCluster
	Survey(ctx context.Context, request model.SurveyRequest) (*model.Survey, error)
	Tasks(ctx context.Context) ([]model.Task, error)
	History(ctx context.Context, guest model.LiveGuest) ([]model.Sample, error)
}

// BugReport runs every check. If the cluster responds, it also makes the sampler's requests, so that the call log has them.
// The sampler may be nil.
func (d Doctor) BugReport(ctx context.Context, sampler Sampler) (BugReport, error) {
	e, report, err := d.examine(ctx)
	if err != nil {
		return BugReport{}, err
	}
	if sampler != nil && e.survey != nil {
		sample(ctx, sampler, e.survey.Snapshot)
	}
	return BugReport{Setup: e.facts(), Checks: report.Outcomes(), Guest: []CheckOutcome{}, Calls: []model.Call{}}, ctx.Err()
}

// sample reads one running VM and one running container. Only the calls matter, not their results.
func sample(ctx context.Context, cluster Sampler, snapshot model.Snapshot) {
	var vmids []int
	for _, kind := range []model.Kind{model.KindVM, model.KindLXC} {
		at := slices.IndexFunc(snapshot.Guests, func(g model.LiveGuest) bool { return g.Kind == kind && g.Running() })
		if at < 0 {
			continue
		}
		guest := snapshot.Guests[at]
		vmids = append(vmids, guest.VMID)
		_, _ = cluster.History(ctx, guest)
		_, _ = cluster.GuestTasks(ctx, guest)
		_, _ = cluster.FileSystems(ctx, guest)
	}
	_, _ = cluster.Tasks(ctx)
	_, _ = cluster.Survey(ctx, model.SurveyRequest{
		Configs: vmids, Addresses: vmids, Pending: vmids, GuestSnapshots: vmids, Jobs: true, Backings: true,
	})
}

func plainVersion(version string) string { return cmp.Or(versionNumber.FindString(version), "unknown") }

func (e *examination) facts() []Fact {
	facts := []Fact{{"Proxmox VE", plainVersion(e.version)}}
	if e.Root != nil {
		backend := e.Root.Backend().Type
		if !slices.Contains(backendTypes, backend) {
			backend = "other"
		}
		facts = append(facts, Fact{"CLI", e.command() + " " + plainVersion(e.cli.Version)})
		for _, used := range e.Root.Providers() {
			facts = append(facts, Fact{"Provider", describeProvider(used)})
		}
		facts = append(facts, Fact{"Backend", backend}, Fact{"Root", model.Count(len(e.guests()), "guest")})
	}
	if s := e.survey; s != nil {
		facts = append(facts, Fact{"Cluster", model.Count(len(s.Nodes), "node") + ", " + model.Count(len(s.Guests), "guest")})
	}
	return append(facts, Fact{"Login", loginKind(e.Connection)}, Fact{"TLS", tlsMode(e.Connection)})
}

func describeProvider(used model.Provider) string {
	text := "other " + plainVersion(used.Version)
	if known := provider.BySource(used.Source); known != nil {
		text = known.Name + " " + plainVersion(used.Version)
	}
	if used.Assumed {
		text += " (assumed)"
	}
	return text
}

func loginKind(connection model.Connection) string {
	switch {
	case connection.Token != "":
		return "API token"
	case connection.Ticket != "":
		return "ticket"
	case connection.Password != "":
		return "password"
	}
	return "none"
}

func tlsMode(connection model.Connection) string {
	switch {
	case connection.CAFile != "":
		return "CA file"
	case connection.Insecure:
		return "not verified"
	}
	return "system CAs"
}
