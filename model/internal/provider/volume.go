package provider

import (
	"regexp"
	"strconv"
)

var baseVolume = regexp.MustCompile(`^[^,]*\bbase-(\d+)-disk-\d+[^/,]*/`)

// LinkedTemplate returns the template's VMID in a linked clone's volume, such as "base-9000-disk-0/vm-101-disk-0", or 0.
// A volume on LVM-thin does not name its template, and there Proxmox lets you destroy a template that has clones.
func LinkedTemplate(volume string) (vmid int) {
	if match := baseVolume.FindStringSubmatch(volume); match != nil {
		vmid, _ = strconv.Atoi(match[1])
	}
	return vmid
}
