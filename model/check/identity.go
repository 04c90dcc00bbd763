package check

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
)

const freeMACOrUUIDFix = "Choose another one, or let Proxmox generate it."

func (c *guestCheck) name() {
	name := c.guest.Name
	if name == "" {
		return
	}
	path := c.guest.FactPath(model.FactName)
	if err := Name(c.guest.Kind, name); err != nil {
		c.report(problem{"invalid-name", model.Blocker, path, name, "Use only letters, digits and hyphens, as in web-01."}, "%v", err)
	}
	if other := firstOther(c.byName[name], c.guest); other != nil && !c.guest.Template {
		c.report(problem{"duplicate-name", model.Warning, path, name, "Rename one of them."}, "%s has the same name", other.Address)
	}
}

func (c *guestCheck) tagFormat(path, written string) {
	// Proxmox splits what the provider sends, so one element may contain several tags.
	for _, tag := range model.SplitTags(written) {
		if err := Tag(tag); err != nil {
			c.report(problem{"invalid-tag", model.Blocker, path, tag, "Replace the other characters with hyphens or underscores."}, "%v", err)
		} else if lower := strings.ToLower(tag); lower != tag {
			c.report(problem{"tag-case", model.Warning, path, tag, "Write " + lower + "."},
				"Proxmox stores the tag %s in lower case, so every plan will show a change", tag)
		}
	}
}

func (c *guestCheck) tags() {
	path := c.guest.FactPath(model.FactTags)
	for i, written := range c.guest.Tags {
		if found := len(c.findings); !c.validTags[written] {
			c.tagFormat(path, written)
			c.validTags[written] = len(c.findings) == found
		}
		if slices.Index(c.guest.Tags, written) < i {
			c.report(problem{"duplicate-tag", model.Warning, path, written, "List it once."},
				"Proxmox stores the repeated tag %s once, so every plan will show a change", written)
		}
	}
}

func (c *guestCheck) vmid() {
	id := c.guest.VMID
	at := problem{severity: model.Blocker, path: c.guest.FactPath(model.FactVMID), value: strconv.Itoa(id), fix: FreeVMIDFix}
	if err := VMID(id); err != nil {
		at.code = "invalid-vmid"
		c.report(at, "%v", err)
		return
	}
	if id <= 0 || c.ignores(at.path) {
		return
	}
	at.code = "duplicate-vmid"
	if other := firstOther(c.byVMID[id], c.guest); other != nil {
		c.report(at, VMIDAlsoUsed, id, other.Label())
		return
	}
	recorded := c.recordedByID[id]
	if recorded == nil {
		at.code = "foreign-vmid"
		c.foreignVMID(at)
		return
	}
	switch owner := c.byAddress[recorded.Address]; {
	case owner == nil || owner == c.guest:
	case owner.VMID <= 0 && owner.Name == recorded.Name:
		c.report(at, "VMID %d was assigned to %s when it was created", id, owner.Label())
	case recorded.Name != c.guest.Name:
		at.code, at.severity, at.fix = "vmid-handover", model.Warning, HandoverFix
		c.report(at, "VMID %d still belongs to %s, and the create may run before the destroy that frees it", id, recorded.Name)
	}
}

// foreignVMID looks in the cluster for a VMID that is not in the state.
func (c *guestCheck) foreignVMID(at problem) {
	id := c.guest.VMID
	if c.survey == nil || c.guest.ImportID != "" {
		return
	}
	live, listed := c.liveByID[id]
	adoptFix := fmt.Sprintf(AdoptFix, id)
	switch {
	case !listed && c.survey.TakenVMIDs[id]:
		at.severity = model.BlockerIf(c.state != nil)
		c.report(at, VMIDHidden, id)
	case !listed:
	case live.Kind != c.guest.Kind:
		c.report(at, "VMID %d belongs to %s", id, describe(live))
	case live.Name == c.guest.Name || live.Name == "" || c.guest.Name == "":
		if c.state != nil {
			at.severity, at.fix = model.Warning, "Check the workspace and the backend. If this is the same guest, import it."
			c.report(at, "%s has VMID %d but is not in the state, so creating it would fail", describe(live), id)
		}
	case c.state != nil:
		at.fix = adoptFix
		c.report(at, "VMID %d belongs to %s, which this root does not manage", id, describe(live))
	default:
		at.severity, at.fix = model.Warning, adoptFix
		c.report(at, "VMID %d belongs to %s, which may not be this guest", id, describe(live))
	}
}

func firstOther(guests []*model.Guest, self *model.Guest) *model.Guest {
	for _, guest := range guests {
		if guest != self {
			return guest
		}
	}
	return nil
}

func describe(live model.LiveGuest) string {
	noun := live.Kind.Noun()
	if live.Template {
		noun = "template"
	}
	name := cmp.Or(live.Name, strconv.Itoa(live.VMID))
	return fmt.Sprintf("the %s %s on %s", noun, name, live.Node)
}
