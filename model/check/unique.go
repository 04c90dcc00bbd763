package check

import (
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
)

// possession is a volume, a device, a MAC or a UUID. Its node is set when each node has its own of that name.
type possession struct {
	what     provider.Possession
	id, node string
}

// owners indexes who has each thing that only one guest may have.
type owners struct {
	of     map[possession][]*model.Guest
	claims map[*model.Guest][]provider.Claim
}

func (v *views) indexOwners() owners {
	all := owners{map[possession][]*model.Guest{}, map[*model.Guest][]provider.Claim{}}
	// The volumes that Proxmox named can only clash with one that the files name.
	namesVolumes := false
	for i := range v.Guests {
		namesVolumes = namesVolumes || slices.ContainsFunc(v.devicesOf(&v.Guests[i]).claims, isVolume)
	}
	for i := range v.Guests {
		guest := &v.Guests[i]
		claims := v.devicesOf(guest).claims
		if namesVolumes {
			claims = append(claims, v.recordedVolumes(guest)...)
		}
		for _, claim := range claims {
			if thing := v.possessionOf(guest, claim); claim.ID != "" && !claim.Shareable && (guest.Node != "" || !claim.OnOneNode()) {
				all.of[thing], all.claims[guest] = append(all.of[thing], guest), append(all.claims[guest], claim)
			}
		}
	}
	return all
}

func isVolume(claim provider.Claim) bool { return claim.What == provider.OwnVolume }

// recordedVolumes returns the volumes that Proxmox named, which only the state shows.
func (v *views) recordedVolumes(guest *model.Guest) []provider.Claim {
	recorded := v.recordedAt[guest.Address]
	if recorded == nil || len(guest.Disks) < len(recorded.Disks) {
		return nil
	}
	return slices.DeleteFunc(provider.For(guest.Type).Claims(recorded.Attributes), func(claim provider.Claim) bool {
		return !isVolume(claim) || !isNamedAfter(claim, recorded.VMID)
	})
}

// isNamedAfter reports whether Proxmox made a volume for this VMID, and so deletes it with that guest.
func isNamedAfter(claim provider.Claim, vmid int) bool {
	return strings.Contains(claim.ID[strings.LastIndexByte(claim.ID, '/')+1:], fmt.Sprintf("-%d-", vmid))
}

func (v *views) possessionOf(guest *model.Guest, claim provider.Claim) possession {
	local := claim.OnOneNode()
	if datastore, _, _ := strings.Cut(claim.ID, ":"); claim.What == provider.OwnVolume && v.survey != nil {
		storage, found := v.survey.Storage(guest.Node, datastore)
		local = local || found && !storage.Shared
	}
	if local {
		return possession{claim.What, claim.ID, guest.Node}
	}
	return possession{claim.What, claim.ID, ""}
}

// shared reports what the guest has in common with another one, and must not.
func (c *inspection) shared(all owners) {
	told := map[string]bool{}
	for _, claim := range all.claims[c.guest] {
		other := firstOther(all.of[c.possessionOf(c.guest, claim)], c.guest)
		if other == nil || told[claim.ID] {
			continue
		}
		told[claim.ID] = true
		at := flaw{severity: model.Warning, path: claim.Path, value: claim.ID}
		bothRun := !standsBy(c.guest) && !standsBy(other)
		switch claim.What {
		case provider.OwnVolume:
			at.code, at.severity = "duplicate-volume", blockerIf(!lends(c.guest, other, claim) && !lends(other, c.guest, claim))
			at.fix = "Give it a volume of its own. Two guests on one volume corrupt it, and destroying its owner deletes it for both."
		case provider.OwnMAC:
			at.code, at.severity = "duplicate-mac", blockerIf(bothRun && sameSegment(nicWith(c.guest, claim.ID), nicWith(other, claim.ID)))
			at.fix = "Give it another one, or leave it to Proxmox."
		case provider.OwnUUID:
			at.code, at.fix = "duplicate-uuid", "Give it another one, or leave it to Proxmox."
		default:
			at.code, at.fix = "duplicate-device", "Only one of them can use it at a time. Take it out of the other."
		}
		if bothRun || claim.What != provider.OwnDevice {
			c.report(at, "the %s %s is also given to %s", claim.What, claim.ID, label(other))
		}
	}
}

// lends recognises a stopped guest that only keeps a data disk for a running one, so that the disk outlives it.
func lends(owner, user *model.Guest, claim provider.Claim) bool {
	return standsBy(owner) && !standsBy(user) && (owner.VMID <= 0 || isNamedAfter(claim, owner.VMID))
}

func nicWith(guest *model.Guest, mac string) model.NIC {
	for _, nic := range guest.NICs {
		if strings.EqualFold(nic.MAC, mac) {
			return nic
		}
	}
	return model.NIC{}
}
