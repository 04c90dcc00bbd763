package sim

import (
	"fmt"
	"slices"
	"time"
)

const usualMaxProtected = 5

// keepRules are applied in this order. Each names the period in which it keeps one backup.
var keepRules = []struct {
	name   string
	period func(time.Time) string
}{
	{"keep-last", func(at time.Time) string { return at.String() }},
	{"keep-hourly", func(at time.Time) string { return at.Format("2006-01-02 15") }},
	{"keep-daily", func(at time.Time) string { return at.Format("2006-01-02") }},
	{"keep-weekly", func(at time.Time) string { return fmt.Sprint(at.ISOWeek()) }},
	{"keep-monthly", func(at time.Time) string { return at.Format("2006-01") }},
	{"keep-yearly", func(at time.Time) string { return at.Format("2006") }},
}

// limit is the sum of the rules, and 0 if all backups are kept.
func (r Retention) limit() (sum int) {
	for _, count := range r.Keep {
		sum += count
	}
	return sum
}

// group lists the protected or the other backups of the same guest on the same storage, newest first.
func (c *Cluster) group(like *Backup, protected bool) []*Backup {
	group := slices.DeleteFunc(slices.Clone(c.backups), func(b *Backup) bool {
		return b.Storage != like.Storage || b.Node != like.Node || b.VMID != like.VMID || b.Kind != like.Kind || b.Protected != protected
	})
	slices.SortFunc(group, func(a, b *Backup) int { return b.Created.Compare(a.Created) })
	return group
}

func (c *Cluster) roomToProtect(backup *Backup) error {
	limit := c.retention[backup.Storage].MaxProtected
	if limit == 0 && !c.hasPrivilege("Datastore.Allocate") {
		limit = usualMaxProtected
	}
	if limit > 0 && len(c.group(backup, true)) >= limit {
		return failed(fmt.Sprintf("The number of protected backups per guest is limited to %d on storage '%s'", limit, backup.Storage))
	}
	return nil
}

// roomFor rejects a new backup that exceeds one of the storage's limits.
func (c *Cluster) roomFor(backup *Backup, prunes bool) error {
	if backup.Protected {
		return c.roomToProtect(backup)
	}
	if limit := c.retention[backup.Storage].limit(); !prunes && limit > 0 && len(c.group(backup, false)) >= limit {
		return failed(fmt.Sprintf("There is a max backup limit of %d enforced by the target storage or the vzdump parameters. "+
			"Either increase the limit or delete old backups.", limit))
	}
	return nil
}

// prune deletes the unprotected backups of a guest that no rule keeps, and returns them.
func (c *Cluster) prune(like *Backup) (pruned []*Backup) {
	retention := c.retention[like.Storage]
	if retention.limit() == 0 {
		return nil
	}
	group, kept := c.group(like, false), map[*Backup]bool{}
	for _, rule := range keepRules {
		mark(group, kept, retention.Keep[rule.name], rule.period)
	}
	pruned = slices.DeleteFunc(group, func(b *Backup) bool { return kept[b] })
	c.backups = slices.DeleteFunc(c.backups, func(b *Backup) bool { return slices.Contains(pruned, b) })
	return pruned
}

// mark keeps the newest backup in each of count periods that no earlier rule covers, and marks the others in them for removal.
func mark(group []*Backup, kept map[*Backup]bool, count int, period func(time.Time) string) {
	covered, chosen := map[string]bool{}, map[string]bool{}
	for _, backup := range group {
		if kept[backup] {
			covered[period(backup.Created)] = true
		}
	}
	for _, backup := range group {
		in := period(backup.Created)
		if _, decided := kept[backup]; decided || covered[in] {
			continue
		}
		if !chosen[in] && len(chosen) >= count {
			return
		}
		kept[backup], chosen[in] = !chosen[in], true
	}
}
