// Package tagging finds guests whose tags break the fleet's conventions.
package tagging

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"pvefleet/model/tfaddr"
)

// Prefix returns "role-" for role-web, and "" for a tag of one word.
func Prefix(tag string) string {
	for _, separator := range "-_" {
		if at := strings.IndexRune(tag, separator); at > 0 && at < len(tag)-1 {
			return tag[:at+1]
		}
	}
	return ""
}

// Guest is what Lint needs to know about a guest.
type Guest struct {
	// Address is empty if the guest is in neither the files nor the state.
	Name, Address string
	VMID          int
	// Tags are in lower case and sorted.
	Tags                []string
	Template, Unmanaged bool
}

// Warning is one problem with a guest's tags.
type Warning struct{ Code, Address, Message, Fix string }

var terraformTag = regexp.MustCompile(`^((managed|provisioned|created|deployed)([-_.]?by)?[-_.]?|iac[-_.])?` +
	`(terraform|opentofu|tofu|tf)([-_.]?managed)?$`)

// fewestSiblings is how many guests it takes for a shared prefix to count as a convention.
const fewestSiblings = 3

// Lint warns about managed guests that lack a tag prefix which all their siblings have,
// and about guests that are tagged as managed by Terraform but are not in this state.
func Lint(guests []Guest) (warnings []Warning) {
	var managed []Guest
	byResource := map[string][]Guest{}
	for _, guest := range guests {
		if guest.Address != "" && !guest.Template {
			resource := tfaddr.Block(guest.Address)
			managed, byResource[resource] = append(managed, guest), append(byResource[resource], guest)
		}
	}
	// Siblings are the instances of one resource, or else all the root's guests.
	missing := missingPrefixes(managed)
	for _, siblings := range byResource {
		maps.Copy(missing, missingPrefixes(siblings))
	}
	for _, guest := range guests {
		if prefixes := missing[guest.Address]; len(prefixes) > 0 {
			warnings = append(warnings, Warning{
				Code: "tag-prefix-missing", Address: guest.Address,
				Message: fmt.Sprintf("%s has no %s tag, which all its siblings have.", guest.Name, strings.Join(prefixes, " or ")),
				Fix:     "Add one to its tags.",
			})
		}
		if !guest.Unmanaged {
			continue
		}
		if at := slices.IndexFunc(guest.Tags, terraformTag.MatchString); at >= 0 {
			warnings = append(warnings, Warning{
				Code:    "tag-not-in-state",
				Message: fmt.Sprintf("%s (%d) is tagged %s, but it is not in this state.", guest.Name, guest.VMID, guest.Tags[at]),
				Fix:     fmt.Sprintf("It may belong to another root or workspace. If not, adopt it with `pvefleet adopt %d`.", guest.VMID),
			})
		}
	}
	return warnings
}

// missingPrefixes returns, by address, the prefixes that only one guest lacks.
func missingPrefixes(siblings []Guest) map[string][]string {
	gaps := map[string][]string{}
	if len(siblings) < fewestSiblings {
		return gaps
	}
	prefixes, holders := make([][]string, len(siblings)), map[string]int{}
	for i, guest := range siblings {
		for _, tag := range guest.Tags {
			if prefix := Prefix(tag); prefix != "" && !slices.Contains(prefixes[i], prefix) {
				prefixes[i] = append(prefixes[i], prefix)
				holders[prefix]++
			}
		}
	}
	maps.DeleteFunc(holders, func(_ string, count int) bool { return count != len(siblings)-1 })
	for _, prefix := range slices.Sorted(maps.Keys(holders)) {
		lacking := siblings[slices.IndexFunc(prefixes, func(own []string) bool { return !slices.Contains(own, prefix) })]
		gaps[lacking.Address] = append(gaps[lacking.Address], prefix)
	}
	return gaps
}
