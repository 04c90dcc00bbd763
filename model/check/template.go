package check

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/internal/provider"
)

// source checks the template or image that a guest would be created from. An existing guest no longer needs it.
func (c *guestCheck) source() {
	guest := c.guest
	recorded := c.recorded(guest)
	_, isLive := c.live(guest)
	if (recorded != nil && !c.isReplaced(recorded)) || (c.state == nil && isLive) || guest.ImportID != "" {
		return
	}
	if guest.CloneOf > 0 {
		c.cloneSource()
	}
	if c.survey == nil {
		return
	}
	byName := provider.For(guest.Type).Paths.CloneName.In(guest.Attributes)
	if name := guest.Attributes.Text(byName); name != "" && len(c.liveByName[name])+len(c.byName[name]) == 0 {
		c.report(problem{"unknown-template", model.Warning, byName, name, oneOf(c.templates())}, "the cluster shows no template named %q", name)
	}
	if attribute, volume, store := containerImage(guest); volume != "" {
		volumes, read := c.survey.Volumes[store]
		if read && !slices.Contains(volumes, volume) && !c.mayCreate(path.Base(volume), "_file") {
			const fix = "Download it to that datastore first (pveam download), or correct its name."
			c.report(problem{"unknown-template", model.Warning, attribute, volume, fix}, "%s shows no container template %s", guest.Node, volume)
		}
	}
}

func (c *guestCheck) cloneSource() {
	guest, id := c.guest, c.guest.CloneOf
	paths := provider.For(guest.Type).Paths
	at := problem{path: paths.CloneOf.In(guest.Attributes), value: strconv.Itoa(id)}
	if declared := c.byVMID[id]; len(declared) > 0 {
		c.templateDisks(declared[0].Disks)
		return
	}
	if c.survey == nil {
		return
	}
	template, listed := c.liveByID[id]
	if !listed {
		taken, probed := c.survey.TakenVMIDs[id]
		sure := !taken && (probed || c.tokenCanSee("/vms/"+at.value, "VM.Audit"))
		at.code, at.severity, at.fix = "unknown-template", model.BlockerIf(sure && c.state != nil), oneOf(c.templates())
		c.report(at, "the cluster has no template %d%s", id, unlessHidden(sure))
		return
	}
	nodePath := paths.CloneNode.In(guest.Attributes)
	from := guest.Attributes.Text(nodePath)
	if from == "" && !guest.Attributes.Unknown(nodePath) && nodePath != "" {
		from = guest.Node
	}
	if from != "" && from != template.Node {
		fix := fmt.Sprintf("Set %s = %q in the clone block.", attrpath.Last(nodePath), template.Node)
		c.report(problem{"template-elsewhere", model.Warning, guest.FactPath(model.FactNode), at.value + "@" + from, fix},
			"template %d is on %s, but the clone looks for it on %s", id, template.Node, from)
	}
	c.templateDisks(c.survey.Configs[id].Spec(template).Disks)
}

func (c *guestCheck) templateDisks(inherited []model.Disk) {
	for i, disk := range c.guest.Disks {
		if size, shrinks := shrinksFrom(disk, inherited); shrinks {
			c.reportShrink(problem{code: "disk-below-template", severity: model.BlockerIf(c.state != nil)}, i, "the template's "+disk.Slot, size)
		}
	}
}

func (c *guestCheck) templates() (names []string) {
	for _, live := range c.survey.Guests {
		if live.Template && live.Kind == c.guest.Kind {
			names = append(names, fmt.Sprintf("%d (%s)", live.VMID, live.Name))
		}
	}
	return names
}

// containerImage returns the attribute that names a container's image, the image, and where it is stored.
func containerImage(guest *model.Guest) (attribute, volume string, store model.Datastore) {
	for _, attribute := range provider.For(guest.Type).Paths.Image.All() {
		volume := guest.Attributes.Text(attribute)
		if name, _, ok := strings.Cut(volume, ":"); ok && guest.Node != "" {
			return attribute, volume, model.Datastore{Node: guest.Node, Name: name}
		}
	}
	return "", "", model.Datastore{}
}
