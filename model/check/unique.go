package check

import (
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
)

// exclusiveItem is a volume, device, MAC or UUID that only one guest may use. node is set if the ID is local to a node.
type exclusiveItem struct {
	what     provider.ClaimKind
	id, node string
}

// owners lists the guests that use each exclusiveItem.
type owners struct {
	of     map[exclusiveItem][]*model.Guest
	claims map[*model.Guest][]provider.Claim
}

func (v *views) indexOwners() owners {
	all := owners{map[exclusiveItem][]*model.Guest{}, map[*model.Guest][]provider.Claim{}}
	// A volume that Proxmox named can only clash with one that is named in the files.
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
			if thing := v.exclusiveItemOf(guest, claim); claim.ID != "" && !claim.Shareable && (guest.Node != "" || !claim.OnOneNode()) {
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

// isNamedAfter reports whether Proxmox created a volume for this VMID, and so deletes it with that guest.
func isNamedAfter(claim provider.Claim, vmid int) bool {
	return strings.Contains(claim.ID[strings.LastIndexByte(claim.ID, '/')+1:], fmt.Sprintf("-%d-", vmid))
}

func (v *views) exclusiveItemOf(guest *model.Guest, claim provider.Claim) exclusiveItem {
	local := claim.OnOneNode()
	if datastore, _, _ := strings.Cut(claim.ID, ":"); claim.What == provider.OwnVolume && v.survey != nil {
		storage, found := v.survey.Storage(guest.Node, datastore)
		local = local || found && !storage.Shared
	}
	if local {
		return exclusiveItem{claim.What, claim.ID, guest.Node}
	}
	return exclusiveItem{claim.What, claim.ID, ""}
}

// shared reports each exclusiveItem that another guest also uses.
func (c *guestCheck) shared(all owners) {
	reported := map[string]bool{}
	for _, claim := range all.claims[c.guest] {
		other := firstOther(all.of[c.exclusiveItemOf(c.guest, claim)], c.guest)
		if other == nil || reported[claim.ID] {
			continue
		}
		reported[claim.ID] = true
		at := problem{severity: model.Warning, path: claim.Path, value: claim.ID}
		bothRun := !isStandby(c.guest) && !isStandby(other)
		switch claim.What {
		case provider.OwnVolume:
			bothUse := !onlyOwnsDiskFor(c.guest, other, claim) && !onlyOwnsDiskFor(other, c.guest, claim)
			at.code, at.severity = "duplicate-volume", model.BlockerIf(bothUse)
			at.fix = "Give it a volume of its own. Two guests on one volume corrupt it, and destroying its owner deletes it for both."
		case provider.OwnMAC:
			at.code, at.severity = "duplicate-mac", model.BlockerIf(bothRun && sameSegment(nicWith(c.guest, claim.ID), nicWith(other, claim.ID)))
			at.fix = freeMACOrUUIDFix
		case provider.OwnUUID:
			at.code, at.fix = "duplicate-uuid", freeMACOrUUIDFix
		default:
			at.code, at.fix = "duplicate-device", "Only one of them can use it at a time. Remove it from the other."
		}
		if bothRun || claim.What != provider.OwnDevice {
			c.report(at, "the %s %s is also used by %s", claim.What, claim.ID, other.Label())
		}
	}
}

// onlyOwnsDiskFor detects a stopped guest that only owns a data disk for a running guest, so that the disk survives a replace.
func onlyOwnsDiskFor(owner, user *model.Guest, claim provider.Claim) bool {
	return isStandby(owner) && !isStandby(user) && (owner.VMID <= 0 || isNamedAfter(claim, owner.VMID))
}

func nicWith(guest *model.Guest, mac string) model.NIC {
	for _, nic := range guest.NICs {
		if strings.EqualFold(nic.MAC, mac) {
			return nic
		}
	}
	return model.NIC{}
}
