package restoring

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/config"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
	"pvefleet/model/review"
	"pvefleet/model/workflow/editing"
)

// undeclared is the distance of files that lack the guest, which is more than any number of differences.
const undeclared = 1 << 20

// edit is a change to the files, with the editor that saves it.
type edit struct {
	editor   editing.Editor
	proposal *editing.Proposal
}

// takeBack returns the edit that undoes what made the files replace the guest, or nil.
func (r *reading) takeBack() *edit {
	editor, err := r.Editor(r.root, r.state, r.survey)
	before := r.distance(r.root)
	if err != nil || before == 0 {
		return nil
	}
	proposal, err := editor.TakeBack(r.distance)
	if restores := r.oldValues(); err != nil && len(restores) > 0 {
		// The edit was made by hand, or on another machine.
		proposal, err = editor.Restore(restores, false)
	}
	if err != nil || r.distance(proposal.After) >= before {
		return nil
	}
	// The files were this way before. What would block a new guest, such as a template that is gone, does not matter to a restored one.
	editor.Force = true
	return &edit{editor, proposal}
}

// distance counts the reasons for which some files would replace the guest as it was, or take a disk from it.
func (r *reading) distance(root *config.Root) int {
	declared := r.declaredIn(root)
	if declared == nil {
		return undeclared
	}
	count := len(r.savedConflicts(root, *declared))
	if declared.VMID != 0 && declared.VMID != r.backup.VMID {
		count++
	}
	if r.old == nil {
		return count
	}
	// As it was then, the state tells which of its snippets, images and triggers the files have changed.
	then := &model.State{Others: slices.Clone(r.state.Others)}
	for _, other := range r.old.from.Others {
		then.Others = append(then.Others, other.Resource(r.Planner.Redactor))
	}
	options := review.Pending(root, then)(*declared)
	if options.Replaced {
		count++
	}
	options.Replaced = false
	return count + len(harms(impact.Between(r.old.resource, declared.Resource, options)))
}

func compare(recorded entry, declared model.Guest) impact.Assessment {
	return impact.Between(recorded.resource, declared.Resource, impact.Options{Sides: impact.Pending, IgnoreChanges: declared.IgnoreChanges})
}

// oldValues returns the settings of the kept entry that the files now contradict, as far as they can be written.
func (r *reading) oldValues() (restores []review.Restore) {
	declared := r.declaredIn(r.root)
	if declared == nil || r.old == nil {
		return nil
	}
	for _, difference := range compare(r.old.entry, *declared).Differences {
		if difference.Effect != impact.Replaces || difference.Sensitive || difference.Added() || difference.Removed() {
			continue
		}
		value := maps.Clone(r.old.resource.Attributes)
		maps.DeleteFunc(value, func(path string, _ model.Value) bool { return !attrpath.Within(path, difference.Path) })
		restores = append(restores, review.Restore{Address: declared.Address, Path: difference.Path, Value: value})
	}
	return restores
}

// harms names what replaces a guest, or else the disks that it loses.
func harms(assessment impact.Assessment) []string {
	found := forcing(assessment.Differences)
	if assessment.Impact != impact.Recreate {
		for _, disk := range assessment.Lost {
			found = append(found, "its disk "+disk.Slot+" is not declared as it was")
		}
	}
	return found
}

func forcing(differences []impact.Difference) (found []string) {
	for _, difference := range differences {
		if difference.Effect == impact.Replaces {
			found = append(found, difference.String())
		}
	}
	return found
}

// savedConflicts names what the provider would read off the restored guest, and replace it for.
func (r *reading) savedConflicts(root *config.Root, declared model.Guest) []string {
	there := model.LiveGuest{Kind: declared.Kind, Name: declared.Name, VMID: declared.VMID, Node: declared.Node}
	conflicts := forcing(editing.AfterRefresh(declared, there, r.saved).Differences)
	has := r.saved.Spec(there).Snippets
	for _, path := range provider.For(declared.Type).Paths.Snippets.All() {
		if volume := volumeAt(root, declared, path); volume != "" && !declared.Ignores(path) && !slices.Contains(has, volume) {
			conflicts = append(conflicts, fmt.Sprintf("snippet %s → %s", cmp.Or(strings.Join(has, ", "), "none"), volume))
		}
	}
	return conflicts
}

// volumeAt returns the volume id in an attribute, which is often that of a file of the same root, or "" if the files cannot tell.
func volumeAt(root *config.Root, declared model.Guest, path string) string {
	if !declared.Attributes.Unknown(path) {
		return declared.Attributes.Text(path)
	}
	references := root.References(declared.Address, path)
	for _, resource := range root.Resources() {
		if len(references) == 1 && resource.Address == references[0] {
			return volumeOf(resource)
		}
	}
	return ""
}

// volumeOf returns "" unless the resource is a file whose place the files spell out.
func volumeOf(file model.Resource) string {
	paths := &provider.For(file.Type).Paths
	if !impact.IsFile(file.Type) || paths.Datastore.Text(file.Attributes) == "" ||
		slices.ContainsFunc(paths.FileName.All(), file.Attributes.Unknown) {
		return ""
	}
	return paths.VolumeID(file.Attributes)
}

// savedSnippets returns the files without which the restored guest does not start.
func (r *reading) savedSnippets() []string {
	volumes := r.saved.Spec(model.LiveGuest{}).Snippets
	if script := r.saved["hookscript"]; script != "" {
		volumes = append(volumes, script)
	}
	return volumes
}

func datastoreOf(node, volume string) model.Datastore {
	name, _, _ := strings.Cut(volume, ":")
	return model.Datastore{Node: node, Name: name}
}

// gatherNeeds finds what must be applied before the guest is back, or the next plan would replace it or it could not start.
func (w *Way) gatherNeeds() {
	resources, recorded := map[string]model.Resource{}, map[string]bool{}
	for _, resource := range w.files.Resources() {
		resources[resource.Address] = resource
	}
	for address := range w.file.Entries() {
		recorded[w.files.MovedTo(address)] = true
	}
	w.recallValues(resources, recorded)
	guest, needs := *w.declared, map[string]bool{}
	for path, value := range guest.Attributes {
		if !value.Unknown && !provider.For(guest.Type).Paths.Pool.Is(path) || guest.Ignores(path) {
			continue
		}
		for _, address := range w.files.References(guest.Address, path) {
			resource, declared := resources[address]
			spec, isGuest := model.SpecOf(resource)
			if declared && (impact.IsFile(resource.Type) || !recorded[address] && (!isGuest || spec.Template)) {
				needs[address] = true
			}
		}
	}
	for _, trigger := range w.files.Triggers(guest.Address) {
		for address, resource := range resources {
			if trigger.Covers(address) && !model.IsGuestType(resource.Type) {
				needs[address] = true
			}
		}
	}
	for _, volume := range w.savedSnippets() {
		w.needSnippet(volume, needs)
	}
	w.needs = slices.Sorted(maps.Keys(needs))
}

// recallValues takes back the generated passwords and keys that went with the guest, since its data still has them.
func (w *Way) recallValues(declared map[string]model.Resource, recorded map[string]bool) {
	if w.old == nil {
		return
	}
	for _, other := range w.old.from.Others {
		if resource, isDeclared := declared[other.Address]; isDeclared && !recorded[other.Address] && provider.LivesInState(resource.Type) {
			w.values, recorded[other.Address] = append(w.values, other), true
		}
	}
}

func (w *Way) needSnippet(volume string, needs map[string]bool) {
	store := datastoreOf(w.Node, volume)
	volumes, read := w.survey.Volumes[store]
	if slices.Contains(volumes, volume) {
		return
	}
	storage, _ := w.survey.Storage(store.Node, store.Name)
	untold := false
	for _, file := range w.files.Resources() {
		node := provider.For(file.Type).Paths.Node.Text(file.Attributes)
		if volumeOf(file) == volume && (storage.Shared || node == "" || node == w.Node) {
			needs[file.Address] = true
			return
		}
		untold = untold || needs[file.Address] && volumeOf(file) == "" && impact.IsFile(file.Type)
	}
	if read && !untold && w.declared.Started {
		w.block("snippet-missing", fmt.Sprintf("%s needs %s in order to start, which is neither on %s nor in the files", w.name, volume, w.Node),
			"Put the file back, or the resource that uploads it.")
	}
}
