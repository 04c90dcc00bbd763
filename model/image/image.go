// Package image finds the guests that were created from an older template or image than the files now specify.
package image

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
	"pvefleet/model/lists"
	"pvefleet/model/tfaddr"
)

// Age compares a guest's image with the one that a new guest would get.
type Age string

// The ages. A guest that does not exist, is unmanaged or is made from no image has none.
const (
	Current Age = "current"
	Old     Age = "old"
	Unknown Age = "unknown"
)

// Verdict is one guest's Age, and what shows it.
type Verdict struct {
	Age    Age
	Reason string
}

func verdict(age Age, format string, args ...any) Verdict {
	return Verdict{age, fmt.Sprintf(format, args...)}
}

// fleet indexes the templates, and the files that the state holds.
type fleet struct {
	root      *config.Root
	configs   map[int]model.GuestConfig
	templates []model.Member
	files     map[string]model.Resource
}

// Of returns the verdicts by address. The state and the configurations may be nil.
func Of(root *config.Root, state *model.State, members []model.Member, configs map[int]model.GuestConfig) map[string]Verdict {
	verdicts := map[string]Verdict{}
	if root == nil || state == nil {
		return verdicts
	}
	f := fleet{root: root, configs: configs, files: map[string]model.Resource{}}
	for _, resource := range state.Others {
		if impact.IsFile(resource.Type) {
			f.files[root.MovedTo(resource.Address)] = resource
		}
	}
	for _, member := range members {
		if member.Template() && member.Sync != model.ToDestroy {
			f.templates = append(f.templates, member)
		}
	}
	for _, member := range members {
		if member.Declared == nil || member.Recorded == nil || member.Template() || member.Sync == model.Missing {
			continue
		}
		if v := f.judge(member); v.Age != "" {
			verdicts[member.Address()] = v
		}
	}
	return verdicts
}

func (f fleet) judge(member model.Member) Verdict {
	paths := &provider.For(member.Declared.Type).Paths
	wanted, had := sourceOf(member.Declared.Resource), sourceOf(member.Recorded.Resource)
	switch {
	case wanted != "":
		return f.judgeClone(member, wanted, had)
	case paths.Clone.Has(member.Declared.Attributes) || paths.CloneName.Has(member.Declared.Attributes):
		return f.judgeReferred(member, had)
	}
	return f.judgeFile(member)
}

// sourceOf returns the VMID or the name of the template that a guest is cloned from.
func sourceOf(resource model.Resource) string {
	paths := &provider.For(resource.Type).Paths
	if vmid := paths.CloneOf.Int(resource.Attributes); vmid > 0 {
		return strconv.Itoa(vmid)
	}
	return paths.CloneName.Text(resource.Attributes)
}

// judgeReferred handles a clone whose template is given by reference to its resource.
func (f fleet) judgeReferred(member model.Member, had string) Verdict {
	paths := &provider.For(member.Declared.Type).Paths
	for _, address := range f.references(member.Address(), paths.CloneOf.In(member.Declared.Attributes)) {
		if at := slices.IndexFunc(f.templates, func(t model.Member) bool { return t.Address() == address }); at >= 0 {
			return f.compare(member, f.templates[at], had)
		}
	}
	return verdict(Unknown, "only a plan can show which template the files specify")
}

func (f fleet) judgeClone(member model.Member, wanted, had string) Verdict {
	template, found := f.template(wanted)
	switch {
	case found:
		return f.compare(member, template, had)
	case had != "" && had != wanted:
		return verdict(Old, "it was cloned from %s, and the files now specify %s", had, wanted)
	}
	return verdict(Unknown, "its template %s was not found, or several have that name", wanted)
}

func (f fleet) template(source string) (model.Member, bool) {
	matches := lists.Keep(f.templates, func(t model.Member) bool { return hasNameOrVMID(t, source) })
	if len(matches) != 1 {
		return model.Member{}, false
	}
	return matches[0], true
}

func hasNameOrVMID(template model.Member, source string) bool {
	if declared := template.Declared; declared != nil && declared.VMID != 0 && strconv.Itoa(declared.VMID) == source {
		return true
	}
	return strconv.Itoa(template.VMID()) == source || template.Name() == source
}

// compare compares a guest with the template that the files specify.
func (f fleet) compare(member, template model.Member, had string) Verdict {
	name := cmp.Or(template.Name(), strconv.Itoa(template.VMID()))
	for _, volume := range f.configs[member.VMID()] {
		if linked := provider.LinkedTemplate(volume); linked > 0 {
			had = strconv.Itoa(linked)
		}
	}
	if had != "" && !hasNameOrVMID(template, had) {
		origin, found := f.template(had)
		switch {
		case found && sameImage(origin, template):
			// Each node may have its own copy, and a guest that has moved comes from another's.
			template = origin
		case movedWithTemplate(member, template):
			return verdict(Unknown, "it was cloned on another node, from %s, which cannot be compared with %s", had, name)
		default:
			return verdict(Old, "it was cloned from %s, and the files now specify %s (%d)", had, name, template.VMID())
		}
	}
	if template.Sync == model.ToCreate || impact.Impact(template.Edit) == impact.Recreate {
		return verdict(Old, "the next apply rebuilds its template %s", name)
	}
	// Proxmox stamps a VM only when it creates one from nothing. A clone keeps its template's stamp.
	own, its := f.creationTime(member), f.creationTime(template)
	switch {
	case f.configs[member.VMID()] == nil || f.configs[template.VMID()] == nil:
		return verdict(Unknown, "its configuration or that of %s has not been read", name)
	case its == "":
		return verdict(Unknown, "Proxmox has no creation time for %s", name)
	case own != its && had == "":
		return verdict(Unknown, "it was imported, and its source is unknown")
	case own != its:
		return verdict(Old, "its template %s was rebuilt after it was cloned", name)
	case template.Recorded != nil && sourceOf(template.Recorded.Resource) != "":
		return verdict(Unknown, "%s is a clone itself, so each of its builds has the same creation time", name)
	}
	return verdict(Current, "it was cloned from the latest build of its template %s", name)
}

func (f fleet) creationTime(member model.Member) string {
	return model.Properties(f.configs[member.VMID()]["meta"])["ctime"]
}

// sameImage reports whether two templates are one node's and another's copy of the same image.
func sameImage(a, b model.Member) bool {
	if a.Recorded == nil || b.Declared == nil || a.Node() == b.Node() {
		return false
	}
	if b.Recorded == nil {
		return tfaddr.Block(a.Address()) == tfaddr.Block(b.Address())
	}
	images := provider.For(a.Recorded.Type).Images(a.Recorded.Attributes)
	return len(images) > 0 && slices.Equal(images, provider.For(b.Recorded.Type).Images(b.Recorded.Attributes))
}

// movedWithTemplate reports whether a guest was cloned on another node than the one where it and its template now are.
func movedWithTemplate(member, template model.Member) bool {
	origin := provider.For(member.Recorded.Type).Paths.CloneNode.Text(member.Recorded.Attributes)
	return origin != "" && origin != template.Node() && template.Node() == member.Declared.Node
}

// judgeFile handles a container, and a VM whose disk is imported from an image.
func (f fleet) judgeFile(member model.Member) Verdict {
	declared := member.Declared
	t := provider.For(declared.Type)
	at := t.Paths.Image
	if disks := t.DisksIn(declared.Attributes); at == "" && len(disks) > 0 {
		at = provider.Path(disks[0].Field(disks[0].ImportFrom) + " " + disks[0].Field(disks[0].UploadFrom))
	}
	attribute := at.In(declared.Attributes)
	wanted := declared.Attributes.Text(attribute)
	if attribute == "" || wanted == "" && !declared.Attributes.Unknown(attribute) {
		return Verdict{}
	}
	if wanted == "" {
		var pending bool
		if wanted, pending = f.referredFile(declared.Address, attribute); pending {
			return verdict(Old, "the next apply downloads another image for it")
		}
	}
	had := t.Images(member.Recorded.Attributes)
	switch {
	case wanted == "":
		return verdict(Unknown, "only a plan can show which image the files specify")
	case len(had) == 0:
		return verdict(Unknown, "the state does not record its source image")
	case fileName(had[0]) != fileName(wanted):
		return verdict(Old, "it was created from %s, and the files now specify %s", fileName(had[0]), fileName(wanted))
	}
	return verdict(Current, "the files still specify %s", fileName(wanted))
}

// referredFile returns the volume id of the file that an attribute refers to, or reports that its source has changed.
func (f fleet) referredFile(address, attribute string) (id string, pending bool) {
	type fileIndex struct{}
	declared := config.Remember(f.root, fileIndex{}, func() map[string]model.Resource {
		files := map[string]model.Resource{}
		for _, resource := range f.root.Resources() {
			if impact.IsFile(resource.Type) {
				files[resource.Address] = resource
			}
		}
		return files
	})
	for _, file := range f.references(address, attribute) {
		if recorded, exists := f.files[file]; exists {
			source := provider.For(recorded.Type).Paths.Source
			now := source.Text(declared[file].Attributes)
			return recorded.Attributes.Text("id"), now != "" && now != source.Text(recorded.Attributes)
		}
	}
	return "", false
}

// references keeps each answer with the root, since the verdicts are computed again at every reading of the cluster.
func (f fleet) references(address, attribute string) []string {
	type key struct{ address, attribute string }
	return config.Remember(f.root, key{address, attribute}, func() []string { return f.root.References(address, attribute) })
}

func fileName(volume string) string { return path.Base(volume[strings.IndexByte(volume, ':')+1:]) }
