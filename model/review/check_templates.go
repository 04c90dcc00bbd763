package review

import (
	"cmp"
	"fmt"
	"slices"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/internal/provider"
)

// checkTemplates finds a template that is destroyed while linked clones stay.
func (r *reviewer) checkTemplates() {
	var clones map[int][]string
	for _, s := range r.changes {
		if !s.was.Template || !s.deletes() {
			continue
		}
		if clones == nil {
			clones = r.remainingLinkedClones()
		}
		if names := clones[s.was.VMID]; len(names) > 0 {
			slices.Sort(names)
			s.report(model.BlockerIf(s.descriptor().FailuresKnown && !r.severalClusters), "template-in-use",
				"Proxmox refuses to destroy a template that has linked clones: "+listNames(slices.Compact(names)),
				"Create a new template with another VMID, and keep this one until its clones are gone.")
		}
	}
}

// remainingLinkedClones names, by template, the linked clones that this plan does not delete.
func (r *reviewer) remainingLinkedClones() map[int][]string {
	clones := map[int][]string{}
	note := func(name, volume string) {
		if template := provider.LinkedTemplate(volume); template > 0 {
			clones[template] = append(clones[template], name)
		}
	}
	for _, resource := range r.plan.resources {
		if !resource.isGuest() || resource.deletes() {
			continue
		}
		for _, disk := range resource.descriptor().DisksIn(resource.before) {
			note(nameOf(resource), disk.Text(resource.before, disk.Volume))
		}
	}
	if r.Survey == nil {
		return clones
	}
	for vmid, config := range r.Survey.Configs {
		if slices.ContainsFunc(r.withVMID[vmid], (*resourceChange).deletes) {
			continue
		}
		name := fmt.Sprint("guest ", vmid)
		if live, listed := r.live[vmid]; listed {
			name = liveName(live)
		}
		for _, disk := range config.Spec(r.live[vmid]).Disks {
			note(name, config[disk.Slot])
		}
	}
	return clones
}

// checkEFIType finds a clone whose EFI disk type differs from its template's.
func (r *reviewer) checkEFIType(s *reviewedChange) {
	path := s.descriptor().Paths.EFIType
	wanted := path.Text(s.after)
	if !s.creates() || s.will.CloneOf == 0 || wanted == "" {
		return
	}
	inherited := ""
	if templates := slices.Concat(r.newWithVMID[s.will.CloneOf], r.withVMID[s.will.CloneOf]); len(templates) > 0 {
		inherited = templates[0].descriptor().Paths.EFIType.Text(templates[0].after)
	} else if r.Survey != nil && r.Survey.Configs[s.will.CloneOf]["efidisk0"] != "" {
		inherited = cmp.Or(model.Properties(r.Survey.Configs[s.will.CloneOf]["efidisk0"])["efitype"], "2m")
	}
	if inherited != "" && inherited != wanted {
		s.report(model.BlockerIf(!r.severalClusters), "efi-type",
			fmt.Sprintf("its template has an EFI disk of type %s, which a clone cannot change to %s", inherited, wanted),
			fmt.Sprintf("Set %s = %q in the %s block.", attrpath.Last(string(path)), inherited, attrpath.Parent(attrpath.Pattern(string(path)))))
	}
}

// checkInherited lists the disks that a deleted clone inherited from its template, if its configuration was not read.
func (r *reviewer) checkInherited(s *reviewedChange) {
	if !s.deletes() || r.Survey != nil && r.Survey.Configs[s.was.VMID] != nil {
		return
	}
	var template *model.Spec
	if withVMID := r.withVMID[s.was.CloneOf]; len(withVMID) > 0 {
		template = &withVMID[0].was
	}
	s.loseInherited(s.old(), template)
}
