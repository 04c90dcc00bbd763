package review

import (
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
)

// clusterCheck is a check that needs the cluster.
type clusterCheck struct {
	name string
	// wanted reports whether a change needs the check, and hasData whether a survey has the data for it.
	wanted  func(*reviewedChange) bool
	hasData func(*model.Survey, *reviewedChange) bool
}

var clusterChecks = []clusterCheck{
	{
		"VMIDs that are taken, containers migrated by hand, and guests that the token cannot see",
		func(s *reviewedChange) bool { return s.isGuest() && s.creates() },
		func(survey *model.Survey, s *reviewedChange) bool {
			_, probed := survey.TakenVMIDs[s.will.VMID]
			return probed || s.will.VMID <= 0 || survey.Permissions.Allows(guestPath(s.will.VMID), "VM.Audit")
		},
	},
	{
		"unknown or offline nodes, their capacity, and missing datastores and bridges",
		touchesCluster,
		func(survey *model.Survey, _ *reviewedChange) bool {
			return len(survey.Nodes) > 0 && len(survey.Storages) > 0
		},
	},
	{
		"disks attached by hand, which would be lost",
		func(s *reviewedChange) bool {
			return s.isGuest() && s.before != nil && (s.deletes() || s.changesDisks())
		},
		func(survey *model.Survey, s *reviewedChange) bool { return survey.Configs[s.was.VMID] != nil },
	},
	{
		"restarts that a disk's options in Proxmox would cause",
		func(s *reviewedChange) bool {
			return s.Impact == impact.Update && s.was.Kind == model.KindVM && s.was.Started && s.changesDisks()
		},
		func(survey *model.Survey, s *reviewedChange) bool { return survey.Configs[s.was.VMID] != nil },
	},
	{
		"the snapshots, backup jobs, HA and replication of a guest that is deleted",
		func(s *reviewedChange) bool { return s.isGuest() && s.deletes() },
		func(survey *model.Survey, s *reviewedChange) bool {
			_, read := survey.GuestSnapshots[s.was.VMID]
			return read && survey.BackupJobs != nil && survey.Replications != nil
		},
	},
	{
		"snapshots that block a disk's move, a migration or the conversion to a template",
		func(s *reviewedChange) bool { return s.snapshotsMayBlock() },
		func(survey *model.Survey, s *reviewedChange) bool {
			_, read := survey.GuestSnapshots[s.was.VMID]
			return read
		},
	},
	{
		"other guests that use a pool, datastore or network that changes",
		func(s *reviewedChange) bool { return s.mayReachMore },
		func(*model.Survey, *reviewedChange) bool { return false },
	},
	{
		"snippets and images that are gone",
		func(s *reviewedChange) bool {
			return s.descriptor().FailuresKnown && len(neededVolumes(s.resourceChange)) > 0
		},
		func(survey *model.Survey, s *reviewedChange) bool {
			return !slices.ContainsFunc(neededVolumes(s.resourceChange), func(volume string) bool {
				_, read := survey.Volumes[model.DatastoreOf(s.will.Node, volume)]
				return !read
			})
		},
	},
	{
		"linked clones of a template that is destroyed",
		func(s *reviewedChange) bool { return s.was.Template && s.deletes() },
		func(survey *model.Survey, _ *reviewedChange) bool { return len(survey.Configs) >= len(survey.Guests) },
	},
	{
		"missing privileges",
		touchesCluster,
		func(survey *model.Survey, _ *reviewedChange) bool { return survey.Permissions != nil },
	},
}

func touchesCluster(s *reviewedChange) bool { return s.isGuest() || impact.IsFile(s.resourceType) }

// skippedChecks returns the checks that this plan needs but that could not run.
func (r *reviewer) skippedChecks() (names []string) {
	for _, check := range clusterChecks {
		if slices.ContainsFunc(r.changes, func(s *reviewedChange) bool {
			return s.writes() && check.wanted(s) && (r.Survey == nil || !check.hasData(r.Survey, s))
		}) {
			names = append(names, check.name)
		}
	}
	return names
}

func (s *reviewedChange) changesDisks() bool {
	return slices.ContainsFunc(s.descriptor().Disks, func(list provider.DiskList) bool {
		name, _, _ := strings.Cut(list.At, ".")
		return s.sends(name)
	})
}
