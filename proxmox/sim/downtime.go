package sim

import (
	"slices"
	"strings"
	"time"
)

// MostDown returns the most of these guests that were down at the same time, according to the tasks. A guest is down from
// the start of a task that stops it until it has started again and finished booting, under the current faults.
func (c *Cluster) MostDown(vmids ...int) (most int) {
	defer c.lock()()
	type outage struct {
		vmid     int
		from, to time.Time
	}
	var outages []*outage
	open := map[int]*outage{}
	for _, t := range c.tasks {
		vmid, verb := number(t.targetID), strings.TrimPrefix(strings.TrimPrefix(t.kind, "qm"), "vz")
		if !slices.Contains(vmids, vmid) {
			continue
		}
		if open[vmid] == nil && slices.Contains([]string{"stop", "shutdown", "reboot", "reset", "destroy"}, verb) {
			open[vmid] = &outage{vmid: vmid, from: t.started}
			outages = append(outages, open[vmid])
		}
		if starts := verb == "start" || verb == "reset" || t.kind == "vzreboot"; starts && t.exitStatus == "OK" && open[vmid] != nil {
			open[vmid].to = t.ended
			if strings.HasPrefix(t.kind, "qm") {
				open[vmid].to = t.ended.Add(max(c.faults.AgentSilentFor+c.faults.LinkLocalFor, c.faults.CloudInitFor))
			}
			delete(open, vmid)
		}
	}
	for _, latest := range outages {
		down := map[int]bool{}
		for _, other := range outages {
			if !other.from.After(latest.from) && (other.to.IsZero() || !other.to.Before(latest.from)) {
				down[other.vmid] = true
			}
		}
		most = max(most, len(down))
	}
	return most
}

// CountTasks returns how many tasks of one type, such as "qmdestroy", a guest has had.
func (c *Cluster) CountTasks(kind string, vmid int) (count int) {
	defer c.lock()()
	for _, t := range c.tasks {
		if t.kind == kind && number(t.targetID) == vmid {
			count++
		}
	}
	return count
}
