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

// row is a member of the fleet, with its extra live data.
type row struct {
	*model.Member
	// These are calculated once, since sorting reads them many times. stemLength leaves out the number at the end of sortName.
	sortName          string
	stemLength, group int
	// position breaks ties in a sort.
	position int
	address  model.Address
	image    image.Verdict
	// task is what the cluster is doing to the guest now.
	task  string
	stale bool
	// unread is set if the guest's node is offline and its configuration was never read.
	unread bool
	cover  *model.Cover
	// tagUses counts the guests of the whole fleet that carry each tag.
	tagUses map[string]int
	// In the list of all roots, from is the root that acts on the row, and scope starts its identity.
	from  *rootTab
	scope string
	// placeholder is set in the row of a root that has no guests, and gives the reason.
	placeholder string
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
		rows[i].stemLength = len(strings.TrimRight(rows[i].sortName, "0123456789"))
		rows[i].image, rows[i].tagUses = fleet.Images[member.Address()], tagUses
		for _, tag := range member.Tags() {
			tagUses[tag]++
		}
		if member.Live != nil {
			rows[i].cover = fleet.Live.Cover
			rows[i].unread = member.Live.NodeDown && fleet.Live.Configs[member.Live.VMID] == nil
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

// tagsRarestFirst sorts the tags so that truncating them loses the most common ones.
func (r row) tagsRarestFirst() []string {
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

// notes explains the row's status in full sentences, most urgent first.
func (r row) notes() (notes []string) {
	notes = r.rootNotes()
	switch r.Sync {
	case model.Missing:
		notes = append(notes, "In the state, but not on the cluster. An apply creates it again.")
	case model.Unseen:
		notes = append(notes, "In the state, but these credentials may not see it.")
	case model.ToDestroy:
		notes = append(notes, "No longer in the files. An apply destroys it and its disks.")
	}
	if r.Recorded != nil && r.Recorded.Tainted {
		notes = append(notes, "Tainted by a failed create. An apply recreates it.")
	}
	if len(r.Drift) > 0 {
		changes := make([]string, len(r.Drift))
		for i, difference := range r.Drift {
			changes[i] = fmt.Sprintf("%s %s → %s", difference.What, difference.Recorded, difference.Live)
		}
		notes = append(notes, "Changed by hand: "+strings.Join(changes, "; ")+".")
	}
	for _, disk := range r.ExtraDisks {
		notes = append(notes, fmt.Sprintf("%s (%s) is attached, but not in the files. An apply may detach it.", disk.What, disk.Live))
	}
	if r.image.Age == image.Old {
		notes = append(notes, "Old image: "+r.image.Reason+". R replaces it.")
	}
	if r.Strays(r.address) {
		notes = append(notes, fmt.Sprintf("Its address is %s, but %s is declared.", r.address.IP, r.DeclaredIP()))
	}
	if r.Declared != nil {
		for _, fact := range slices.Sorted(maps.Keys(r.Declared.Unknowns)) {
			notes = append(notes, fmt.Sprintf("Unknown %s: %s.", fact, r.Declared.Unknowns[fact]))
		}
	}
	if r.running() && r.address.IP == "" && (r.address.State != model.AddressNotAsked || r.address.Detail != "") {
		notes = append(notes, "No address: "+r.address.Why()+".")
	}
	return notes
}

// firstNote is the line under the table: the most urgent note, or else the tags. withBackup adds the newest backup.
func (r row) firstNote(withBackup bool) string {
	if notes := r.notes(); len(notes) > 0 {
		return redact.Printable(notes[0])
	}
	words := r.tagsRarestFirst()
	if backup := backupCell(r).Text; withBackup && backup != "" {
		words = append([]string{"backup:", backup, "·"}, words...)
	}
	return redact.Printable(strings.TrimSuffix(strings.Join(words, " "), " ·"))
}
