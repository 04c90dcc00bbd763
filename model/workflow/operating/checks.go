package operating

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
	"pvefleet/model/journal"
	"pvefleet/model/lists"
	"pvefleet/model/workflow/applying"
	"pvefleet/model/workflow/editing"
	"pvefleet/model/workflow/internal/identity"
)

// maxParallel limits how many guests are read or changed at the same time.
const maxParallel = 8

const (
	powerPrivilege    = "VM.PowerMgmt"
	snapshotPrivilege = "VM.Snapshot"
	rollbackPrivilege = "VM.Snapshot.Rollback"
)

// haBusy lists the HA states in which the manager is moving a guest.
var haBusy = []string{"migrate", "relocate", "fence", "recovery", "freeze"}

// checker has the data that all guests' checks share.
type checker struct {
	Operator
	Request
	cluster  Cluster
	survey   *model.Survey
	changing func(model.LiveGuest) bool
	acting   map[int]journal.Verb
	// editing guards editor, which loads the root on first use.
	editing sync.Mutex
	editor  func() (editing.Editor, error)
}

// check is the check of one guest.
type check struct {
	*checker
	Subject
	member model.Member
	config model.GuestConfig
}

func (o Operator) newChecker(ctx context.Context, request Request) (*checker, error) {
	c := &checker{Operator: o, Request: request}
	folder, err := journal.FolderFor(o.Dir)
	if err != nil {
		return nil, err
	}
	if c.changing, err = applying.Changing(folder); err != nil {
		return nil, err
	}
	if c.cluster, err = o.Cluster(); err != nil {
		return nil, err
	}
	var vmids []int
	state := &model.State{}
	for _, member := range request.Guests {
		if vmids = append(vmids, member.VMID()); member.Recorded != nil {
			state.Guests = append(state.Guests, *member.Recorded)
		}
	}
	c.editor = sync.OnceValues(func() (editing.Editor, error) { return o.Editor(state) })
	c.acting = folder.Acting()
	c.survey, err = c.cluster.Survey(ctx, model.SurveyRequest{Configs: vmids, Pending: vmids})
	return c, err
}

func (c *checker) checkAll(ctx context.Context) ([]Subject, error) {
	subjects := make([]Subject, len(c.Guests))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxParallel)
	for i, member := range c.Guests {
		group.Go(func() error {
			one := &check{checker: c, member: member, Subject: Subject{Name: nameOf(member)}}
			err := one.run(ctx)
			subjects[i] = one.Subject
			return err
		})
	}
	return subjects, group.Wait()
}

func (c *check) report(severity model.Severity, code, message, fix string) {
	c.Findings = append(c.Findings, model.Finding{Code: code, Severity: severity, Message: message, Fix: fix, Address: c.member.Address()})
}

// advise is report for a fix that points to a command which names no guest.
func (c *check) advise(severity model.Severity, code, message, before string, command model.Command) {
	finding := model.Finding{Code: code, Severity: severity, Message: message, Address: c.member.Address()}
	c.Findings = append(c.Findings, finding.Advising(model.Advice{Before: before, Command: command, After: "."}))
}

func (c *check) run(ctx context.Context) error {
	if !c.locate() {
		return nil
	}
	// The list lags a start or a stop by some seconds.
	running, err := c.cluster.IsRunning(ctx, c.Live)
	if err != nil {
		return err
	}
	if !running {
		c.Live.Status = "stopped"
	} else if c.Live.Status == "stopped" || c.Live.Status == "unknown" {
		c.Live.Status = "running"
	}
	if c.checkState(running); c.Skip == "" {
		c.checkSameGuest()
		c.checkPrivilege()
		c.checkBusy()
		c.checkHA()
		c.checkOwner()
		if isPower(c.Operation) {
			c.notePending()
		} else {
			err = c.checkSnapshot(ctx)
		}
	}
	if c.Needless || c.Skip == "" && c.Operation != journal.Reboot && (running != c.Runs || isPower(c.Operation)) {
		c.checkNextApplyReverts()
	}
	return err
}

func isPower(verb journal.Verb) bool {
	return slices.Contains([]journal.Verb{journal.Start, journal.Shutdown, journal.Reboot, journal.Stop}, verb)
}

// locate reports whether the guest exists and is available for the action.
func (c *check) locate() bool {
	listed := false
	if c.member.Live != nil {
		c.Live, listed = c.survey.Guest(c.member.Live.VMID)
	}
	c.config = c.survey.Configs[c.Live.VMID]
	switch {
	case !listed:
		c.Skip = "it is not on the cluster"
	case c.Live.Template:
		c.Skip = "it is a template"
	case c.Live.NodeDown:
		c.report(model.Blocker, "node-offline", "its node "+c.Live.Node+" is not online", "Bring the node back, then try again.")
	case c.Live.Kind != c.member.Live.Kind || c.Live.Name != c.member.Live.Name && c.Live.Name != "" && c.member.Live.Name != "":
		c.report(model.Blocker, "guest-changed", fmt.Sprintf("VMID %d is now %s", c.Live.VMID, c.Live.Name), "Choose the guest again.")
	case c.changing(c.Live):
		c.advise(model.Blocker, "apply-running", "the apply or backup that is running in this root is changing it",
			"Try again when it has ended. To follow it, ", model.CommandAttach)
	default:
		c.Live.Name, c.Identity = cmp.Or(c.config.Name(), c.Live.Name), identity.Of(c.Live, c.config)
		return true
	}
	return false
}

func (c *check) checkState(running bool) {
	off := c.Operation == journal.Shutdown || c.Operation == journal.Stop
	c.Runs = !off && (running || c.Operation == journal.Start)
	// HA may be about to start a guest that is off, or to stop one that runs.
	settled := !c.Live.UnderHA() || running == (c.Live.HAState == "started")
	switch {
	case c.Live.Status == "paused" && isPower(c.Operation) && c.Operation != journal.Stop:
		c.report(model.Blocker, "guest-paused", "it is paused", "Resume it in Proxmox, or cut its power with stop.")
	case c.Operation == journal.Start && running && settled:
		c.Skip, c.Needless = "it is running already", true
	case off && !running && settled:
		c.Skip, c.Needless = "it is stopped already", true
	case c.Operation == journal.Reboot && !running:
		c.Skip = "it is not running"
	}
}

// hasPrivilege returns true if the permissions could not be read, because Proxmox checks them anyway.
func (c *check) hasPrivilege(privilege string) bool {
	held := c.survey.Permissions
	return held == nil || held.Allows(model.GuestACL(c.Live.VMID), privilege) ||
		c.Live.Pool != "" && held.Allows("/pool/"+c.Live.Pool, privilege)
}

func (c *check) checkPrivilege() {
	switch {
	case isPower(c.Operation):
		c.requirePrivilege(powerPrivilege)
	case c.Operation != journal.Rollback || !c.hasPrivilege(rollbackPrivilege):
		c.requirePrivilege(snapshotPrivilege)
	}
}

// checkSameGuest notices a guest that took the VMID of a deleted one that the state still has. A renamed guest keeps its MACs.
func (c *check) checkSameGuest() {
	recorded, name := c.member.Recorded, c.config.Name()
	if recorded == nil || recorded.Name == "" || name == "" || strings.EqualFold(name, recorded.Name) || strings.EqualFold(name, c.Name) {
		return
	}
	for _, nic := range c.config.Spec(c.Live).NICs {
		if slices.ContainsFunc(recorded.NICs, func(own model.NIC) bool { return own.MAC != "" && strings.EqualFold(own.MAC, nic.MAC) }) {
			return
		}
	}
	c.report(c.blockerUnlessForced(), "guest-changed", fmt.Sprintf("VMID %d is now %s, which may be another guest", c.Live.VMID, name),
		"Check it in Proxmox. If it is the right guest, run pvefleet with --force.")
}

func (c *check) blockerUnlessForced() model.Severity {
	if c.Applier.Force {
		return model.Warning
	}
	return model.Blocker
}

func (c *check) requirePrivilege(privilege string) {
	if !c.hasPrivilege(privilege) {
		message := fmt.Sprintf("%s lacks %s on /vms/%d", cmp.Or(c.cluster.Identity(), "the login"), privilege, c.Live.VMID)
		c.advise(c.blockerUnlessForced(), "missing-privilege", message, "For the commands that grant it, ", model.CommandDoctor)
	}
}

func (c *check) checkBusy() {
	lock, other := c.Live.Lock, c.acting[c.Live.VMID]
	if c.config != nil {
		lock = c.config["lock"]
	}
	switch {
	case other != "" && (c.Operation != journal.Stop || other != journal.Shutdown):
		c.advise(model.Blocker, "action-running", "another action on it is running: "+string(other),
			"Wait for it. To see how far it is, ", model.CommandHistory)
	case lockBlocks(lock, c.Operation):
		c.report(model.Blocker, "guest-locked", "it is locked ("+lock+")",
			"Wait for its task. If none is running, run this on "+c.Live.Node+": "+c.Live.Kind.NodeCommand("unlock", c.Live.VMID))
	}
}

// lockBlocks reports whether a lock prevents an action. A start is allowed on a hibernated VM, because it resumes it.
func lockBlocks(lock string, verb journal.Verb) bool {
	return lock != "" && (lock != "suspended" || verb != journal.Start)
}

func (c *check) checkHA() {
	service := c.Live.Kind.HAService(c.Live.VMID)
	switch state := c.Live.HAState; {
	case !c.Live.UnderHA() || !isPower(c.Operation) && c.Operation != journal.Rollback:
	case state == "error":
		c.report(model.Blocker, "ha-error", "its HA state is error, so HA ignores requests for it",
			"Fix the cause, then run this on a node: ha-manager set "+service+" --state disabled")
	case slices.Contains(haBusy, state):
		c.report(model.Blocker, "ha-busy", "HA is working on it ("+state+")", "Try again when HA is done.")
	case c.Operation == journal.Shutdown:
		c.report(model.Warning, "under-ha", "HA shuts it down and keeps it off, and cuts its power if that takes over "+
			model.ShortDuration(c.Timeout), "")
	case c.Operation == journal.Stop:
		c.report(model.Note, "under-ha", "HA stops it and keeps it off", "")
	case c.Operation == journal.Start:
		c.report(model.Note, "under-ha", "HA starts it and keeps it running", "")
	case c.Operation == journal.Rollback && state == "started":
		c.requirePrivilege(powerPrivilege)
		c.report(model.Note, "under-ha", "it is stopped through HA first, so that HA does not start it during the rollback", "")
	}
}

func (c *check) checkOwner() {
	if root := c.member.OtherRoot; root != "" {
		c.report(model.Warning, "other-root", "the root "+root+" declares it, and its files and applies were not checked",
			"Run this there.")
	}
}

// notePending covers a shutdown too, since Proxmox applies pending changes as a guest powers off.
func (c *check) notePending() {
	when := map[journal.Verb]string{journal.Reboot: "the reboot", journal.Start: "the start"}[c.Operation]
	switch pending, read := c.survey.Pending[c.Live.VMID]; {
	case !read && when != "":
		c.report(model.Warning, "pending-unread", "its pending changes could not be read, and "+when+" applies any that it has", "")
	case len(pending) > 0 && when != "":
		c.report(model.Warning, "pending-changes", when+" applies its pending changes: "+c.describe(pending), "")
	case len(pending) > 0:
		c.report(model.Note, "pending-changes", "it will next start with its pending changes: "+c.describe(pending), "")
	}
}

func (c *check) describe(changes []model.PendingChange) string {
	texts := lists.Map(changes, func(change model.PendingChange) string { return change.Key + " " + change.Transition() })
	return c.Redactor.Text(strings.Join(texts, "; "))
}

// checkNextApplyReverts warns when the files declare the opposite power state.
func (c *check) checkNextApplyReverts() {
	declared, recorded := c.member.Declared, c.member.Recorded
	if declared == nil || recorded == nil || declared.Started == c.Runs {
		return
	}
	t := provider.For(declared.Type)
	path, _ := t.PowerSetting(declared.Attributes, c.Runs)
	if !t.EnforcesPower(declared.Attributes, recorded.Attributes) || declared.Ignores(path) {
		return
	}
	path, text := t.PowerSetting(recorded.Attributes, c.Runs)
	c.Undone = declared.Address
	undoes := "running, so the next apply starts it again"
	if c.Runs {
		undoes = "stopped, so the next apply stops it again"
	}
	fix := "To keep it this way, set " + path + " = " + text + ". That edit is offered afterwards."
	if err := c.tryPowerEdit(); err != nil {
		fix = "pvefleet cannot edit the files to match: " + c.Redactor.Text(err.Error()) + "."
	} else {
		c.Editable = true
	}
	c.report(model.Warning, "undone-by-apply", "the files declare it as "+undoes, fix)
}

// tryPowerEdit proposes the edit without saving it, so that only one that works is offered.
func (c *check) tryPowerEdit() error {
	c.editing.Lock()
	defer c.editing.Unlock()
	editor, err := c.editor()
	if err == nil {
		_, err = editor.SetPower([]string{c.Undone}, c.Runs)
	}
	return err
}
