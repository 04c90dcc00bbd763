package doctor

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"pvefleet/model"
	"pvefleet/model/diagnose"
	"pvefleet/model/redact"
)

// guestSteps follow the order in which a guest boots. A step that adds a blocker has found the cause, and ends the run.
var guestSteps = []struct {
	name string
	// needsConfig is set for a step that reads the guest's configuration.
	needsConfig bool
	run         func(*guestExamination, context.Context, *Check)
}{
	{"Guest", false, (*guestExamination).exists},
	{"Node", false, (*guestExamination).node},
	{"Last task", false, (*guestExamination).lastTask},
	{"Lock", false, (*guestExamination).lock},
	{"Boot disk", true, (*guestExamination).bootDisk},
	{"Snippets", true, (*guestExamination).snippets},
	{"Bridge, VLAN", true, (*guestExamination).bridges},
	{"Power", false, (*guestExamination).power},
	{"Agent", false, (*guestExamination).agent},
	{"Address", false, (*guestExamination).ipAddress},
	{"Cloud-init", false, (*guestExamination).cloudInit},
	{"File systems", false, (*guestExamination).fileSystems},
}

// GuestCluster is the part of the Proxmox API that GuestDoctor reads.
type GuestCluster interface {
	Snapshot(ctx context.Context) (model.Snapshot, error)
	Version(ctx context.Context) (string, error)
	Permissions(ctx context.Context) (model.Permissions, error)
	ClusterStatus(ctx context.Context) (model.ClusterStatus, error)
	BridgeDetails(ctx context.Context, node string) ([]model.Bridge, error)
	Volumes(ctx context.Context, datastore model.Datastore) ([]string, error)
	IsRunning(ctx context.Context, guest model.LiveGuest) (bool, error)
	Config(ctx context.Context, guest model.LiveGuest) (model.GuestConfig, error)
	Pending(ctx context.Context, guest model.LiveGuest) ([]model.PendingChange, error)
	GuestTasks(ctx context.Context, guest model.LiveGuest) ([]model.Task, error)
	TaskLog(ctx context.Context, task model.Task) ([]string, error)
	Address(ctx context.Context, guest model.LiveGuest, config model.GuestConfig) (model.Address, error)
	CloudInit(ctx context.Context, guest model.LiveGuest) (model.CloudInit, error)
	FileSystems(ctx context.Context, guest model.LiveGuest) ([]model.FileSystem, error)
}

// GuestDoctor finds out why one guest is not up. It only reads.
type GuestDoctor struct {
	Cluster GuestCluster
	// Redactor masks secrets in task logs and in the guest's output.
	Redactor *redact.Redactor
}

// GuestReport holds the steps up to the one that found the cause.
type GuestReport struct {
	Report
	Name string
	VMID int
	// IP is empty when the guest has no address, or it could not be read.
	IP string
}

// Cause returns the first thing that keeps the guest from being up, or nil.
func (r GuestReport) Cause() *model.Finding {
	findings := r.Findings()
	if at := slices.IndexFunc(findings, func(f model.Finding) bool { return f.Severity == model.Blocker }); at >= 0 {
		return &findings[at]
	}
	return nil
}

// Conclusion sums up a report that has no cause.
func (r GuestReport) Conclusion() string {
	conclusion := "Found no cause, and cannot tell whether " + r.Name + " is up."
	if r.IP != "" {
		conclusion = r.Name + " is up at " + r.IP + "."
	}
	if unknown := r.count(Unknown); unknown > 0 {
		conclusion += " " + model.Count(unknown, "step") + " could not be checked."
	}
	return conclusion
}

// guestExamination is what the steps share. Each step reads the rest itself.
type guestExamination struct {
	GuestDoctor
	member      model.Member
	name        string
	snapshot    model.Snapshot
	version     string
	permissions model.Permissions

	guest  model.LiveGuest
	listed bool
	// config holds the settings in effect, without the pending ones.
	config     model.GuestConfig
	spec       model.Spec
	address    model.Address
	configErr  error
	addressErr error
	// tasks are newest first, without the consoles.
	tasks []model.Task
	// isolatedBridge is the guest's first bridge that has no port or address.
	isolatedBridge string
}

// Examine runs the steps up to the first cause. It fails only without the list of guests, or when ctx ends.
func (d GuestDoctor) Examine(ctx context.Context, member model.Member) (GuestReport, error) {
	g := &guestExamination{GuestDoctor: d, member: member, name: member.Label()}
	if err := g.read(ctx); err != nil {
		return GuestReport{}, err
	}
	report := GuestReport{Name: g.name, VMID: member.VMID(), IP: g.address.IP}
	for _, step := range guestSteps {
		check := Check{Name: step.name}
		if step.needsConfig && g.configErr != nil {
			g.cannotTell(&check, g.configErr)
		} else {
			step.run(g, ctx, &check)
		}
		for i := range check.Findings {
			check.Findings[i].Address = member.Address()
		}
		if report.Checks = append(report.Checks, check.withStatus()); model.HasBlocker(check.Findings) {
			break
		}
	}
	return report, ctx.Err()
}

func (g *guestExamination) read(ctx context.Context) (err error) {
	if g.snapshot, err = g.Cluster.Snapshot(ctx); err != nil {
		return err
	}
	// If these two fail, the steps that need them report "cannot tell".
	g.version, _ = g.Cluster.Version(ctx)
	g.permissions, _ = g.Cluster.Permissions(ctx)
	g.guest, g.listed = g.snapshot.Guest(g.member.VMID())
	// The VMID of a guest that is not created yet may be another guest's.
	if declared := g.member.Declared; g.member.Live == nil && g.member.Recorded == nil && declared != nil && !declared.CouldBe(g.guest) {
		g.listed = false
	}
	if !g.listed || g.guest.NodeDown {
		return nil
	}
	// The list lags a start or a stop by up to 10 s.
	switch running, err := g.Cluster.IsRunning(ctx, g.guest); {
	case err == nil && !running:
		g.guest.Status = "stopped"
	case err == nil && (g.guest.Status == "stopped" || g.guest.Status == "unknown"):
		g.guest.Status = "running"
	}
	if g.config, g.configErr = g.Cluster.Config(ctx, g.guest); g.configErr == nil && g.guest.Running() {
		pending, _ := g.Cluster.Pending(ctx, g.guest)
		g.config = g.config.WithoutPending(pending)
	}
	g.spec = g.config.Spec(g.guest)
	g.address, g.addressErr = g.Cluster.Address(ctx, g.guest, g.config)
	return nil
}

func (g *guestExamination) stopped() bool { return g.guest.Status == "stopped" }

func (g *guestExamination) isVM() bool { return g.guest.Kind == model.KindVM }

func (g *guestExamination) path() string { return guestPath(g.guest.VMID) }

func (g *guestExamination) onNode(verb string) string {
	return g.guest.Kind.NodeCommand(verb, g.guest.VMID)
}

// advice points to a command for this guest. It uses the VMID if the name would need shell quoting.
func (g *guestExamination) advice(before string, command model.Command, after string) model.Advice {
	guest := g.name
	if !plainName.MatchString(guest) {
		guest = strconv.Itoa(g.member.VMID())
	}
	return model.Advice{Before: before, Command: command, Guest: guest, After: after}
}

// advise is add for a fix that points to a command.
func (c *Check) advise(severity model.Severity, code string, advice model.Advice, format string, args ...any) {
	c.Findings = append(c.Findings, model.Finding{Code: code, Severity: severity, Message: fmt.Sprintf(format, args...)}.Advising(advice))
}

// where tells the user where to change a setting.
func (g *guestExamination) where() string {
	if g.member.Declared != nil {
		return "in the files, and apply"
	}
	return "in the web interface"
}

func (g *guestExamination) cannotTell(c *Check, err error) {
	c.Status, c.Summary = Unknown, "cannot tell: "+g.Redactor.Text(err.Error())
}

func (g *guestExamination) lacks(c *Check, privilege, path string) {
	c.Status, c.Summary = Unknown, "cannot tell: needs "+privilege+" on "+path
}

func (g *guestExamination) diagnosis() diagnose.Context {
	return diagnose.Context{PVEVersion: g.version}
}
