package model

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"pvefleet/model/tfaddr"
)

// TagUse is one tag, with the guests that carry it and their totals.
type TagUse struct {
	Tag          string
	Guests       []string
	Cores        float64
	Memory, Disk Size
}

// TagPrefix returns "role-" for role-web, and "" for a tag of one word.
func TagPrefix(tag string) string {
	for _, separator := range "-_" {
		if at := strings.IndexRune(tag, separator); at > 0 && at < len(tag)-1 {
			return tag[:at+1]
		}
	}
	return ""
}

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
				Tag: tag, Guests: append(use.Guests, cmp.Or(member.Name(), member.Identity())),
				Cores: use.Cores + member.Cores(), Memory: use.Memory + member.Memory(), Disk: use.Disk + disk,
			}
		}
	}
	const afterEveryPrefix = "\U0010FFFF"
	return slices.SortedFunc(maps.Values(uses), func(a, b TagUse) int {
		return cmp.Or(cmp.Compare(cmp.Or(TagPrefix(a.Tag), afterEveryPrefix), cmp.Or(TagPrefix(b.Tag), afterEveryPrefix)), cmp.Compare(a.Tag, b.Tag))
	})
}

// allDisks sums the disks of the best view at hand. The cluster's list knows only the system disk.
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
	return cmp.Or(Size(gigabytes*float64(GiB)), m.Disk())
}

var terraformTag = regexp.MustCompile(`^((managed|provisioned|created|deployed)([-_.]?by)?[-_.]?|iac[-_.])?(terraform|opentofu|tofu|tf)([-_.]?managed)?$`)

// With fewer guests than this, what the others have is no convention.
const fewestSiblings = 3

// TagFindings flags managed guests that lack a tag prefix which all their siblings
// have, and guests that are tagged as Terraform's but are not in this state.
func TagFindings(members []Member) []Finding {
	var findings []Finding
	var managed []Member
	collections := map[string][]Member{}
	for _, member := range members {
		if member.Address() != "" && !member.Template() {
			managed = append(managed, member)
			collection := tfaddr.Block(member.Address())
			collections[collection] = append(collections[collection], member)
		}
	}
	// Siblings are the instances of one resource, or else all the root's guests.
	gaps := prefixGaps(managed)
	for _, siblings := range collections {
		maps.Copy(gaps, prefixGaps(siblings))
	}
	for _, member := range members {
		if prefixes := gaps[member.Address()]; len(prefixes) > 0 {
			findings = append(findings, Finding{
				Code: "tag-prefix-missing", Severity: Warning, Address: member.Address(),
				Message: fmt.Sprintf("%s has no %s tag, which all its siblings have.", member.Name(), strings.Join(prefixes, " or ")),
				Fix:     "Add one to its tags.",
			})
		}
		if member.Sync != Unmanaged {
			continue
		}
		if tags := CanonicalTags(member.Tags()); slices.ContainsFunc(tags, terraformTag.MatchString) {
			findings = append(findings, Finding{
				Code: "tag-not-in-state", Severity: Warning,
				Message: fmt.Sprintf("%s (%d) is tagged %s, but this state does not hold it.", member.Name(), member.VMID(), tags[slices.IndexFunc(tags, terraformTag.MatchString)]),
				Fix:     fmt.Sprintf("It may belong to another root or workspace. If not, take it in with `pvefleet adopt %d`.", member.VMID()),
			})
		}
	}
	return findings
}

// prefixGaps returns, by address, the prefixes that one guest alone lacks.
func prefixGaps(siblings []Member) map[string][]string {
	gaps := map[string][]string{}
	if len(siblings) < fewestSiblings {
		return gaps
	}
	prefixes, holders := make([][]string, len(siblings)), map[string]int{}
	for i, member := range siblings {
		for _, tag := range CanonicalTags(member.Tags()) {
			if prefix := TagPrefix(tag); prefix != "" && !slices.Contains(prefixes[i], prefix) {
				prefixes[i] = append(prefixes[i], prefix)
				holders[prefix]++
			}
		}
	}
	maps.DeleteFunc(holders, func(_ string, count int) bool { return count != len(siblings)-1 })
	for _, prefix := range slices.Sorted(maps.Keys(holders)) {
		lacking := siblings[slices.IndexFunc(prefixes, func(own []string) bool { return !slices.Contains(own, prefix) })]
		gaps[lacking.Address()] = append(gaps[lacking.Address()], prefix)
	}
	return gaps
}
