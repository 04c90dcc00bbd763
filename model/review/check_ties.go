package review

import (
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
)

// tie is one kind of membership of one guest.
type tie struct {
	kind provider.Tie
	vmid int
}

func (r *reviewer) indexTies(resource *resourceChange) {
	facility := provider.FacilityFor(resource.resourceType)
	if facility == nil || facility.Tie == 0 {
		return
	}
	key := tie{facility.Tie, vmidIn(resource.existing().Text(facility.Name))}
	r.ties[key] = append(r.ties[key], resource)
}

// checkTies checks a guest's change against its HA, replication, backup job and pool memberships.
func (r *reviewer) checkTies(s *reviewedChange) {
	if s.deletes() {
		r.checkJobs(s)
	} else {
		r.checkPoolMembership(s)
	}
}

// memberships is what a guest still belongs to when it is destroyed.
type memberships struct {
	ha                       bool
	replications, backupJobs []string
}

// membershipsOf prefers the cluster's data to the plan's. Terraform deletes a resource before the guest that it refers to.
func (r *reviewer) membershipsOf(s *reviewedChange) (m memberships) {
	vmid := s.was.VMID
	live, listed := r.live[vmid]
	if listed = listed && (!r.severalClusters || live.Name == s.was.Name); listed {
		m = memberships{live.HAState != "", slices.Clone(r.Survey.Replications[vmid]), r.Survey.BackupJobs[vmid]}
	}
	for _, resource := range r.ties[tie{provider.HA, vmid}] {
		m.ha = !resource.deletes() && (m.ha || !listed && resource.before != nil)
	}
	for _, resource := range r.ties[tie{provider.Replication, vmid}] {
		id := resource.before.Text("id")
		if resource.deletes() {
			m.replications = slices.DeleteFunc(m.replications, func(job string) bool { return job == id })
		} else if id != "" && (!listed || r.Survey.Replications == nil) {
			m.replications = append(m.replications, id)
		}
	}
	return m
}

// checkJobs lists the jobs that a deleted guest drops out of, and finds those that make Proxmox refuse the destroy.
func (r *reviewer) checkJobs(s *reviewedChange) {
	descriptor, vmid, m := provider.For(s.resourceType), s.was.VMID, r.membershipsOf(s)
	teardown, severity := descriptor.Teardown(), model.BlockerIf(descriptor.FailuresKnown && !r.severalClusters)
	purges := teardown.Purge != "" && teardown.Purge.Bool(s.before, true)
	const refused = ": Proxmox refuses to destroy it, but only after it is shut down"
	var dropped []Loss
	if purges {
		dropped = append(dropped, lostByName(LostBackupJob, m.backupJobs)...)
		dropped = append(dropped, lostByName(LostReplication, m.replications)...)
	} else if len(m.replications) > 0 {
		s.report(severity, "replicated", "it is replicated"+refused,
			"To destroy it, remove the job first, and wait until it is gone: pvesr delete "+m.replications[0])
	}
	switch {
	case !m.ha || teardown.HAState.Text(s.after) != "":
	case purges || teardown.LeavesHA:
		dropped = append(dropped, Loss{Kind: LostHA})
	default:
		s.report(severity, "under-ha", "it is under HA"+refused,
			"To destroy it, remove it from HA first: ha-manager remove "+s.was.Kind.HAService(vmid))
	}
	if s.Lost = append(s.Lost, dropped...); len(dropped) > 0 && s.replaces() {
		s.report(model.Warning, "jobs-dropped", "its replacement is not added back to "+strings.Join(jobKinds(dropped), " or "),
			"Add it again after the apply. If Terraform manages it, one more apply does that.")
	}
}

func lostByName(kind LossKind, names []string) (losses []Loss) {
	for _, name := range names {
		losses = append(losses, Loss{Kind: kind, Name: name})
	}
	return losses
}

func jobKinds(losses []Loss) (kinds []string) {
	for _, loss := range losses {
		kinds = append(kinds, map[LossKind]string{LostBackupJob: "its backup jobs", LostReplication: "replication", LostHA: "HA"}[loss.Kind])
	}
	return slices.Compact(kinds)
}

// checkPoolMembership finds an update that takes a guest out of the pool that another resource keeps it in.
func (r *reviewer) checkPoolMembership(s *reviewedChange) {
	path := provider.For(s.resourceType).Paths.Pool
	for _, member := range r.ties[tie{provider.PoolMember, s.was.VMID}] {
		pool := member.after.Text(provider.FacilityFor(member.resourceType).Pool)
		if s.actions.Update() && pool != "" && path.Text(s.before) == pool &&
			path.Text(s.after) != pool && !s.after.Unknown(path.In(s.after)) {
			s.report(model.Warning, "pool-conflict",
				fmt.Sprintf("this removes it from pool %s, and %s adds it back: each apply will undo the last", pool, member.address),
				fmt.Sprintf("Add %s to the guest's ignore_changes, or set it and drop the membership resource.", path.In(s.after)))
		}
	}
}
