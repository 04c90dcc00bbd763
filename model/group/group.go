// Package group finds guests that do the same job, and so should not be down together or share a node.
package group

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/tfaddr"
)

// Guest is what decides which groups a guest is in. Address is empty for an unmanaged one.
type Guest struct {
	Name, Address string
	Tags          []string
}

// Kind says what the members of a group have in common.
type Kind int

// The kinds of group, from the strongest sign to the weakest. One resource may well declare a whole fleet.
const (
	Tag Kind = iota
	Stem
	Resource
)

// Group is two or more guests that do the same job.
type Group struct {
	Kind Kind
	// Name is the tag (role-web), the pattern of the names (web-*), or the resource's address without keys.
	Name string
	// Members are indexes into the guests that were given, in rising order.
	Members []int
	// ControlPlane is set for a group that works only while more than half of it runs.
	ControlPlane bool
}

// Label follows the word "guests" in a sentence: "tagged role-web", "named web-*" or "of module.a.type.b".
func (g Group) Label() string {
	return [...]string{Tag: "tagged ", Stem: "named ", Resource: "of "}[g.Kind] + g.Name
}

var (
	roleTag = regexp.MustCompile(`^role[-_.+].`)
	// Sibling names differ in the last number that ends a word, or in a last letter: web-01, k8s-1-gpu, dns-a.
	numbered     = regexp.MustCompile(`^(.*[^0-9])[0-9]+([-_].*)?$`)
	lettered     = regexp.MustCompile(`^(.+[-_])[a-z]$`)
	controlPlane = regexp.MustCompile(`(^|[^a-z])(control(ler|plane)?s?|ctrl|cp|masters?|etcd|(k3s|rke2?)[-_]?servers?)([^a-z]|$)`)
)

// Of returns the groups among the guests, by kind and name. Of several with the same members, only the first is returned.
// Leave templates out of the guests.
func Of(guests []Guest) []Group {
	type key struct {
		kind Kind
		name string
	}
	members := map[key][]int{}
	for i, guest := range guests {
		add := func(kind Kind, name string) {
			if name != "" {
				members[key{kind, name}] = append(members[key{kind, name}], i)
			}
		}
		for _, tag := range model.CanonicalTags(guest.Tags) {
			if roleTag.MatchString(tag) || controlPlane.MatchString(tag) {
				add(Tag, tag)
			}
		}
		add(Stem, stem(guest.Name))
		add(Resource, tfaddr.Block(guest.Address))
	}
	var groups []Group
	byKindAndName := func(a, b key) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name)) }
	for _, k := range slices.SortedFunc(maps.Keys(members), byKindAndName) {
		found := Group{Kind: k.kind, Name: k.name, Members: members[k], ControlPlane: controlPlane.MatchString(strings.ToLower(k.name))}
		if len(found.Members) < 2 {
			continue
		}
		if same := slices.IndexFunc(groups, func(g Group) bool { return slices.Equal(g.Members, found.Members) }); same >= 0 {
			groups[same].ControlPlane = groups[same].ControlPlane || found.ControlPlane
		} else {
			groups = append(groups, found)
		}
	}
	return groups
}

// stem returns the pattern that a name shares with its siblings, or "".
func stem(name string) string {
	host, _, _ := strings.Cut(strings.ToLower(name), ".")
	if match := numbered.FindStringSubmatch(host); match != nil {
		return match[1] + "*" + match[2]
	}
	if match := lettered.FindStringSubmatch(host); match != nil {
		return match[1] + "*"
	}
	return ""
}
