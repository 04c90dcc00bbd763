package doctor

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/diagnose"
	"pvefleet/model/lists"
)

func (n need) metBy(permissions model.Permissions) bool {
	lacks := func(r right) bool { return !permissions.Allows(r.path, r.privilege) }
	return !lacks(n.right) || slices.ContainsFunc(n.instead, func(set []right) bool { return !slices.ContainsFunc(set, lacks) })
}

// missingRights groups the privileges that are missing for one purpose.
type missingRights struct {
	purpose    string
	optional   bool
	privileges []string
	paths      []string
}

func (e *examination) privileges(c *Check) {
	permissions, context := e.survey.Permissions, e.diagnosis()
	who := cmp.Or(context.Principal, "this login")
	if permissions == nil {
		c.skip("the cluster did not list them")
		return
	}
	if !slices.ContainsFunc(slices.Collect(maps.Values(permissions)), func(held map[string]bool) bool { return len(held) > 0 }) {
		c.Summary = "none at all"
		c.add(model.Blocker, "no-rights", asRoot+diagnose.Grant(context, "/", diagnose.FleetPrivileges(e.version)...),
			"%s logs in but has no privileges, so every list is empty. A new token does not inherit its user's privileges", who)
		return
	}
	lacks := e.lacks()
	c.Summary = "all that this root needs"
	if e.Root == nil {
		c.Summary = "all that the live views need"
	}
	var missing []string
	for _, l := range lacks {
		missing = append(missing, l.privileges...)
		paths := strings.ReplaceAll(listSome(l.paths), anyGuest, "/vms")
		c.add(model.BlockerIf(!l.optional), privilegeCode(l.privileges[0], e.version), e.grant(l),
			"%s lacks %s on %s, needed to %s", who, strings.Join(l.privileges, ", "), paths, l.purpose)
	}
	if len(missing) > 0 {
		c.Summary = "missing " + listSome(missing)
	}
	e.offerActionRole(c, missing)
}

func (e *examination) lacks() []missingRights {
	var lacks []missingRights
	for _, n := range e.needs() {
		if n.metBy(e.survey.Permissions) {
			continue
		}
		at := slices.IndexFunc(lacks, func(l missingRights) bool { return l.purpose == n.purpose })
		if at < 0 {
			at, lacks = len(lacks), append(lacks, missingRights{purpose: n.purpose, optional: n.optional})
		}
		if !slices.Contains(lacks[at].privileges, n.privilege) {
			lacks[at].privileges = append(lacks[at].privileges, n.privilege)
		}
		lacks[at].paths = append(lacks[at].paths, n.path)
	}
	slices.SortStableFunc(lacks, func(a, b missingRights) int {
		return cmp.Compare(model.BlockerIf(!a.optional), model.BlockerIf(!b.optional))
	})
	return lacks
}

// privilegeCode returns the code that package diagnose uses for the same problem.
func privilegeCode(privilege, pveVersion string) string {
	return cmp.Or(map[string]string{
		"SDN.Use": "sdn-use", "Sys.AccessNetwork": "download-privilege", diagnose.AgentPrivilege(pveVersion): "agent-privilege",
	}[privilege], "missing-privilege")
}

func (e *examination) grant(l missingRights) string {
	const maxPaths = 3
	var places []string
	for _, needed := range l.paths {
		places = append(places, diagnose.GrantPath(e.survey.Permissions, needed))
	}
	places = lists.SortedSet(places)
	recipe := diagnose.GrantOn(e.diagnosis(), places[:min(len(places), maxPaths)], l.privileges...)
	if len(places) > maxPaths {
		recipe += "\n# Do the same on " + listSome(places[maxPaths:])
	}
	return asRoot + recipe
}
