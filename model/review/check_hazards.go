package review

import (
	"cmp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/internal/provider"
	"pvefleet/model/lists"
)

// existing returns the resource as it is now, or as it will be if it is new.
func (c *resourceChange) existing() model.Attributes {
	if c.before == nil {
		return c.after
	}
	return c.before
}

// hazard returns the first hazard that a non-guest resource's change matches, or nil.
func (c *resourceChange) hazard() (*provider.Facility, *provider.Hazard) {
	facility := provider.FacilityFor(c.resourceType)
	if facility == nil || !c.writes() {
		return nil, nil
	}
	for i, hazard := range facility.Hazards {
		if c.meets(facility, hazard) {
			return facility, &facility.Hazards[i]
		}
	}
	return nil, nil
}

func (c *resourceChange) meets(facility *provider.Facility, hazard provider.Hazard) bool {
	deleted := hazard.Deleted && c.deletes() || hazard.Removed && c.actions.Delete()
	side := c.after
	if deleted {
		side = c.before
	}
	if hazard.Only != "" && !matchesCondition(side, hazard.Only) || matchesCondition(side, hazard.Unless) {
		return false
	}
	// An unknown value may turn out to be the dangerous one.
	path, _, _ := strings.Cut(hazard.Becomes, "=")
	becomes := path != "" && (matchesCondition(c.after, hazard.Becomes) || c.after.Unknown(path)) &&
		(c.creates() || !matchesCondition(c.before, hazard.Becomes))
	updated := c.actions.Update() && (c.changes(hazard.Changed) || c.lowers(hazard.Lowered) ||
		hazard.Narrowed && (c.narrows(facility.Nodes) || c.narrows(facility.Content)))
	return deleted || becomes || updated || hazard.Created && c.creates()
}

// matchesCondition tests a condition of the form "attribute=one|other".
func matchesCondition(attributes model.Attributes, condition string) bool {
	path, values, isSet := strings.Cut(condition, "=")
	return isSet && slices.Contains(strings.Split(values, "|"), attributes.Text(path))
}

// anyBelow reports whether test is true for any path under one of the attributes, before or after the change.
func (c *resourceChange) anyBelow(attributes string, test func(path string) bool) bool {
	for attribute := range strings.FieldsSeq(attributes) {
		for _, side := range []model.Attributes{c.before, c.after} {
			for path := range side {
				if attrpath.Within(path, attribute) && test(path) {
					return true
				}
			}
		}
	}
	return false
}

func (c *resourceChange) changes(attributes string) bool {
	return c.anyBelow(attributes, func(path string) bool {
		return !c.after.Unknown(path) && cmp.Or(c.before.Text(path), "false") != cmp.Or(c.after.Text(path), "false")
	})
}

// lowers finds a limit that is lower than it was, or that is set where there was none.
func (c *resourceChange) lowers(attributes string) bool {
	limited := c.anyBelow(attributes, func(path string) bool { return c.before.Int(path) > 0 })
	limits := c.anyBelow(attributes, func(path string) bool { return c.after.Int(path) > 0 })
	return limits && (!limited || c.anyBelow(attributes, func(path string) bool { return c.after.Int(path) < c.before.Int(path) }))
}

// narrows reports whether a list allows less than it did. An empty one allows all.
func (c *resourceChange) narrows(list string) bool {
	was, will := c.before.Texts(list), c.after.Texts(list)
	return len(will) > 0 && (len(was) == 0 || slices.ContainsFunc(was, func(member string) bool { return !slices.Contains(will, member) }))
}

// requestHazardData requests the data needed to find the guests that a change affects.
func requestHazardData(request *model.SurveyRequest, resource *resourceChange) {
	facility, hazard := resource.hazard()
	if hazard == nil || !needsConfigs(facility) {
		return
	}
	request.AllConfigs = true
	request.Backings = request.Backings || facility.Reach == provider.ByCephPool || facility.Reach == provider.ByZFSPool
}

func needsConfigs(facility *provider.Facility) bool {
	return facility.Reach != provider.ByID && facility.Reach != provider.ByGroup
}

// checkHazard finds the guests that are affected by a change to another resource.
func (r *reviewer) checkHazard(s *reviewedChange) {
	facility, hazard := s.hazard()
	if hazard == nil {
		return
	}
	side := s.existing()
	if !s.deletes() || hazard.Becomes != "" || hazard.Created {
		side = s.after
	}
	users, complete := r.usersOf(facility, side)
	switch hazard.Does {
	case provider.Deletes:
		r.noteDeletion(s, facility, users)
		s.mayReachMore = !complete && facility.Reach != provider.ByVolume
	case provider.Stops, provider.RestartsGuests, provider.CutsOff:
		if facility.Reach == provider.ByID && side.Unknown(facility.Name) {
			// Only a new guest has an unknown id, and a new guest has no downtime.
			complete = r.dependents.anyNew
		}
		s.noteDowntime(facility, hazard, users, complete)
	default:
		s.warnOfLater(hazard.Does, affected(users))
	}
}

func (r *reviewer) noteDeletion(s *reviewedChange, facility *provider.Facility, users []use) {
	name := s.before.Text(facility.Name)
	if facility.Reach == provider.ByID && len(users) == 0 {
		return // It goes with its guest, whose loss is listed already.
	}
	s.Harm, s.Affects = Deletes, affected(users)
	if facility.Slot != "" {
		size, _ := model.ParseSize(s.before.Text(facility.Size), model.GiB)
		users[0].disks = []model.Disk{{
			Slot: "mp" + s.before.Text(facility.Slot), MountPath: s.before.Text(facility.MountPath),
			Datastore: s.before.Text(facility.Datastore), SizeGB: size.In(model.GiB),
		}}
	} else {
		s.Lost = []Loss{{Kind: LostStore, Noun: facility.Noun, Name: name}}
	}
	for _, user := range users {
		for _, disk := range user.disks {
			s.Lost = append(s.Lost, Loss{Kind: LostGuestDisk, Name: user.Name, Disk: disk})
		}
	}
	if facility.Force != "" && !s.before.Bool(facility.Force, false) && len(users) > 0 {
		s.report(model.BlockerIf(r.Survey != nil && r.Survey.Backings != nil && !r.severalClusters), "pool-in-use",
			"Proxmox refuses to destroy a pool that still contains disks of "+s.AffectedNames(),
			"Move those disks to another datastore first, or keep the pool.")
	}
}

func (s *reviewedChange) noteDowntime(facility *provider.Facility, hazard *provider.Hazard, users []use, complete bool) {
	if hazard.Narrowed {
		users = slices.DeleteFunc(users, func(user use) bool { return s.stillAllows(facility, user.dependent) })
	}
	if hazard.Does == provider.RestartsGuests {
		// HA moves a VM live, but stops a container to move it.
		users = slices.DeleteFunc(users, func(user use) bool { return user.kind == model.KindVM || prefers(s.after, facility, user.node) })
	}
	running := lists.Keep(users, func(user use) bool { return user.running })
	switch {
	case len(running) > 0 || !complete:
		s.Harm, s.Affects, s.mayReachMore = hazard.Does, affected(running), !complete && needsConfigs(facility)
	case hazard.Does == provider.CutsOff && (s.actions.Delete() || facility.Reach == provider.ByDatastore && !s.replaces()):
		s.warnOfLater(provider.BlocksStart, affected(users))
	}
}

// stillAllows reports whether a datastore is still on a guest's node, and still supports its kind of disk.
func (s *reviewedChange) stillAllows(facility *provider.Facility, guest *dependent) bool {
	allows := func(list, member string) bool {
		return !s.narrows(list) || slices.Contains(s.after.Texts(list), member)
	}
	content := guest.kind.DiskContent()
	return allows(facility.Nodes, guest.node) && allows(facility.Content, content)
}

// prefers reports whether a node is known to have the highest priority in an HA rule or group.
func prefers(attributes model.Attributes, facility *provider.Facility, node string) bool {
	own := facility.Priorities + "." + node
	for path := range attributes {
		if attrpath.Parent(path) == facility.Priorities && attributes.Int(path) > attributes.Int(own) {
			return false
		}
	}
	return attributes.Text(own) != ""
}

func (s *reviewedChange) warnOfLater(harm provider.SideEffect, guests []Affected) {
	switch {
	case harm == provider.PrunesBackups:
		s.report(model.Warning, "retention-lowered", "it keeps fewer backups, so the next backup run deletes older ones",
			"Mark the backups that must stay as protected.")
	case harm == provider.EndsBackups:
		s.report(model.Warning, "backups-end", "this job no longer backs up "+cmp.Or(namesOf(guests), "its guests"),
			"Make sure that another job does.")
	case len(guests) > 0:
		s.report(model.Warning, "still-in-use", namesOf(guests)+" cannot start without it", "Keep it, or remove it from those guests first.")
	}
}

func affected(users []use) (guests []Affected) {
	for _, user := range users {
		guests = append(guests, user.Affected)
	}
	return guests
}
