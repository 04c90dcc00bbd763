package review

// This file builds the text of Change.Causes and Change.Loses, which scripts read and the history stores. No code parses it, so
// rewording changes no behaviour.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"pvefleet/model"
	"pvefleet/model/impact"
)

// From separates a cause from its source.
const From = " ← "

// fillTexts sets Causes and Loses, and drops causes with duplicate text.
func (c *Change) fillTexts() {
	c.Causes, c.ShortCauses, c.Loses = nil, nil, lossTexts(c.Lost)
	c.Why = slices.DeleteFunc(slices.Clone(c.Why), func(cause Cause) bool {
		text := cause.String()
		if slices.Contains(c.Causes, text) {
			return true
		}
		c.Causes, c.ShortCauses = append(c.Causes, text), append(c.ShortCauses, cause.shortText())
		return false
	})
	if slices.Equal(c.Causes, c.ShortCauses) {
		c.ShortCauses = nil
	}
}

func (c Cause) String() string {
	if source := c.Source(); source != "" {
		return c.Effect() + From + source
	}
	return c.Effect()
}

// Source describes where a cause comes from, or is "".
func (c Cause) Source() string {
	if c.Upstream != nil {
		return c.Upstream.String()
	}
	places := make([]string, len(c.Origins))
	for i, origin := range c.Origins {
		if places[i] = cmp.Or(origin.Name, origin.Place); origin.Name != "" && origin.Place != "" {
			places[i] += ", " + origin.Place
		}
	}
	return strings.Join(places, " or ")
}

var plainCauses = map[CauseKind]string{
	CauseDeposed:        "it is left over from a create_before_destroy that failed halfway",
	CauseRemovedBlock:   "a removed block drops it from the state",
	CauseDeletedOutside: "it was deleted outside Terraform",
	CauseNotFound:       "the refresh did not find it, though it exists",
	CauseIndexShift:     "its index shifted, as an earlier entry of its list was removed or added",
	CauseNotDeclared:    "it is no longer in the files",
	CauseDestroyFlag:    "the plan was made with -destroy",
	CauseDownloadSize:   "the file at its URL, or the stored copy, changed size",
	CauseRemovedEntry:   "it is removed from the files",
	CauseNeverCreated:   "it was never created, so nothing is lost",
}

const triggerChanges = "something in its replace_triggered_by changes"

var reasonTexts = map[tfjson.ActionReason]string{
	tfjson.ActionReasonReplaceBecauseTainted:         "it is tainted: a create or a provisioner failed on it, or it was tainted by hand",
	tfjson.ActionReasonReplaceByRequest:              "you asked to recreate it (-replace)",
	tfjson.ActionReasonReplaceByTriggers:             triggerChanges,
	tfjson.ActionReasonDeleteBecauseNoResourceConfig: "its resource block is no longer in the files",
	tfjson.ActionReasonDeleteBecauseNoModule:         "its module, or its key in that module's for_each, is no longer in the files",
	tfjson.ActionReasonDeleteBecauseWrongRepetition:  "count or for_each was added, removed or swapped, with no moved block",
	tfjson.ActionReasonDeleteBecauseCountIndex:       "count is lower now, so the last indexes are deleted, whichever entry was removed",
	tfjson.ActionReasonDeleteBecauseEachKey:          "its key is no longer in the files",
	tfjson.ActionReasonDeleteBecauseNoMoveTarget:     "it is moved to an address that the files do not declare",
}

var participles = map[impact.Impact]string{impact.Create: "created", impact.Recreate: "replaced", impact.Destroy: "deleted"}

// Effect describes a cause without its source.
func (c Cause) Effect() string {
	label := c.Difference.Label
	switch c.Kind {
	case CauseSetting:
		return c.Difference.String()
	case CauseFileSetting:
		return "its " + label + " changes"
	case CauseDrift:
		return "it was changed outside Terraform (" + c.Difference.String() + "), and the files still have the old value"
	case CauseImport:
		return "an import cannot read back its " + label + ", which the files set"
	case CauseUpstream:
		return "its " + label + " (" + c.Resource + ") is " + cmp.Or(participles[c.Action], "changed")
	case CauseTrigger:
		if c.Guessed {
			return triggerChanges + ", most likely " + c.Resource
		}
		return triggerChanges + ": " + c.Resource
	case CauseReason:
		return cmp.Or(reasonTexts[tfjson.ActionReason(c.Reason)], "Terraform gives the reason "+c.Reason)
	case CauseKeyChange:
		return fmt.Sprintf("its key changed from %s to %s, with no moved block", c.Old, c.New)
	case CauseAddressChange:
		return fmt.Sprintf("its address changed from %s to %s, with no moved block", c.Old, c.New)
	case CauseForcingPaths:
		return strings.Join(c.Names, ", ") + " cannot be changed in place"
	case CauseNewAction:
		return fmt.Sprintf("Terraform plans %q, which this pvefleet does not support", strings.Join(c.Names, ", "))
	case CauseEditedTrigger:
		return c.Resource + " changes, which is in its replace_triggered_by"
	case CauseEditedFile:
		return "its " + label + " is a file that is created or replaced"
	}
	return plainCauses[c.Kind]
}

func (l Loss) String() string { return lossText(l, 1, []string{l.Name}) }

// lossTexts gives each disk a text of its own. Snapshots, jobs and other guests' disks, which can be many, share one.
func lossTexts(losses []Loss) (texts []string) {
	for len(losses) > 0 {
		first, names, count := losses[0], []string{}, 0
		for ; count < len(losses) && losses[count].Kind == first.Kind && (count == 0 || first.Kind != LostDisk); count++ {
			names = append(names, losses[count].Name)
		}
		texts, losses = append(texts, lossText(first, count, slices.Compact(names))), losses[count:]
	}
	return texts
}

func lossText(first Loss, count int, names []string) string {
	some := func(noun string) string {
		if count == 1 {
			return noun + " " + names[0]
		}
		return model.Count(count, noun) + " (" + listNames(names) + ")"
	}
	switch first.Kind {
	case LostUnknownDisks:
		return "any disks that it has (none is declared)"
	case LostTemplateDisks:
		return strings.TrimSpace("the disks from its template " + first.Name)
	case LostSnapshot:
		return some("snapshot")
	case LostBackupJob:
		return "its place in " + some("backup job")
	case LostReplication:
		return some("replication job")
	case LostHA:
		return "its place in HA"
	case LostStore:
		return strings.TrimSpace(first.Noun + " " + first.Name)
	case LostGuestDisk:
		if count == 1 {
			return describeDisk(first.Disk) + " of " + names[0]
		}
		return model.Count(count, "disk") + " of " + listNames(names)
	}
	return describeDisk(first.Disk)
}

// describeDisk gives "scsi0 (50G on local-lvm)" or "mp0 /data (4G on ceph)".
func describeDisk(disk model.Disk) string {
	var details []string
	if disk.SizeGB > 0 {
		details = append(details, model.Gigabytes(disk.SizeGB).String())
	}
	if disk.Datastore != "" {
		details = append(details, "on "+disk.Datastore)
	}
	name := strings.TrimSpace(cmp.Or(disk.Slot, "a disk") + " " + disk.MountPath)
	if details == nil {
		return name
	}
	return fmt.Sprintf("%s (%s)", name, strings.Join(details, " "))
}
