// Package identity tells whether a VMID still belongs to the guest that the user confirmed.
package identity

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"pvefleet/model"
)

var (
	volumeSlot = regexp.MustCompile(`^(rootfs|(scsi|virtio|sata|ide|mp|unused|efidisk|tpmstate)\d+)$`)
	macAddress = regexp.MustCompile(`(?i)\b([0-9a-f]{2}:){5}[0-9a-f]{2}\b`)
)

// Guest distinguishes guests that have had the same VMID. Unknown values are empty.
type Guest struct {
	// Fields is keyed by the name used in messages.
	Fields map[string]string
	// Volumes is keyed by slot, and is nil if the configuration was not read.
	Volumes map[string]string
}

// Of returns the identity of a guest. The configuration may be nil.
func Of(guest model.LiveGuest, config model.GuestConfig) Guest {
	id := Guest{Fields: map[string]string{
		"kind": string(guest.Kind), "name": cmp.Or(config.Name(), guest.Name),
		"SMBIOS UUID": model.Properties(config["smbios1"])["uuid"], "creation time": model.Properties(config["meta"])["ctime"],
	}}
	if config != nil {
		id.Volumes = map[string]string{}
	}
	for slot, value := range config {
		switch drive := model.Properties(value); {
		case model.IsNICSlot(slot):
			id.Fields["MAC address of "+slot] = strings.ToUpper(macAddress.FindString(value))
		case volumeSlot.MatchString(slot) && drive["media"] != "cdrom":
			id.Volumes[slot] = model.VolumeIn(value)
			id.Fields["volume in "+slot] = id.Volumes[slot]
		}
	}
	return id
}

// Difference describes a field that both have and that differs, or returns "".
func (id Guest) Difference(now Guest) string {
	for _, field := range slices.Concat([]string{"kind", "name"}, slices.Sorted(maps.Keys(id.Fields))) {
		if was, is := id.Fields[field], now.Fields[field]; was != "" && is != "" && was != is {
			return fmt.Sprintf("its %s is %s, not %s", field, is, was)
		}
	}
	return ""
}

// Gained returns a volume that the guest did not have, or "".
func (id Guest) Gained(now Guest) string {
	had := slices.Collect(maps.Values(id.Volumes))
	for _, volume := range slices.Sorted(maps.Values(now.Volumes)) {
		if id.Volumes != nil && !slices.Contains(had, volume) {
			return volume
		}
	}
	return ""
}
