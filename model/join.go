package model

import (
	"cmp"
	"path"
	"slices"

	"pvefleet/model/lists"
)

// Sync is how a guest's files, state and live data compare.
type Sync string

// The states of a joined guest.
const (
	InSync    Sync = "in sync"
	Edited    Sync = "edited"
	ToCreate  Sync = "to create"
	ToImport  Sync = "to import"
	ToDestroy Sync = "to destroy"
	ToRelease Sync = "to release"
	Drifted   Sync = "drifted"
	Missing   Sync = "missing"
	// Applying replaces Drifted and Missing for a guest that a running apply has changed, as the state lags behind.
	Applying Sync = "applying"
	// Unseen is a recorded guest that the cluster does not list, to a caller that may not see it.
	Unseen    Sync = "not visible"
	Unmanaged Sync = "unmanaged"
	// InOtherRoot is a live guest that another root of the repository declares.
	InOtherRoot Sync = "other root"
	// RecordedOnly is a guest in the state while the files cannot be read whole.
	RecordedOnly Sync = "in the state"
	// Unrecorded is any guest while there is no state to compare with.
	Unrecorded Sync = "no state"
)

// Views contains what is known of the fleet. A nil State or Snapshot could not be read.
type Views struct {
	Declared []Guest
	// AllDeclared is set when the files could be read whole, so that a guest they lack is really gone from them.
	AllDeclared bool
	// Moves maps a recorded address to the one that moved blocks give it.
	Moves map[string]string
	// Releases contains the recorded addresses that a removed block keeps alive.
	Releases map[string]bool
	// Edits maps the address of each guest whose files differ from the state to what applying would do.
	Edits map[string]string
	// EditWithout computes a guest's edit again, leaving out the attributes that the cluster already has as the files want them.
	EditWithout func(member Member, settled []string) string

	State *State
	// Changing contains the addresses that an apply has begun to change since State was read, or is still changing.
	Changing map[string]bool

	Snapshot    *Snapshot
	Configs     map[int]GuestConfig
	Permissions Permissions
	// DriftMemory, if set, lets later joins skip the guests whose configuration is still the same map.
	DriftMemory *DriftMemory
}

// Member is one guest of the fleet, with each view that has it.
type Member struct {
	Declared *Guest
	Recorded *RecordedGuest
	Live     *LiveGuest
	Sync     Sync
	// Edit is what applying the files would do to an edited guest.
	Edit string
	// Drift contains what was changed outside Terraform, and the next plan would change back.
	Drift []Difference
	// ExtraDisks are attached to the guest, but in neither the files nor the next plan.
	ExtraDisks []Difference
	// OtherRoot is the path of the root that declares a guest which this one does not, and OtherVarFile the file that it needs for that.
	OtherRoot, OtherVarFile string
}

// Join matches files to state by address, and state to cluster by VMID.
func Join(views Views) []Member {
	members := pairByAddress(views)
	if views.Snapshot != nil {
		members = attachLive(members, views)
	}
	for i := range members {
		member := &members[i]
		var settled []string
		if member.Recorded != nil && member.Live != nil {
			settled = member.findDrift(views.Configs[member.Live.VMID], views.DriftMemory)
		}
		if member.Declared != nil {
			member.Edit = views.Edits[member.Declared.Address]
		}
		if member.Edit != "" && len(settled) > 0 && views.EditWithout != nil {
			member.Edit = views.EditWithout(*member, settled)
		}
		if member.Sync = views.sync(*member); views.Changing[member.Address()] {
			if member.Drift, member.ExtraDisks = nil, nil; slices.Contains([]Sync{Drifted, Missing, Unseen}, member.Sync) {
				member.Sync = Applying
			}
		}
	}
	return members
}

func pairByAddress(views Views) []Member {
	members := make([]Member, len(views.Declared))
	declaredAt := make(map[string]int, len(members))
	for i := range views.Declared {
		members[i].Declared = &views.Declared[i]
		declaredAt[views.Declared[i].Address] = i
	}
	if views.State == nil {
		return members
	}
	for i := range views.State.Guests {
		recorded := &views.State.Guests[i]
		at, declared := declaredAt[cmp.Or(views.Moves[recorded.Address], recorded.Address)]
		if declared && members[at].Recorded == nil {
			members[at].Recorded = recorded
		} else {
			members = append(members, Member{Recorded: recorded})
		}
	}
	return members
}

// attachLive matches live guests to the state first. A guest that is only in the files then gets a live guest that clearly
// matches it, since the state may be unreadable, or an apply may be creating the guest right now.
func attachLive(members []Member, views Views) []Member {
	guests := views.Snapshot.Guests
	unclaimed := make(map[int]*LiveGuest, len(guests))
	for i := range guests {
		unclaimed[guests[i].VMID] = &guests[i]
	}
	claim := func(member *Member, vmid int) {
		member.Live = unclaimed[vmid]
		delete(unclaimed, vmid)
	}
	for i := range members {
		if recorded := members[i].Recorded; recorded != nil {
			claim(&members[i], recorded.VMID)
		}
	}
	named := namesakesOf(members, unclaimed)
	for i := range members {
		if members[i].Recorded == nil {
			claim(&members[i], twinOf(*members[i].Declared, unclaimed, named))
		}
	}
	members = slices.Grow(members, len(unclaimed))
	for i := range guests {
		if live := unclaimed[guests[i].VMID]; live != nil {
			members = append(members, Member{Live: live})
		}
	}
	return members
}

// namesakesOf groups the live guests by name. It keeps only the names of unrecorded members, since a cluster may have thousands.
func namesakesOf(members []Member, guests map[int]*LiveGuest) map[string][]*LiveGuest {
	named := map[string][]*LiveGuest{}
	for i := range members {
		if members[i].Recorded == nil {
			named[members[i].Declared.Name] = nil
		}
	}
	for _, guest := range guests {
		if namesakes, wanted := named[guest.Name]; wanted {
			named[guest.Name] = append(namesakes, guest)
		}
	}
	return named
}

// twinOf returns the VMID of the live guest that an unrecorded one must be, or 0.
func twinOf(guest Guest, unclaimed map[int]*LiveGuest, named map[string][]*LiveGuest) int {
	if vmid := guest.importedVMID(); vmid != 0 {
		return vmid
	}
	vmid := guest.VMID
	if vmid == 0 && guest.Name != "" {
		namesakes := lists.Keep(named[guest.Name], func(live *LiveGuest) bool { return guest.CouldBe(*live) })
		if len(namesakes) == 1 {
			vmid = namesakes[0].VMID
		}
	}
	live := unclaimed[vmid]
	if live == nil || live.Kind != guest.Kind || (live.Name != "" && guest.Name != "" && live.Name != guest.Name) {
		return 0
	}
	return vmid
}

// ownerPrefixes start the tags that distinguish guests with the same name in different roots.
var ownerPrefixes = []string{"environment-", "env-", "project-"}

// CouldBe reports whether a live guest of the same name may be this one: it is
// of the same kind, and is not tagged for another environment or project.
func (s Spec) CouldBe(live LiveGuest) bool {
	return s.Kind == live.Kind && !slices.ContainsFunc(ownerPrefixes, func(prefix string) bool {
		own, its := tagsWithPrefix(s.Tags, prefix), tagsWithPrefix(live.Tags, prefix)
		return len(own) > 0 && len(its) > 0 && !slices.Equal(own, its)
	})
}

// importedVMID reads the end of an import id: node/vmid, or node/qemu/vmid.
func (g Guest) importedVMID() int { return atoi(path.Base(g.ImportID)) }

func (v Views) sync(member Member) Sync {
	switch {
	case v.State == nil:
		return Unrecorded
	case member.Recorded == nil && member.Declared == nil:
		return Unmanaged
	case member.Recorded == nil && member.Declared.ImportID != "":
		return ToImport
	case member.Recorded == nil:
		return ToCreate
	case member.Declared == nil && v.Releases[member.Recorded.Address]:
		return ToRelease
	case member.Declared == nil && v.AllDeclared:
		return ToDestroy
	case member.Live == nil && v.Snapshot != nil:
		if v.Permissions.Sees(member.Recorded.VMID) {
			return Missing
		}
		return Unseen
	case member.Edit != "":
		return Edited
	case len(member.Drift) > 0:
		return Drifted
	case member.Declared == nil:
		return RecordedOnly
	default:
		return InSync
	}
}

// Pending reports whether an apply has something to do that the user asked for.
func (s Sync) Pending() bool {
	return s == Edited || s == ToCreate || s == ToImport || s == ToDestroy || s == ToRelease
}
