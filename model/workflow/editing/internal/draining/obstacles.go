package draining

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/edit"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
	"pvefleet/model/review"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/solve"
	"pvefleet/model/workflow/editing/internal/wording"
)

// Obstacle is the reason why a guest cannot leave its node.
type Obstacle string

// The obstacles, as they appear in the JSON output.
const (
	IsTemplate     Obstacle = "template"
	IsUnmanaged    Obstacle = "unmanaged"
	IsContainer    Obstacle = "container"
	Passthrough    Obstacle = "passthrough"
	LocalSnapshots Obstacle = "local-snapshots"
	LocalVolume    Obstacle = "local-volume"
	SharedNode     Obstacle = "shared-node"
	NotEditable    Obstacle = "not-editable"
	NeedsMigrate   Obstacle = "needs-migrate"
	WouldRecreate  Obstacle = "would-recreate"
	WouldFail      Obstacle = "would-fail"
	Unsuited       Obstacle = "no-suitable-node"
	NoRoom         Obstacle = "no-room"
	LeftOut        Obstacle = "left-out"
)

// obstacle returns what keeps a guest on its node, as far as that shows without trying the edit.
func (r *drainer) obstacle(member model.Member) (Obstacle, string) {
	guest := member.Declared
	switch {
	case member.Template():
		return IsTemplate, "it is a template, which does not run"
	case member.Address() == "":
		return IsUnmanaged, "this root does not manage it: migrate it in Proxmox"
	case guest == nil:
		return IsUnmanaged, "the files no longer declare it"
	}
	path := guest.FactPath(model.FactNode)
	needs, _ := r.cluster.Guest(guest.Address)
	switch {
	case guest.Node == "":
		return NotEditable, "the files do not show its node: " + cmp.Or(guest.Unknowns[model.FactNode], "they leave it unset")
	case attrpath.IsIndex(attrpath.Last(path)) && len(guest.Attributes.Texts(attrpath.Parent(path))) > 1:
		return NotEditable, "the provider picks its node from a list: take the node out of " + attrpath.Parent(path)
	case len(needs.Devices) > 0:
		return Passthrough, "it has passthrough: " + strings.Join(needs.Devices, ", ")
	case r.TrustedState() != nil && member.Recorded == nil && member.Live == nil:
		// It has not been created yet, so any node will do.
		return "", ""
	case guest.Kind == model.KindLXC:
		return IsContainer, "it is a container, which the provider would recreate, or not move at all"
	case guest.Ignores(path):
		return NotEditable, "ignore_changes covers its node: migrate it in Proxmox"
	case member.Live == nil:
		return "", ""
	}
	return r.localObstacle(*member.Live)
}

// localObstacle finds a volume that Proxmox refuses to copy to another node.
func (r *drainer) localObstacle(live model.LiveGuest) (Obstacle, string) {
	config, snapshots := r.Survey.Configs[live.VMID], r.Survey.GuestSnapshots[live.VMID]
	for _, slot := range slices.Sorted(maps.Keys(config)) {
		drive := model.Properties(config[slot])
		name, volume, _ := strings.Cut(cmp.Or(drive[""], drive["file"]), ":")
		storage, found := r.Survey.Storage(live.Node, name)
		keepsSnapshots := storage.Type == "zfspool" || storage.Type == "btrfs" || strings.HasSuffix(volume, ".qcow2")
		switch {
		case !found || storage.Shared || volume == "" || slot == "description" || strings.Contains(volume, "cloudinit"):
		case drive["media"] == "cdrom":
			return LocalVolume, fmt.Sprintf("%s has a CD image on %s, which is local: eject it", slot, name)
		case strings.Contains(volume, "base-"):
			return LocalVolume, fmt.Sprintf("%s is a linked clone on %s, which is local", slot, name)
		case len(snapshots) > 0 && (live.Running() || !keepsSnapshots):
			return LocalSnapshots, fmt.Sprintf("it has snapshots on %s, which is local: %s", name, wording.List(snapshots))
		}
	}
	return "", ""
}

// write edits the node of each guest that has a target. settled is false if one more guest turns out to be stuck.
func (r *drainer) write() (d *draft.Draft, settled bool) {
	moving := map[string]*candidate{}
	var targets, heirs []string
	for _, c := range r.candidates {
		if moving[c.Address] = c; c.To != "" && c.was.Inherited {
			heirs = append(heirs, c.Address)
		} else if c.To != "" {
			targets = append(targets, c.Address)
		}
	}
	// Another guest's return may restore the value that these inherited.
	targets = append(targets, heirs...)
	plan := func(d *draft.Draft, guest model.Guest) (solve.Edit, error) {
		return moveEdit(d, guest, moving[guest.Address])
	}
	d = r.NewDraft()
	if next, err := r.allowMigration(d, targets...); err == nil {
		if next = solve.Together(next, targets, false, plan); next != nil && r.unsafeChange(next) == nil {
			return next, true
		}
	}
	settled = true
	for _, address := range targets {
		next, err := r.allowMigration(d, address)
		if err == nil {
			next, err = solve.All(next, []string{address}, false, plan)
		}
		if err != nil {
			moving[address].stay(editObstacle(err))
		} else if change := r.unsafeChange(next); change != nil {
			moving[address].stay(r.changeObstacle(*moving[address].member.Declared, *change))
		} else {
			d = next
			continue
		}
		settled = false
	}
	return d, settled
}

func editObstacle(err error) (Obstacle, string) {
	shared, is := errors.AsType[*solve.SharedError](err)
	if !is {
		return NotEditable, err.Error()
	}
	reason := "its node comes from " + shared.Place
	if len(shared.Others) > 0 {
		reason += ", shared with " + wording.List(shared.Others)
	}
	return SharedNode, reason + ": give it a node value of its own"
}

// migrateFlag returns the attribute that a guest needs to keep its disks on another node, if it is not set yet.
func migrateFlag(guest model.Guest) string {
	if flag := provider.For(guest.Type).Paths.Migrate; !flag.Bool(guest.Attributes, false) {
		return flag.In(guest.Attributes)
	}
	return ""
}

// allowMigration sets the flag for the guest alone where it can, and else for its resource.
func (r *drainer) allowMigration(d *draft.Draft, addresses ...string) (*draft.Draft, error) {
	for _, address := range addresses {
		guest, _ := d.Guest(address)
		if !r.AddMigrate || migrateFlag(guest) == "" {
			continue
		}
		set := func(shared bool) (*draft.Draft, error) {
			return solve.All(d, []string{address}, shared, func(d *draft.Draft, guest model.Guest) (solve.Edit, error) {
				return solve.ScalarEdit(d, guest, migrateFlag(guest), edit.Bool(true), shared)
			})
		}
		next, err := set(false)
		if err != nil {
			next, err = set(true)
		}
		if err != nil {
			return nil, fmt.Errorf("%s = true cannot be added: %w", migrateFlag(guest), err)
		}
		d = next
	}
	return d, nil
}

// unsafeChange returns a change that a drain must not cause. A template may be added or removed with the guests on its node.
func (r *drainer) unsafeChange(d *draft.Draft) *review.Change {
	edited := review.Edit{Before: r.Root, After: d.Root, State: r.TrustedState(), Survey: r.Survey}
	for _, change := range review.Declared(r.Root.Guests(), d.Root.Guests(), edited) {
		follows := change.Before.Template && change.Impact == impact.Destroy
		if change.Blocked() || change.LosesData() && !follows || change.Impact == impact.Unknown {
			return &change
		}
	}
	return nil
}

func (r *drainer) changeObstacle(guest model.Guest, change review.Change) (Obstacle, string) {
	whom, flag := "it", migrateFlag(guest)
	if change.Address != guest.Address {
		whom = change.Name
	}
	switch {
	case whom == "it" && flag != "" && !r.AddMigrate && slices.Contains(change.ReplacePaths, guest.FactPath(model.FactNode)):
		return NeedsMigrate, fmt.Sprintf("without %s = true, another node would recreate it", flag)
	case change.LosesData():
		return WouldRecreate, fmt.Sprintf("the move would recreate %s: %s", whom, cmp.Or(strings.Join(change.Causes, "; "), "it loses data"))
	case change.Blocked():
		at := slices.IndexFunc(change.Findings, func(f model.Finding) bool { return f.Severity == model.Blocker })
		return WouldFail, change.Findings[at].Naming(cmp.Or(change.Name, change.Address)).WithoutName().Message
	}
	return WouldFail, "it is not known what the provider would do to " + whom
}
