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

// undeclared is the distance of files that do not declare the guest. It exceeds any number of differences.
const undeclared = 1 << 20

// edit is a change to the files, with the editor that saves it.
type edit struct {
	editor   editing.Editor
	proposal *editing.Proposal
}

// undoEdit returns an edit that undoes the change that replaced the guest, or nil.
func (r *preparation) undoEdit() *edit {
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
	// This only returns the files to an earlier version. Blockers for a new guest,
	// such as a missing template, do not apply to a restored one.
	editor.Force = true
	return &edit{editor, proposal}
}

// distance counts the reasons why these files would replace the restored guest or delete one of its disks.
func (r *preparation) distance(root *config.Root) int {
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
	// Comparing with the state from before the apply shows which snippets, images and triggers have changed.
	then := &model.State{Others: slices.Clone(r.state.Others)}
	for _, other := range r.old.from.Others {
		then.Others = append(then.Others, other.Resource(r.Planner.Redactor))
	}
	options := review.Pending(root, then)(*declared)
	if options.Replaced {
		count++
	}
	options.Replaced = false
	return count + len(lossReasons(impact.Between(r.old.resource, declared.Resource, options)))
}

func compare(recorded entry, declared model.Guest) impact.Assessment {
	return impact.Between(recorded.resource, declared.Resource, impact.Options{Sides: impact.Pending, IgnoreChanges: declared.IgnoreChanges})
}

// oldValues returns the saved entry's settings that differ from the files and can be written back.
func (r *preparation) oldValues() (restores []review.Restore) {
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

// lossReasons lists the differences that replace a guest, or else the disks that it loses.
func lossReasons(assessment impact.Assessment) []string {
	found := replaceReasons(assessment.Differences)
	if assessment.Impact != impact.Recreate {
		for _, disk := range assessment.Lost {
			found = append(found, "its disk "+disk.Slot+" is not declared as it was")
		}
	}
	return found
}

func replaceReasons(differences []impact.Difference) (found []string) {
	for _, difference := range differences {
		if difference.Effect == impact.Replaces {
			found = append(found, difference.String())
		}
	}
	return found
}

// savedConflicts lists the settings in the backup that would make the provider replace the restored guest.
func (r *preparation) savedConflicts(root *config.Root, declared model.Guest) []string {
	there := model.LiveGuest{Kind: declared.Kind, Name: declared.Name, VMID: declared.VMID, Node: declared.Node}
	conflicts := replaceReasons(editing.AfterRefresh(declared, there, r.saved).Differences)
	has := r.saved.Spec(there).Snippets
	for _, path := range provider.For(declared.Type).Paths.Snippets.All() {
		if volume := volumeAt(root, declared, path); volume != "" && !declared.Ignores(path) && !slices.Contains(has, volume) {
			conflicts = append(conflicts, fmt.Sprintf("snippet %s → %s", cmp.Or(strings.Join(has, ", "), "none"), volume))
		}
	}
	return conflicts
}

// volumeAt returns the volume id in an attribute, following a reference to a file resource. It returns "" if the id is unknown.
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

// volumeOf returns "" unless the resource is a file with a known storage and name.
func volumeOf(file model.Resource) string {
	paths := &provider.For(file.Type).Paths
	if !impact.IsFile(file.Type) || paths.Datastore.Text(file.Attributes) == "" ||
		slices.ContainsFunc(paths.FileName.All(), file.Attributes.Unknown) {
		return ""
	}
	return paths.VolumeID(file.Attributes)
}

// savedSnippets returns the files that the restored guest needs in order to start.
func (r *preparation) savedSnippets() []string {
	volumes := r.saved.Spec(model.LiveGuest{}).Snippets
	if buildSteps := r.saved["hookscript"]; buildSteps != "" {
		volumes = append(volumes, buildSteps)
	}
	return volumes
}

// findDependencies finds the resources to apply before the restore. Without them the
// guest could not start, or the next plan would replace it.
func (w *Way) findDependencies() {
	resources, recorded := map[string]model.Resource{}, map[string]bool{}
	for _, resource := range w.files.Resources() {
		resources[resource.Address] = resource
	}
	for address := range w.file.Entries() {
		recorded[w.files.MovedTo(address)] = true
	}
	w.recoverGeneratedValues(resources, recorded)
	guest, dependencies := *w.declared, map[string]bool{}
	for path, value := range guest.Attributes {
		if !value.Unknown && !provider.For(guest.Type).Paths.Pool.Is(path) || guest.Ignores(path) {
			continue
		}
		for _, address := range w.files.References(guest.Address, path) {
			resource, declared := resources[address]
			spec, isGuest := model.SpecOf(resource)
			if declared && (impact.IsFile(resource.Type) || !recorded[address] && (!isGuest || spec.Template)) {
				dependencies[address] = true
			}
		}
	}
	for _, trigger := range w.files.Triggers(guest.Address) {
		for address, resource := range resources {
			if trigger.Covers(address) && !model.IsGuestType(resource.Type) {
				dependencies[address] = true
			}
		}
	}
	for _, volume := range w.savedSnippets() {
		w.needSnippet(volume, dependencies)
	}
	w.dependencies = slices.Sorted(maps.Keys(dependencies))
}

// recoverGeneratedValues restores the generated passwords and keys that were
// destroyed with the guest, because its disks still use them.
func (w *Way) recoverGeneratedValues(declared map[string]model.Resource, recorded map[string]bool) {
	if w.old == nil {
		return
	}
	for _, other := range w.old.from.Others {
		resource, isDeclared := declared[other.Address]
		if isDeclared && !recorded[other.Address] && provider.LivesInState(resource.Type) {
			w.values, recorded[other.Address] = append(w.values, other), true
		}
	}
}

func (w *Way) needSnippet(volume string, dependencies map[string]bool) {
	store := model.DatastoreOf(w.Node, volume)
	volumes, read := w.survey.Volumes[store]
	if slices.Contains(volumes, volume) {
		return
	}
	storage, _ := w.survey.Storage(store.Node, store.Name)
	unknownFile := false
	for _, file := range w.files.Resources() {
		node := provider.For(file.Type).Paths.Node.Text(file.Attributes)
		if volumeOf(file) == volume && (storage.Shared || node == "" || node == w.Node) {
			dependencies[file.Address] = true
			return
		}
		unknownFile = unknownFile || dependencies[file.Address] && volumeOf(file) == "" && impact.IsFile(file.Type)
	}
	if read && !unknownFile && w.declared.Started {
		w.block("snippet-missing", fmt.Sprintf("%s needs %s to start, which is neither on %s nor in the files", w.name, volume, w.Node),
			"Put the file back, or the resource that uploads it.")
	}
}
