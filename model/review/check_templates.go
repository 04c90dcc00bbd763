package review

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"pvefleet/model"
	"pvefleet/model/attrpath"
)

// baseVolume matches the volume of a linked clone, which names its template's: "base-9000-disk-0/vm-101-disk-0".
// On LVM-thin it does not, and there a template can be destroyed under its clones.
var baseVolume = regexp.MustCompile(`\bbase-(\d+)-disk-\d+[^/,]*/`)

// checkTemplates finds a template that is destroyed while linked clones stay.
func (r *reviewer) checkTemplates() {
	var clones map[int][]string
	for _, s := range r.subjects {
		if !s.was.Template || !s.deletes() {
			continue
		}
		if clones == nil {
			clones = r.lastingLinkedClones()
		}
		if names := clones[s.was.VMID]; len(names) > 0 {
			slices.Sort(names)
			s.report(blockerIf(s.descriptor().Studied && !r.severalClusters), "template-in-use",
				"Proxmox refuses to destroy a template that has linked clones: "+listNames(slices.Compact(names)),
				"Make a new template under another VMID, and keep this one until its clones are gone.")
		}
	}
}

// lastingLinkedClones names, by template, the linked clones that this plan does not delete.
func (r *reviewer) lastingLinkedClones() map[int][]string {
	clones := map[int][]string{}
	note := func(name, volume string) {
		if match := baseVolume.FindStringSubmatch(volume); match != nil {
			template, _ := strconv.Atoi(match[1])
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
		if slices.ContainsFunc(r.holders[vmid], (*resourceChange).deletes) {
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

// checkEFIType finds a clone that asks for another type of EFI disk than its template has.
func (r *reviewer) checkEFIType(s *subject) {
	path := s.descriptor().Paths.EFIType
	wanted := path.Text(s.after)
	if !s.creates() || s.will.CloneOf == 0 || wanted == "" {
		return
	}
	inherited := ""
	if templates := slices.Concat(r.takers[s.will.CloneOf], r.holders[s.will.CloneOf]); len(templates) > 0 {
		inherited = templates[0].descriptor().Paths.EFIType.Text(templates[0].after)
	} else if r.Survey != nil && r.Survey.Configs[s.will.CloneOf]["efidisk0"] != "" {
		inherited = cmp.Or(model.Properties(r.Survey.Configs[s.will.CloneOf]["efidisk0"])["efitype"], "2m")
	}
	if inherited != "" && inherited != wanted {
		s.report(blockerIf(!r.severalClusters), "efi-type", fmt.Sprintf("its template has an EFI disk of type %s, which a clone cannot change to %s", inherited, wanted),
			fmt.Sprintf("Set %s = %q in the %s block.", attrpath.Last(string(path)), inherited, attrpath.Parent(attrpath.Pattern(string(path)))))
	}
}

// checkInherited finds the disks that a deleted clone took from its template, where the cluster cannot name them.
func (r *reviewer) checkInherited(s *subject) {
	if !s.deletes() || r.Survey != nil && r.Survey.Configs[s.was.VMID] != nil {
		return
	}
	var template *model.Spec
	if holders := r.holders[s.was.CloneOf]; len(holders) > 0 {
		template = &holders[0].was
	}
	s.loseInherited(s.old(), template)
}
