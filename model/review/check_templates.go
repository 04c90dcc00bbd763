package review

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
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
			s.report(blockerIf(s.isBPG() && !r.severalClusters), "template-in-use",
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
		for path, value := range resource.before {
			if strings.HasSuffix(path, ".path_in_datastore") {
				note(nameOf(resource), value.Text)
			}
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
