package applying

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/review"
)

var (
	volumeSlot = regexp.MustCompile(`^(rootfs|(scsi|virtio|sata|ide|mp|unused|efidisk|tpmstate)\d+)$`)
	macAddress = regexp.MustCompile(`(?i)\b([0-9a-f]{2}:){5}[0-9a-f]{2}\b`)
)

// identity distinguishes guests that have had the same VMID. Unknown values are empty.
type identity struct {
	// fields is keyed by the name used in messages.
	fields map[string]string
	// volumes is keyed by slot, and is nil if the configuration was not read.
	volumes map[string]string
}

func identityOf(survey *model.Survey, guest model.LiveGuest) identity {
	config := survey.Configs[guest.VMID]
	id := identity{fields: map[string]string{
		"kind": string(guest.Kind), "name": cmp.Or(config.Name(), guest.Name),
		"SMBIOS UUID": model.Properties(config["smbios1"])["uuid"], "creation time": model.Properties(config["meta"])["ctime"],
	}}
	if config != nil {
		id.volumes = map[string]string{}
	}
	for slot, value := range config {
		switch drive := model.Properties(value); {
		case model.IsNICSlot(slot):
			id.fields["MAC address of "+slot] = strings.ToUpper(macAddress.FindString(value))
		case volumeSlot.MatchString(slot) && drive["media"] != "cdrom":
			id.volumes[slot] = cmp.Or(drive[""], drive["file"], drive["volume"])
			id.fields["volume in "+slot] = id.volumes[slot]
		}
	}
	return id
}

// difference describes a field that both have and that differs, or returns "".
func (id identity) difference(now identity) string {
	for _, field := range slices.Concat([]string{"kind", "name"}, slices.Sorted(maps.Keys(id.fields))) {
		if was, is := id.fields[field], now.fields[field]; was != "" && is != "" && was != is {
			return fmt.Sprintf("its %s is %s, not %s", field, is, was)
		}
	}
	return ""
}

// gained returns a volume that the guest did not have, or "".
func (id identity) gained(now identity) string {
	had := slices.Collect(maps.Values(id.volumes))
	for _, volume := range slices.Sorted(maps.Values(now.volumes)) {
		if id.volumes != nil && !slices.Contains(had, volume) {
			return volume
		}
	}
	return ""
}

// changedGuest explains why a change would now affect a different guest than the one reviewed, or returns "".
func (p *Planned) changedGuest(change review.Change, survey *model.Survey) string {
	vmid := change.Before.VMID
	if !change.Guest || vmid == 0 || len(operationsOf(change)) == 0 && !change.Imported {
		return ""
	}
	live, isListed := survey.Guest(vmid)
	// Without an earlier survey, only the plan can identify the guest. The VMID means nothing if the guest is on another cluster.
	was := identity{fields: map[string]string{"kind": string(change.Before.Kind), "name": change.Before.Name}}
	if p.Survey == nil && (!isListed || p.severalClusters()) {
		return ""
	}
	if p.Survey != nil {
		earlier, wasListed := p.Survey.Guest(vmid)
		switch {
		case wasListed && !isListed:
			return fmt.Sprintf("%s (%d) is no longer listed", change.Name, vmid)
		case !wasListed && isListed:
			return fmt.Sprintf("another guest has taken VMID %d of %s", vmid, change.Name)
		}
		was = identityOf(p.Survey, earlier)
	}
	now := identityOf(survey, live)
	if difference := was.difference(now); difference != "" {
		return fmt.Sprintf("VMID %d may no longer be %s: %s", vmid, change.Name, difference)
	}
	if volume := was.gained(now); volume != "" && change.Impact.Deletes() {
		return change.Name + " would now lose " + volume
	}
	return ""
}
