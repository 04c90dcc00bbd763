package provider

import (
	"cmp"
	"slices"
	"strconv"

	"pvefleet/model/attrpath"
)

// Listed is what the cluster's list tells of a guest, or the same values from the state or the files.
type Listed struct {
	Node, Name string
	// Tags are in one spelling and order.
	Tags     string
	Running  bool
	MemoryMB int
}

// Listing is a guest's row in the cluster's list.
type Listing struct {
	Listed
	Pool, HAState string
	// Stopped and Running are both false for a paused guest, and on a node that is down.
	Stopped, NodeDown bool
}

const powerLabel = "power"

// listedComparison compares the state with a listing. wanted has the values in the files.
type listedComparison struct {
	Comparison
	was, wanted Listed
	is          Listing
}

// AgainstListing returns the changes that the cluster's list shows. It compares the memory only if both sides give one.
func (c Comparison) AgainstListing(recorded, declared Listed, live Listing) []Outside {
	if c.Type.Refresh == nil {
		return nil
	}
	l := listedComparison{Comparison: c, was: recorded, wanted: declared, is: live}
	l.compareNames()
	l.compareMembership()
	l.comparePower()
	if was, is := recorded.MemoryMB, live.MemoryMB; was != is && was != 0 && is != 0 {
		path := c.Type.Paths.Memory.In(c.Recorded)
		l.add(Outside{Label: "memory", Path: path, Was: strconv.Itoa(was), Is: strconv.Itoa(is), Form: asMiB}, declared.MemoryMB == is)
	}
	return l.found
}

// add records a difference. settled is set if the files already have the cluster's value.
func (l *listedComparison) add(change Outside, settled bool) {
	if change.Form = cmp.Or(change.Form, asText); l.Leaves(change.Path) {
		return
	}
	if settled && l.Declared != nil && !l.Declared.Unknown(change.Path) {
		change.Outcome = Settled
	}
	l.found = append(l.found, change)
}

// spelling picks the name of an attribute that the files use, or else the state.
func (l *listedComparison) spelling(names Path) string {
	if l.Declared != nil {
		return names.In(l.Declared)
	}
	return names.In(l.Recorded)
}

func (l *listedComparison) compareNames() {
	was, is, paths := l.was, l.is, &l.Type.Paths
	if was.Node != is.Node && was.Node != "" && is.Node != "" {
		path := l.spelling(paths.Node)
		allowed := l.Declared != nil && slices.Contains(l.Declared.Texts(attrpath.Parent(path)), is.Node)
		l.add(Outside{Label: "node", Path: path, Was: was.Node, Is: is.Node}, l.wanted.Node == is.Node || allowed)
	}
	if was.Name != is.Name && was.Name != "" && is.Name != "" {
		l.add(Outside{Label: "name", Path: l.spelling(paths.Name), Was: was.Name, Is: is.Name}, l.wanted.Name == is.Name)
	}
	if was.Tags != is.Tags && (was.Tags != "" || !l.Type.Refresh.SkipsFirstTags) {
		l.add(Outside{Label: "tags", Path: l.spelling(paths.Tags), Was: was.Tags, Is: is.Tags}, l.wanted.Tags == is.Tags)
	}
}

func (l *listedComparison) compareMembership() {
	compare := func(label string, attribute Path, is string) {
		if was := attribute.Text(l.Recorded); was != is && attribute != "" && !l.is.NodeDown {
			l.add(Outside{Label: label, Path: string(attribute), Was: was, Is: is}, l.Declared != nil && attribute.Text(l.Declared) == is)
		}
	}
	refresh := l.Type.Refresh
	if refresh.Pool && (l.is.Pool != "" || !refresh.KeepsPool) {
		compare("pool", l.Type.Paths.Pool, l.is.Pool)
	}
	compare("HA state", refresh.HAState, l.is.HAState)
}

func (l *listedComparison) comparePower() {
	running := l.is.Running
	if l.was.Running == running || l.Type.Refresh.SkipsPower || !running && !l.is.Stopped {
		return
	}
	// A release that has no power setting records the guest without one, and leaves it on or off.
	path := l.Type.Paths.Started.In(l.Recorded)
	if path == "" || l.Recorded.Has("id") && !l.Recorded.Has(path) {
		return
	}
	change := Outside{Label: powerLabel, Path: path, Was: strconv.FormatBool(!running), Is: strconv.FormatBool(running)}
	if was := l.Recorded.Text(path); was != "" && was != change.Was {
		change.Was, change.Is = powerWord(!running), powerWord(running)
	}
	l.add(change, l.wanted.Running == running || l.Declared != nil && l.Declared.Text(path) == "started")
}
