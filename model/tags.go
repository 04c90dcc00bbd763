package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"pvefleet/model/lists"
	"pvefleet/model/tagging"
)

// TagUse is one tag, with the guests that carry it and their totals.
type TagUse struct {
	Tag          string
	Guests       []string
	Cores        float64
	Memory, Disk Size
}

// SplitTags splits a tag list as Proxmox does: on semicolons, commas and spaces.
func SplitTags(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ';' || r == ',' || unicode.IsSpace(r) })
}

// CanonicalTags returns tags as Proxmox stores them: lower-cased, distinct and sorted.
func CanonicalTags(tags []string) []string {
	canonical := lists.Map(tags, strings.ToLower)
	slices.Sort(canonical)
	return slices.Compact(canonical)
}

// TagPrefix returns "role-" for role-web, and "" for a tag of one word.
//
// Deprecated: use tagging.Prefix.
func TagPrefix(tag string) string { return tagging.Prefix(tag) }

func tagsWithPrefix(tags []string, prefix string) []string {
	return slices.DeleteFunc(CanonicalTags(tags), func(tag string) bool { return !strings.HasPrefix(tag, prefix) })
}

// TagUses returns every tag of the fleet, by prefix, and those with none last.
func TagUses(members []Member, configs map[int]GuestConfig) []TagUse {
	uses := map[string]TagUse{}
	for _, member := range members {
		tags := CanonicalTags(member.Tags())
		if len(tags) == 0 {
			continue
		}
		disk := member.allDisks(configs)
		for _, tag := range tags {
			use := uses[tag]
			uses[tag] = TagUse{
				Tag: tag, Guests: append(use.Guests, member.Label()),
				Cores: use.Cores + member.Cores(), Memory: use.Memory + member.Memory(), Disk: use.Disk + disk,
			}
		}
	}
	const afterEveryPrefix = "\U0010FFFF"
	prefixOf := func(use TagUse) string { return cmp.Or(tagging.Prefix(use.Tag), afterEveryPrefix) }
	return slices.SortedFunc(maps.Values(uses), func(a, b TagUse) int {
		return cmp.Or(cmp.Compare(prefixOf(a), prefixOf(b)), cmp.Compare(a.Tag, b.Tag))
	})
}

// allDisks sums a guest's disks from the best source available. The cluster's list has only the system disk.
func (m Member) allDisks(configs map[int]GuestConfig) Size {
	declared, recorded := m.written()
	disks := recorded.Disks
	if m.Live != nil && configs[m.Live.VMID] != nil {
		disks = configs[m.Live.VMID].Spec(*m.Live).Disks
	} else if m.Recorded == nil {
		disks = declared.Disks
	}
	var gigabytes float64
	for _, disk := range disks {
		gigabytes += disk.SizeGB
	}
	return cmp.Or(Gigabytes(gigabytes), m.Disk())
}

// TagFindings is tagging.Lint for this package's types.
func TagFindings(members []Member) (findings []Finding) {
	guests := make([]tagging.Guest, len(members))
	for i, m := range members {
		guests[i] = tagging.Guest{
			Name: m.Name(), Address: m.Address(), VMID: m.VMID(), Tags: CanonicalTags(m.Tags()),
			Template: m.Template(), Unmanaged: m.Sync == Unmanaged,
		}
	}
	for _, w := range tagging.Lint(guests) {
		findings = append(findings, Finding{Code: w.Code, Severity: Warning, Address: w.Address, Message: w.Message, Fix: w.Fix})
	}
	return findings
}
