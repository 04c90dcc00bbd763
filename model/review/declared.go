package review

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
)

// Edit is the context of an edit. Every field is optional.
type Edit struct {
	// Before and After are the two evaluated roots. They show when a guest is replaced because its snippet or image is.
	Before, After Files
	// State shows which guests do not exist yet, and so lose no data, and the real size of each disk.
	State *model.State
	// Survey shows what a guest has in Proxmox but not in the files.
	Survey *model.Survey
	// Moves maps an old address to the new one that a moved block gives it.
	Moves map[string]string
	// Imports and Releases hold the addresses that the edit imports, and those that it stops managing.
	Imports, Releases []string
}

// Files is an evaluated root, such as *config.Root.
type Files interface {
	Resources() []model.Resource
	// References returns the addresses of the resources that an attribute takes its value from.
	References(address, attributePath string) []string
	Triggers(address string) []model.Trigger
}

// Declared says what an edit will do to each guest once it is applied, the worst first. It needs no plan.
func Declared(before, after []model.Guest, edit Edit) []Change {
	e := editReview{Edit: edit, replacedFiles: replacedFiles(edit), recorded: map[string]model.Attributes{}}
	e.templates = map[int]*model.Spec{}
	e.revisions = sync.OnceValue(func() []revision { return revisions(edit) })
	if edit.State != nil {
		for _, guest := range edit.State.Guests {
			e.recorded[guest.Address] = guest.Attributes
		}
	}
	remaining := map[string]*model.Guest{}
	for i, guest := range before {
		if guest.Template && guest.VMID > 0 {
			e.templates[guest.VMID] = &before[i].Spec
		}
		address := guest.Address
		if to, moved := edit.Moves[address]; moved && !slices.Contains(edit.Releases, address) {
			address = to
		}
		remaining[address] = &before[i]
	}
	changes := []Change{}
	for _, guest := range after {
		old := remaining[guest.Address]
		delete(remaining, guest.Address)
		if old == nil {
			changes = append(changes, e.added(guest))
		} else if change := e.edited(*old, guest); change.Impact != impact.None || len(change.Findings) > 0 {
			changes = append(changes, change)
		}
	}
	for _, address := range slices.Sorted(maps.Keys(remaining)) {
		changes = append(changes, e.removed(*remaining[address]))
	}
	e.noteBackups(changes)
	for i := range changes {
		changes[i].fillTexts()
	}
	sortChanges(changes)
	return changes
}

type editReview struct {
	Edit
	// replacedFiles contains each file that the edit creates or replaces.
	replacedFiles map[string]bool
	recorded      map[string]model.Attributes
	templates     map[int]*model.Spec
	revisions     func() []revision
}

// notCreatedYet reports whether a guest is known not to be in the state. One whose VMID is there under another address is only
// waiting for a move.
func (e editReview) notCreatedYet(guest model.Guest) bool {
	if e.State == nil || e.recorded[guest.Address] != nil {
		return false
	}
	return !slices.ContainsFunc(e.State.Guests, func(recorded model.RecordedGuest) bool {
		return e.Moves[recorded.Address] == guest.Address || guest.VMID != 0 && recorded.VMID == guest.VMID
	})
}

func (e editReview) added(guest model.Guest) Change {
	resource := &resourceChange{address: guest.Address, resourceType: guest.Type, key: guest.Key, after: guest.Attributes, will: guest.Spec}
	if resource.imported = slices.Contains(e.Imports, guest.Address); resource.imported {
		return newChange(resource, impact.Assessment{})
	}
	return newChange(resource, impact.Assessment{Impact: impact.Create})
}

func (e editReview) removed(guest model.Guest) Change {
	resource := &resourceChange{address: guest.Address, resourceType: guest.Type, key: guest.Key, before: guest.Attributes, was: guest.Spec}
	if slices.Contains(e.Releases, guest.Address) {
		return newChange(resource, impact.Assessment{Impact: impact.Forget})
	}
	resource.providerVersion = guest.ProviderVersion
	if recorded := e.recorded[guest.Address]; recorded != nil {
		resource.before = recorded
		resource.was.Disks = specOf(resource.old()).Disks
	}
	change := newChange(resource, impact.Removal(resource.old()))
	change.Why = []Cause{{Kind: CauseRemovedEntry}}
	e.loseUndeclared(&change, guest)
	if e.notCreatedYet(guest) {
		change.Lost, change.Findings = nil, nil
		change.Why = []Cause{{Kind: CauseNeverCreated}}
	} else if guest.PreventDestroy {
		change.Findings = append(change.Findings, preventDestroy(guest.Address))
	}
	return change
}

func (e editReview) edited(before, after model.Guest) Change {
	forced, triggers, imported := e.forcedPaths(after), e.triggeredBy(after), slices.Contains(e.Imports, after.Address)
	if !imported && before.Address == after.Address && len(forced)+len(triggers) == 0 && before.Attributes.Equal(after.Attributes) {
		return Change{}
	}
	resource := &resourceChange{
		address: after.Address, previousAddress: before.Address, resourceType: after.Type, key: after.Key,
		before: e.baseline(before, after), after: after.Attributes, was: before.Spec, will: after.Spec, providerVersion: after.ProviderVersion,
	}
	assessment := impact.Between(resource.old(), resource.next(), impact.Options{
		IgnoreChanges: after.IgnoreChanges, ReplacePaths: forced, Replaced: len(triggers) > 0, Cluster: e.cluster(before), Imported: imported,
	})
	if e.notCreatedYet(before) {
		return newChange(resource, impact.Assessment{Impact: impact.Create, Differences: assessment.Differences})
	}
	change := newChange(resource, assessment)
	e.loseUndeclared(&change, before)
	for _, trigger := range triggers {
		change.Why = append(change.Why, Cause{Kind: CauseEditedTrigger, Resource: trigger})
	}
	for _, difference := range change.Differences {
		switch {
		case slices.Contains(forced, difference.Path):
			change.Why = append(change.Why, Cause{Kind: CauseEditedFile, Difference: difference})
		case difference.Effect == impact.Replaces:
			change.Why = append(change.Why, Cause{Kind: CauseSetting, Difference: difference})
		default:
			continue
		}
		change.ReplacePaths = append(change.ReplacePaths, difference.Path)
	}
	if known := provider.For(after.Type).Provider; change.Impact == impact.Unknown && known.IsTooOld(after.ProviderVersion) {
		finding := providerTooOld(known, after.ProviderVersion)
		finding.Address = after.Address
		change.Findings = append(change.Findings, finding)
	}
	if change.Impact == impact.Recreate && after.PreventDestroy {
		change.Findings = append(change.Findings, preventDestroy(after.Address))
	}
	return change
}

// cluster returns what was read of a guest in Proxmox. Only the state proves that a VMID is this guest's.
func (e editReview) cluster(guest model.Guest) impact.Cluster {
	if e.Survey == nil {
		return impact.Cluster{}
	}
	vmid := specOf(model.Resource{Type: guest.Type, Attributes: e.recorded[guest.Address]}).VMID
	return impact.Cluster{Config: e.Survey.Configs[vmid], Pending: pendingOptions(e.Survey, vmid)}
}

// pendingOptions returns the next value of each option that waits for a restart, or nil if they were not read.
func pendingOptions(survey *model.Survey, vmid int) map[string]string {
	changes, read := survey.Pending[vmid]
	if !read {
		return nil
	}
	options := make(map[string]string, len(changes))
	for _, change := range changes {
		options[change.Key] = change.Next
	}
	return options
}

func (e editReview) loseUndeclared(change *Change, guest model.Guest) {
	if !change.Impact.Deletes() {
		return
	}
	if config := e.cluster(guest).Config; config != nil {
		change.loseUndeclared(config)
	} else {
		change.loseInherited(guest.Resource, e.templates[guest.CloneOf])
	}
}

// baseline is the old declaration, with the state's value for each edited attribute. Reverting an edit that was never applied
// is then no change.
func (e editReview) baseline(before, after model.Guest) model.Attributes {
	recorded := e.recorded[before.Address]
	baseline := maps.Clone(before.Attributes)
	rules := provider.For(before.Type).At(before.ProviderVersion)
	// What the files leave to the provider can decide the effect of another change.
	for _, name := range rules.Computed {
		if actual, known := recorded[name]; known && !before.Attributes.Has(name) {
			baseline[name] = actual
		}
	}
	for path, value := range before.Attributes {
		actual, known := recorded[path]
		name, _, _ := strings.Cut(path, ".")
		slot := attrpath.Parent(path) + "." + rules.Blocks[name].SlotField
		sameSlot := recorded[slot] == before.Attributes[slot]
		inList := isNumber(attrpath.Last(path))
		if known && sameSlot && !inList && !value.Unknown && !value.Sensitive && value != after.Attributes[path] {
			baseline[path] = actual
		}
	}
	return baseline
}

func preventDestroy(address string) model.Finding {
	return model.Finding{
		Code: "prevent-destroy", Severity: model.Warning, Address: address,
		Message: "its resource has prevent_destroy, so the next plan will fail",
		Fix:     "To destroy it, remove prevent_destroy from the resource's lifecycle block.",
	}
}

func replacedFiles(edit Edit) map[string]bool {
	if edit.Before == nil || edit.After == nil {
		return nil
	}
	before := map[string]model.Resource{}
	for _, resource := range edit.Before.Resources() {
		if to, moved := edit.Moves[resource.Address]; moved {
			resource.Address = to
		}
		if impact.IsFile(resource.Type) {
			before[resource.Address] = resource
		}
	}
	replaced := map[string]bool{}
	for _, file := range edit.After.Resources() {
		if !impact.IsFile(file.Type) {
			continue
		}
		if old, existed := before[file.Address]; !existed || impact.Between(old, file, impact.Options{}).Impact == impact.Recreate {
			replaced[file.Address] = true
		}
	}
	return replaced
}

// forcedPaths returns the attributes that force replacement because they refer to the id of a replaced file.
func (e editReview) forcedPaths(guest model.Guest) (paths []string) {
	if len(e.replacedFiles) == 0 {
		return nil
	}
	rules := provider.For(guest.Type).At(guest.ProviderVersion)
	for path, value := range guest.Attributes {
		if !value.Unknown || rules.Effect(attrpath.Pattern(path)) != provider.Replaces {
			continue
		}
		if slices.ContainsFunc(e.After.References(guest.Address, path), func(file string) bool { return e.replacedFiles[file] }) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}
