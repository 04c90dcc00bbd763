package review

import (
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
	"pvefleet/model/tfaddr"
)

// reviewer indexes a plan and a survey, so that the review of n guests takes n steps.
type reviewer struct {
	Context
	plan *Plan
	// changes are the resources that change, in the plan's order.
	changes   []*reviewedChange
	byAddress map[string]*reviewedChange
	// instances contains the changed instances of a block, and keyed those with one key.
	instances map[string][]*reviewedChange
	keyed     map[instanceOf]*reviewedChange
	// filesByID contains every file that is managed, changed or not, by the volume id that it has or gets.
	filesByID map[string][]*resourceChange
	// withVMID has the guests that have a VMID now, and newWithVMID those that are created with it.
	withVMID, newWithVMID map[int][]*resourceChange
	live                  map[int]model.LiveGuest
	drifted               map[string]*Drift
	// findings are about the plan as a whole.
	findings []model.Finding
	// severalClusters makes VMIDs and the survey unreliable, since they apply to only one cluster.
	severalClusters bool
	// clusterFailed is set if there is no survey because the cluster did not respond.
	clusterFailed bool
	connection    model.Connection
	// ties contains the resources that put a guest in HA, replication or a pool. dependents is made when it is first needed.
	ties       map[tie][]*resourceChange
	dependents *dependents
	// notRoot is set when the provider is known not to use the root@pam login.
	notRoot bool
	// newSnippets contains the snippets that are created, by key.
	newSnippets map[string]*reviewedChange
	// changedTypes contains the type of each resource that changes.
	changedTypes map[string]bool
	// makesUnknownThings is set if the plan creates a file with an unknown id, or runs a provisioner that may create anything.
	makesUnknownThings bool
	// keepsSomething is set when a resource remains, as none does in a plan made with -destroy.
	keepsSomething bool
}

type instanceOf struct{ block, key string }

// reviewedChange is one changed resource while it is reviewed.
type reviewedChange struct {
	*resourceChange
	*Change
	// twin is the other half of a rename that has no moved block.
	twin *reviewedChange
	// edits are the deciding differences that come from the user's files, and not from upstream resources.
	edits     []impact.Difference
	upstream  []*reviewedChange
	explained bool
	// reachesGuests is set for a file whose change also changes a guest.
	reachesGuests bool
	// mayReachMore is set if more guests may be affected than could be read.
	mayReachMore bool
}

func newReviewer(plan *Plan, context Context) *reviewer {
	r := &reviewer{
		Context: context, plan: plan, severalClusters: plan.severalClusters,
		byAddress: map[string]*reviewedChange{}, instances: map[string][]*reviewedChange{}, keyed: map[instanceOf]*reviewedChange{},
		filesByID: map[string][]*resourceChange{}, withVMID: map[int][]*resourceChange{}, newWithVMID: map[int][]*resourceChange{},
		live: liveByVMID(context.Survey), drifted: map[string]*Drift{},
		newSnippets: map[string]*reviewedChange{}, changedTypes: map[string]bool{}, ties: map[tie][]*resourceChange{},
		clusterFailed: slices.ContainsFunc(context.Errors, func(f model.Finding) bool { return f.Code == CodeClusterNotRead }),
	}
	if context.Root != nil {
		r.connection = context.Root.Connection()
	}
	r.notRoot = logsInAsOther(plan, r.connection)
	for _, resource := range plan.resources {
		r.index(resource)
		if change := newChange(resource, r.assessLive(resource)); change.Impact != impact.None {
			r.add(&reviewedChange{resourceChange: resource, Change: &change})
		}
	}
	return r
}

func (r *reviewer) index(resource *resourceChange) {
	r.keepsSomething = r.keepsSomething || resource.after != nil
	if vmid := resource.was.VMID; vmid > 0 {
		r.withVMID[vmid] = append(r.withVMID[vmid], resource)
	}
	if vmid := resource.will.VMID; vmid > 0 && resource.creates() {
		r.newWithVMID[vmid] = append(r.newWithVMID[vmid], resource)
	}
	r.indexTies(resource)
	if impact.IsFile(resource.resourceType) {
		for _, id := range slices.Compact([]string{resource.before.Text("id"), resource.file(resource.after).volumeID()}) {
			if id != "" {
				r.filesByID[id] = append(r.filesByID[id], resource)
			}
		}
	}
}

func (r *reviewer) add(s *reviewedChange) {
	r.changes = append(r.changes, s)
	if s.deposed {
		return
	}
	r.changedTypes[s.resourceType] = true
	if s.creates() {
		if s.descriptor().Kind == provider.Upload {
			r.newSnippets[s.key] = s
		}
		provisions := !s.isGuest() && r.plan.configuration.RootModule.provisions(tfaddr.Block(s.address))
		r.makesUnknownThings = r.makesUnknownThings || provisions || impact.IsFile(s.resourceType) && s.file(s.after).volumeID() == ""
	}
	block := tfaddr.Block(s.address)
	r.byAddress[s.address], r.keyed[instanceOf{block, s.key}] = s, s
	r.instances[block] = append(r.instances[block], s)
}

// changesType reports whether the plan changes a resource with this word in its type.
func (r *reviewer) changesType(word string) bool {
	for resourceType := range r.changedTypes {
		if provider.IsProxmoxType(resourceType) && slices.Contains(strings.Split(resourceType, "_"), word) {
			return true
		}
	}
	return false
}

// assessLive assesses a change with the cluster's data on its guest.
func (r *reviewer) assessLive(resource *resourceChange) impact.Assessment {
	vmid := resource.was.VMID
	switch {
	case !resource.isGuest():
		return assess(resource, impact.Cluster{})
	case r.Survey == nil:
		return assess(resource, impact.Cluster{Failed: r.clusterFailed})
	case r.severalClusters && r.live[vmid].Name != resource.was.Name:
		return assess(resource, impact.Cluster{Failed: true}) // It is on a cluster that was not read.
	}
	cluster := impact.Cluster{Config: r.Survey.Configs[vmid], Pending: pendingOptions(r.Survey, vmid), Running: r.live[vmid].Running()}
	cluster.Failed = cluster.Config == nil || r.Survey.Pending != nil && cluster.Pending == nil
	return assess(resource, cluster)
}

func (s *reviewedChange) report(severity model.Severity, code, message, fix string) {
	s.Findings = append(s.Findings, model.Finding{Code: code, Severity: severity, Message: message, Fix: fix, Address: s.address})
}

func (s *reviewedChange) has(code string) bool {
	return slices.ContainsFunc(s.Findings, func(f model.Finding) bool { return f.Code == code })
}

// sends reports whether the apply writes an attribute, or one below it, to the cluster.
func (s *reviewedChange) sends(path string) bool {
	pattern := attrpath.Pattern(path)
	return s.creates() || slices.ContainsFunc(s.Differences, func(d impact.Difference) bool {
		return attrpath.Overlaps(attrpath.Pattern(d.Path), pattern)
	})
}

// starts reports whether the apply powers the guest on.
func (s *reviewedChange) starts() bool {
	return s.will.Started && s.writes() && (s.creates() || s.Impact == impact.Restart || !s.was.Started)
}
