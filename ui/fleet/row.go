package fleet

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/image"
	"pvefleet/model/redact"
	"pvefleet/ui/event"
)

// row is a member of the fleet, with what the cluster says of it beyond the list.
type row struct {
	*model.Member
	// sortName and group are worked out once, since sorting asks for them many times.
	sortName string
	group    int
	address  model.Address
	image    image.Verdict
	// task is what the cluster is doing to the guest now.
	task  string
	stale bool
	cover *model.Cover
	// tagUses counts the guests of the whole fleet that carry each tag.
	tagUses map[string]int
	// In the list of all roots, from is the root that acts on the row, and scope starts its identity.
	from  *part
	scope string
	// standIn is set in the row of a root that has no guest to show, and says why.
	standIn string
}

func rowsOf(fleet event.Fleet) []row {
	tasks := map[int]string{}
	for _, task := range fleet.Live.Tasks {
		if running, found := fleet.Live.RunningTask(task.VMID); found {
			tasks[task.VMID] = running.Action()
		}
	}
	rows, tagUses := make([]row, len(fleet.Members)), map[string]int{}
	for i := range rows {
		member := &fleet.Members[i]
		rows[i] = row{Member: member, sortName: strings.ToLower(member.Name()), group: groupOf(member), stale: fleet.Live.Stale}
		rows[i].image, rows[i].tagUses = fleet.Images[member.Address()], tagUses
		for _, tag := range member.Tags() {
			tagUses[tag]++
		}
		if member.Live != nil {
			rows[i].cover = fleet.Live.Cover
			rows[i].address, rows[i].task = fleet.Live.Addresses[member.Live.VMID], tasks[member.Live.VMID]
		}
	}
	return rows
}

// groupOf puts managed guests before unmanaged ones, and templates last among each.
func groupOf(member *model.Member) (group int) {
	if member.Address() == "" {
		group += 2
	}
	if member.Template() {
		group++
	}
	return group
}

// tellingTags puts first the tags that the fewest guests carry, so that a cut loses those that all share.
func (r row) tellingTags() []string {
	tags := slices.Clone(r.Tags())
	slices.SortStableFunc(tags, func(a, b string) int { return r.tagUses[a] - r.tagUses[b] })
	return tags
}

// status is "" for a guest that the cluster does not list.
func (r row) status() string {
	switch {
	case r.Live == nil:
		return ""
	case r.Live.Template:
		return "template"
	default:
		return r.Live.Status
	}
}

func (r row) running() bool { return r.Live != nil && r.Live.Running() }

// remarks explains what the table can only hint at, most pressing first.
func (r row) remarks() (remarks []string) {
	remarks = r.rootRemarks()
	switch r.Sync {
	case model.Missing:
		remarks = append(remarks, "In the state, but not on the cluster. An apply creates it again.")
	case model.Unseen:
		remarks = append(remarks, "In the state, but these credentials may not see it.")
	case model.ToDestroy:
		remarks = append(remarks, "No longer in the files. An apply destroys it and its disks.")
	}
	if r.Recorded != nil && r.Recorded.Tainted {
		remarks = append(remarks, "Tainted by a failed create. An apply recreates it.")
	}
	for _, difference := range r.Drift {
		remarks = append(remarks, fmt.Sprintf("Changed by hand: %s %s → %s.", difference.What, difference.Recorded, difference.Live))
	}
	for _, disk := range r.ExtraDisks {
		remarks = append(remarks, fmt.Sprintf("%s (%s) is attached, but not in the files. An apply may detach it.", disk.What, disk.Live))
	}
	if r.image.Age == image.Old {
		remarks = append(remarks, "Old image: "+r.image.Reason+". R replaces it.")
	}
	if r.Strays(r.address) {
		remarks = append(remarks, fmt.Sprintf("It answers at %s, but %s is declared.", r.address.IP, r.DeclaredIP()))
	}
	if r.Declared != nil {
		for _, fact := range slices.Sorted(maps.Keys(r.Declared.Unknowns)) {
			remarks = append(remarks, fmt.Sprintf("Unknown %s: %s.", fact, r.Declared.Unknowns[fact]))
		}
	}
	if r.running() && r.address.IP == "" && (r.address.State != model.AddressNotAsked || r.address.Detail != "") {
		remarks = append(remarks, "No address: "+r.address.Why()+".")
	}
	return remarks
}

// remark is the one line under the table: the most pressing remark, or else the tags, after the newest backup if asked.
func (r row) remark(withBackup bool) string {
	if remarks := r.remarks(); len(remarks) > 0 {
		return redact.Printable(remarks[0])
	}
	words := r.tellingTags()
	if backup := backupCell(r).Text; withBackup && backup != "" {
		words = append([]string{"backup:", backup, "·"}, words...)
	}
	return redact.Printable(strings.TrimSuffix(strings.Join(words, " "), " ·"))
}
