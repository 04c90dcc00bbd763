// Package diagnose finds the cause and the fix of an error from Terraform, the provider or Proxmox.
package diagnose

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/lists"
	"pvefleet/model/shell"
)

// rule recognises one failure. Its cause and fix may contain {placeholders}: the named
// groups of its patterns, and the names that placeholderValues supplies.
type rule struct {
	code string
	// severity is Blocker unless it is set.
	severity model.Severity
	// patterns are regular expressions. The rule applies if any of them matches the passage.
	patterns []string
	// with and unless, if set, must and must not match the same passage.
	with, unless string
	// guestsOnly skips passages about other kinds of resource.
	guestsOnly bool
	// proxmoxOnly skips errors of other providers and services, which print the same text.
	proxmoxOnly bool
	// fixedIn maps each CLI to its first version without this failure.
	fixedIn map[string]string
	// withIfUnsure must match too, unless the CLI is known to be older than that.
	withIfUnsure string
	// supersededBy lists the more specific rules that hide this one.
	supersededBy []string
	// fallback marks a general rule, which applies only if no earlier rule matched.
	fallback bool
	// forces matches the attributes that force a replacement for this cause. The first rule that matches an attribute
	// explains it, as {attributes}, or as {ignored} in ignore_changes syntax.
	forces     string
	cause, fix string
	// grants is a path, followed by the privileges that {grant} grants on it.
	grants string
}

type compiledRule struct {
	rule
	patterns                           []pattern
	with, unless, forces, withIfUnsure *regexp.Regexp
}

// rules compiles on first use, since most runs have no error.
var rules = sync.OnceValue(func() (compiled []compiledRule) {
	optional := func(pattern string) *regexp.Regexp {
		if pattern == "" {
			return nil
		}
		return regexp.MustCompile(pattern)
	}
	all := slices.Concat(accessRules, connectionRules, createRules, fileRules, changeRules, diskRules, clusterRules,
		startRules, planRules, inputRules, stateRules, providerRules)
	exact := slices.DeleteFunc(slices.Clone(all), func(r rule) bool { return r.fallback })
	for _, r := range append(exact, slices.DeleteFunc(all, func(r rule) bool { return !r.fallback })...) {
		c := compiledRule{rule: r, with: optional(r.with), unless: optional(r.unless), forces: optional(r.forces)}
		c.withIfUnsure = optional(r.withIfUnsure)
		for _, expr := range r.patterns {
			c.patterns = append(c.patterns, compilePattern(expr))
		}
		compiled = append(compiled, c)
	}
	return compiled
})

// Text diagnoses each error in a text: plain text, Terraform's boxed messages, a plan, or the -json stream.
// An error that matches no rule produces no finding. A finding's Subject is the heading of the first error that matched.
func Text(text string, context Context) []model.Finding {
	var findings []model.Finding
	seen := map[[3]string]int{}
	for _, passage := range passages(text) {
		for _, finding := range diagnose(passage, context) {
			key := [3]string{finding.Code, finding.Message, finding.Fix}
			if at, repeated := seen[key]; !repeated {
				seen[key] = len(findings)
				findings = append(findings, finding)
			} else if findings[at].Address != finding.Address {
				findings[at].Address = ""
			}
		}
	}
	return findings
}

// Unknown returns the distinct headings of the errors that match no rule.
func Unknown(text string) (headings []string) {
	seen := map[string]bool{}
	for _, p := range passages(text) {
		if p.isError && !seen[p.heading] && len(diagnose(p, Context{})) == 0 {
			seen[p.heading] = true
			headings = append(headings, p.heading)
		}
	}
	return headings
}

func diagnose(p passage, context Context) []model.Finding {
	var findings []model.Finding
	var matched []compiledRule
	lowered, unexplained := strings.ToLower(p.text), forcedPaths(p.text)
	for _, r := range rules() {
		occurrences := r.match(p.text, lowered)
		if len(occurrences) == 0 || r.fallback && len(matched) > 0 || !r.isAbout(p, context) {
			continue
		}
		if r.forces != nil {
			taken := lists.Keep(unexplained, r.forces.MatchString)
			if unexplained = slices.DeleteFunc(unexplained, r.forces.MatchString); len(taken) == 0 {
				continue
			}
			list := strings.Join(taken, ", ")
			occurrences = occurrences[:1]
			occurrences[0]["attributes"], occurrences[0]["ignored"] = list, strings.ReplaceAll(list, ".", "[0].")
		}
		for _, groups := range occurrences {
			matched, findings = append(matched, r), append(findings, r.finding(p, context, groups))
		}
	}
	var kept []model.Finding
	for i, finding := range findings {
		if !slices.ContainsFunc(matched, func(other compiledRule) bool { return slices.Contains(matched[i].supersededBy, other.code) }) {
			kept = append(kept, finding)
		}
	}
	return kept
}

func (r compiledRule) isAbout(p passage, context Context) bool {
	cli := context.ageFor(r.fixedIn)
	if cli == ageFixed || cli == ageUnknown && r.withIfUnsure != nil && !r.withIfUnsure.MatchString(p.text) {
		return false
	}
	if r.guestsOnly && p.address != "" && !slices.ContainsFunc(strings.Split(p.address, "."), impact.IsGuest) {
		return false
	}
	return !r.proxmoxOnly || !p.isForeign()
}

func (r compiledRule) finding(p passage, context Context, groups map[string]string) model.Finding {
	known := placeholderValues(p, context, groups)
	if grant := strings.Fields(fill(r.grants, known)); len(grant) > 1 {
		context.Principal = cmp.Or(context.Principal, known["principal"])
		known["grant"] = Grant(context, grant[0], grant[1:]...)
	}
	severity := cmp.Or(r.severity, model.Blocker)
	if p.warning && severity == model.Blocker {
		severity = model.Warning
	}
	return model.Finding{
		Code: r.code, Severity: severity, Message: fill(r.cause, known), Fix: fill(r.fix, known), Address: p.address, Subject: p.heading,
	}
}

// match returns the named groups of every match of the first pattern that matches.
func (r compiledRule) match(text, lowered string) (occurrences []map[string]string) {
	for _, pattern := range r.patterns {
		if !strings.Contains(lowered, pattern.words) {
			continue
		}
		matches := pattern.FindAllStringSubmatch(text, -1)
		if matches == nil {
			continue
		}
		if (r.with != nil && !r.with.MatchString(text)) || (r.unless != nil && r.unless.MatchString(text)) {
			return nil
		}
		for _, match := range matches {
			groups := map[string]string{}
			for i, name := range pattern.SubexpNames() {
				if name != "" && match[i] != "" {
					groups[name] = match[i]
				}
			}
			occurrences = append(occurrences, groups)
		}
		break
	}
	return occurrences
}

// mentions extract placeholder values from any passage, whichever rule it matches.
var mentions = map[string]*regexp.Regexp{
	"node":      regexp.MustCompile(`(?:\bnodes/|UPID:|on node ')([A-Za-z0-9-]+)`),
	"vmid":      regexp.MustCompile(`(?:\b(?:VM|CT) "?|/qemu/|/lxc/|/vms/|:qm[a-z]+:)(\d{3,9})\b`),
	"principal": regexp.MustCompile(`UPID:(?:[^:\s]*:){6}([^:\s]+):`),
	"lock":      regexp.MustCompile(`Lock Info: ID: ([\w-]+)`),
	"place":     regexp.MustCompile(`\bon (\S+ line \d+)`),
}

func placeholderValues(p passage, context Context, groups map[string]string) map[string]string {
	known := map[string]string{
		"cli": cmp.Or(context.CLI, "terraform"), "provider": "the provider", "who": "the token", "resource": "the guest",
		"place": "the line in the error",
	}
	for name, pattern := range mentions {
		if match := pattern.FindStringSubmatch(p.text); match != nil {
			known[name] = match[1]
		}
	}
	if context.ProviderVersion != "" {
		known["provider"] = "the provider (" + context.ProviderVersion + " in the lock file)"
	}
	if context.Principal != "" {
		known["who"] = context.Principal
	}
	if p.address != "" {
		known["resource"], known["address"] = p.address, shell.Word(p.address)
	}
	maps.Copy(known, groups)
	return known
}

var placeholder = regexp.MustCompile(`\{[a-z]+\}`)

// fill writes <name> for an unknown value, for the user to replace.
func fill(template string, known map[string]string) string {
	return placeholder.ReplaceAllStringFunc(template, func(braced string) string {
		name := strings.Trim(braced, "{}")
		return cmp.Or(known[name], "<"+name+">")
	})
}
