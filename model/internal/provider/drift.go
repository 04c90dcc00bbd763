package provider

import (
	"cmp"
	"slices"
	"strings"

	"pvefleet/model/attrpath"
)

// Outcome is what the next plan does with a change made outside Terraform.
type Outcome int

// The outcomes.
const (
	// Undone is drift: the plan reverts the change.
	Undone Outcome = iota
	// Settled means the files already match the change.
	Settled
	// Unnoticed is an added disk that the provider does not refresh, so the plan does not show it.
	Unnoticed
	// Left means the plan keeps the change: the attribute is in ignore_changes, or is computed and not set.
	Left
)

// Outside is a setting or a device that differs between Proxmox and the state.
type Outside struct {
	Outcome Outcome
	// Path is where the attribute or device is in the files, or where it would be added.
	Path, Label string
	// Was is the state's value and Is the live one, both in the attribute's format.
	// For a device they are short descriptions, or "" where it is missing.
	Was, Is string
	Form    *Form
	// Slot is set for a whole device. Fields then contains its live values, keyed by path relative to Path.
	Slot   string
	Fields map[string]string
}

// Comparison contains the state of one guest and its files, to compare with what Proxmox has.
type Comparison struct {
	Type    *Type
	Version string
	// Declared is nil when the files are not known.
	Recorded, Declared Values
	Ignores            func(path string) bool
	// Importing is set when there is no state yet, and Recorded has only what the files set.
	Importing bool

	config map[string]string
	clone  bool
	found  []Outside
}

// Against returns the changes that a refresh would find in this live configuration.
func (c Comparison) Against(config map[string]string) []Outside {
	if c.Type.Refresh == nil {
		return nil
	}
	c.config, c.Version = config, c.Type.VersionFor(c.Version, c.Recorded)
	c.clone = anyText(c.Recorded, "", c.Type.Paths.CloneOf) || anyText(c.Recorded, "", c.Type.Paths.CloneName)
	refresh := c.Type.Refresh.at(c.Type.Provider, c.Version)
	for i := range refresh.Options {
		if group := &refresh.Options[i]; c.meets(&group.When) {
			c.compareGroup(group)
		}
	}
	slots := numberedSlots(config)
	for i := range refresh.Devices {
		if list := &refresh.Devices[i]; c.meets(&list.When) {
			c.compareDevices(list, slots)
		}
	}
	return c.found
}

// anyText reports whether one of some attributes below a prefix has a value.
func anyText(values Values, prefix string, paths Path) bool {
	for rest := string(paths); rest != ""; {
		var path string
		if path, rest, _ = strings.Cut(rest, " "); values.Text(prefix+path) != "" {
			return true
		}
	}
	return false
}

func (c *Comparison) meets(when *When) bool {
	return (when.Needs == "" || when.Imported && c.Importing || anyText(c.Recorded, "", when.Needs)) &&
		!anyText(c.Recorded, "", when.Unless) && (when.Option == "" || c.config[when.Option] != "") &&
		(!c.clone || when.CloneNeeds == "" || anyText(c.Recorded, "", when.CloneNeeds))
}

func (c *Comparison) compareGroup(group *OptionGroup) {
	for i := range group.Settings {
		setting := &group.Settings[i]
		was, is, differs := c.read(setting, setting.Path, "")
		if differs && (!c.clone || !group.CloneSkipsDefault || !setting.Form.same(was, c.defaultOf(setting.Path))) {
			c.note(setting, "", setting.Path, was, is)
		}
	}
}

// read returns a setting's value in the state, and its value after a refresh.
func (c *Comparison) read(setting *Reading, path, device string) (was, is string, differs bool) {
	raw, form := setting.raw(c.config, device), setting.Form
	if was = form.in(c.Recorded, path); raw == "" && (was == "" || setting.Unset == kept) {
		// An import has no earlier value to keep.
		return was, "", c.Importing && !form.same(was, "")
	}
	if is = setting.spelled(raw); was != "" {
		return was, is, !form.same(was, is)
	}
	was = c.defaultOf(path)
	if c.Type.Refresh.OnlyRecorded || form.same(was, is) {
		return "", "", false
	}
	// If the state has the block but not this always-set attribute, this release does not support the attribute.
	block := attrpath.Parent(path)
	return was, is, c.Importing || !form.Filled || block != "" && !c.Recorded.Has(block)
}

func (c *Comparison) pattern(path string) string {
	return c.Type.At(c.Version).Pattern(c.Recorded, path)
}

func (c *Comparison) defaultOf(path string) string {
	return c.Type.At(c.Version).Defaults[c.pattern(path)]
}

func (c *Comparison) note(setting *Reading, slot, path, was, is string) {
	if outcome := c.Judge(path, is, setting.Form); outcome != Left {
		c.found = append(c.found, Outside{Outcome: outcome, Path: path, Label: setting.label(slot), Was: was, Is: is, Form: setting.Form})
	}
}

// Leaves reports whether the plan keeps any live value at path, because the attribute is ignored, or computed and not set.
func (c *Comparison) Leaves(path string) bool {
	if c.Declared == nil {
		return false
	}
	rules, pattern := c.Type.At(c.Version), c.pattern(path)
	block, _, _ := strings.Cut(path, ".")
	unset := func(path string) bool {
		return c.Declared.Text(path) == "" && !c.Declared.Has(path+".0") && !c.Declared.Unknown(path)
	}
	computed := slices.ContainsFunc(rules.Computed, func(outer string) bool { return attrpath.Within(pattern, outer) })
	return c.Ignores(path) || computed && unset(path) ||
		slices.Contains(rules.ComputedBlocks, block) && unset(block)
}

// Judge returns what the plan does after a refresh reads this value at path.
func (c *Comparison) Judge(path, is string, form *Form) Outcome {
	switch {
	case c.Leaves(path):
		return Left
	case c.Declared == nil || c.Declared.Unknown(path):
		return Undone
	case form.same(cmp.Or(form.in(c.Declared, path), c.defaultOf(path)), is):
		return Settled
	}
	return Undone
}
