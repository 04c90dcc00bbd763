//go:build sweep

package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hashicorp/go-version"
	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v3"

	"pvefleet/model/attrpath"
)

// caseFile is the cases of one resource type. testdata/sweep/README.md describes the format.
type caseFile struct {
	// Types are the names of the resource, of which the first that a release has is used.
	Types []string
	// Since and Before bound the releases that the file is for. Those before PVE8Before do not run on Proxmox VE 9.
	Since, Before string
	PVE8Before    string `yaml:"pve8_before"`
	NumericMemory bool   `yaml:"numeric_memory"`
	// Running powers the guests on by hand, for a resource that cannot.
	Running bool
	Base    edits
	Cases   map[string]sweepCase
	// Uncovered gives the reason for each attribute that no case changes.
	Uncovered map[string]string
}

type sweepCase struct {
	From, To edits
	// Since and Before bound the releases that accept the case.
	Since, Before string
	Destroy       bool
	// Live and Pending are settings made by hand after the creation, and HA is a state given by hand.
	Live, Pending map[string]string
	HA            string
	// NeedsCluster is set when the outcome depends on cluster data.
	NeedsCluster bool `yaml:"needs_cluster"`
}

// edits maps attribute paths to values of any type that HCL has. A nil value removes all at that path.
type edits map[string]any

func readCaseFile(t *testing.T, path string) caseFile {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	var file caseFile
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	decoder.KnownFields(true)
	must(t, decoder.Decode(&file))
	return file
}

// suits reports whether a release has all that the case sets.
func (c sweepCase) suits(release *version.Version, schema *tfjson.SchemaBlock) bool {
	lacks := func(path string) bool { return indexed(schema, path) == "" }
	return between(release, c.Since, c.Before) && !slices.ContainsFunc(c.paths(), lacks)
}

func between(release *version.Version, since, before string) bool {
	return (since == "" || !release.LessThan(version.Must(version.NewVersion(since)))) &&
		(before == "" || release.LessThan(version.Must(version.NewVersion(before))))
}

func (c sweepCase) paths() []string {
	return slices.AppendSeq(slices.Collect(maps.Keys(c.From)), maps.Keys(c.To))
}

// nestedBlock also finds a list of objects that is written as blocks.
func nestedBlock(schema *tfjson.SchemaBlock, name string) *tfjson.SchemaBlock {
	if nested := schema.NestedBlocks[name]; nested != nil {
		return nested.Block
	}
	attribute := schema.Attributes[name]
	if attribute == nil || attribute.AttributeType == cty.NilType || !attribute.AttributeType.IsListType() {
		return nil
	}
	element := attribute.AttributeType.ElementType()
	if !element.IsObjectType() {
		return nil
	}
	block := &tfjson.SchemaBlock{Attributes: map[string]*tfjson.SchemaAttribute{}}
	for field, fieldType := range element.AttributeTypes() {
		block.Attributes[field] = &tfjson.SchemaAttribute{AttributeType: fieldType, Optional: attribute.Optional}
	}
	return block
}

// nestedObject describes an attribute's fields. In a map, they follow a key.
func nestedObject(attribute *tfjson.SchemaAttribute) (fields *tfjson.SchemaBlock, keyed bool) {
	nested := attribute.AttributeNestedType
	if nested == nil {
		return nil, false
	}
	return &tfjson.SchemaBlock{Attributes: nested.Attributes}, nested.NestingMode == tfjson.SchemaNestingModeMap
}

// resolve gives a path with every block's index, and its pattern with no index or key. Both are empty if the schema lacks it.
func resolve(schema *tfjson.SchemaBlock, path string) (full, pattern string) {
	name, rest, _ := strings.Cut(path, ".")
	inner, head := nestedBlock(schema, name), name
	first, afterFirst, _ := strings.Cut(rest, ".")
	switch attribute := schema.Attributes[name]; {
	case inner != nil && attrpath.IsIndex(first):
		head, rest = name+"."+first, afterFirst
	case inner != nil:
		head = name + ".0"
	case attribute == nil || !attribute.Optional && !attribute.Required:
		return "", ""
	default:
		var keyed bool
		if inner, keyed = nestedObject(attribute); keyed && first != "" {
			head, rest = name+"."+first, afterFirst
		}
	}
	if rest == "" {
		return head, name
	}
	if inner == nil {
		return "", ""
	}
	if full, pattern = resolve(inner, rest); full == "" {
		return "", ""
	}
	return head + "." + full, name + "." + pattern
}

func indexed(schema *tfjson.SchemaBlock, path string) string {
	full, _ := resolve(schema, path)
	return full
}

// settable lists the pattern of every attribute that a file can set.
func settable(schema *tfjson.SchemaBlock) []string {
	var patterns []string
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(schema.Attributes)), maps.Keys(schema.NestedBlocks)) {
		inner := nestedBlock(schema, name)
		if indexed(schema, name) == "" {
			continue
		}
		if inner == nil {
			inner, _ = nestedObject(schema.Attributes[name])
		}
		if inner == nil {
			patterns = append(patterns, name)
			continue
		}
		for _, pattern := range settable(inner) {
			patterns = append(patterns, name+"."+pattern)
		}
	}
	slices.Sort(patterns)
	return patterns
}

// with returns the values after some edits, by full path. It drops what the schema lacks.
func (e edits) with(schema *tfjson.SchemaBlock, changes edits) edits {
	values := edits{}
	maps.Copy(values, e)
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		full := indexed(schema, path)
		if full == "" {
			continue
		}
		maps.DeleteFunc(values, func(other string, _ any) bool { return attrpath.Within(other, full) })
		if changes[path] != nil {
			values[full] = changes[path]
		}
	}
	return values
}

// split groups the values by the first step of their paths.
func (e edits) split() map[string]edits {
	groups := map[string]edits{}
	for path, value := range e {
		first, rest, _ := strings.Cut(path, ".")
		if groups[first] == nil {
			groups[first] = edits{}
		}
		groups[first][rest] = value
	}
	return groups
}

// expression writes a value, or an object of them. JSON is valid HCL.
func (e edits) expression() string {
	if value, whole := e[""]; whole && len(e) == 1 {
		text, _ := json.Marshal(value)
		return string(text)
	}
	var fields []string
	groups := e.split()
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		if name != "" {
			fields = append(fields, name+" = "+groups[name].expression())
		}
	}
	return "{ " + strings.Join(fields, ", ") + " }"
}

func (e edits) body(schema *tfjson.SchemaBlock) string {
	var text strings.Builder
	groups := e.split()
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		inner := nestedBlock(schema, name)
		if inner == nil && name != "" {
			fmt.Fprintf(&text, "%s = %s\n", name, groups[name].expression())
		} else if inner != nil {
			blocks := groups[name].split()
			for _, index := range slices.Sorted(maps.Keys(blocks)) {
				fmt.Fprintf(&text, "%s {\n%s}\n", name, blocks[index].body(inner))
			}
		}
	}
	return text.String()
}

// fillIn replaces the placeholders of a case. One that is a whole string becomes a number.
func fillIn(text string, vmid int) string {
	own, other := strconv.Itoa(vmid), strconv.Itoa(vmid+otherVMIDs)
	return strings.NewReplacer(`"{vmid}"`, own, `"{other_vmid}"`, other, "{vmid}", own).Replace(text)
}

// checkCoverage fails for each attribute that no case changes and no reason excuses.
func (f caseFile) checkCoverage(t *testing.T, schema *tfjson.SchemaBlock, cases map[string]sweepCase) {
	t.Helper()
	covered := map[string]bool{}
	for _, c := range cases {
		for path := range c.To {
			_, pattern := resolve(schema, path)
			covered[pattern] = true
		}
	}
	for _, pattern := range settable(schema) {
		reason := f.Uncovered[pattern]
		for parent := pattern; parent != ""; parent = attrpath.Parent(parent) {
			reason = cmp.Or(reason, f.Uncovered[parent])
		}
		if !covered[pattern] && reason == "" {
			t.Errorf("no case changes %s: add one, or give the reason under uncovered", pattern)
		}
	}
}
