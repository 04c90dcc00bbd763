package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

// unknownAtPlan marks an attribute that is known only after apply.
const unknownAtPlan = "(known after apply)"

type recordedPlan struct {
	Changes []resourceChange `json:"resource_changes"`
}

type resourceChange struct {
	Address, Type string
	Index         any
	Reason        string `json:"action_reason"`
	Change        struct {
		Actions       []string
		Before, After block
		Unknown       block   `json:"after_unknown"`
		ReplacePaths  [][]any `json:"replace_paths"`
	}
}

// verdict is the action and the attributes that force it.
func (c resourceChange) verdict() string {
	var paths []string
	for _, path := range c.Change.ReplacePaths {
		paths = append(paths, fmt.Sprint(path))
	}
	slices.Sort(paths)
	return fmt.Sprint(slices.Sorted(slices.Values(c.Change.Actions)), paths)
}

type outcome struct {
	Impact      string
	HardStop    bool `json:"hard_stop"`
	Failed      bool
	Foreseeable bool
}

// replay is one recorded change, as two configurations of a resource.
type replay struct {
	title         string
	recorded      resourceChange
	outcome       outcome
	before, after block
}

func readJSON[T any](t *testing.T, path string) T {
	t.Helper()
	var value T
	content, err := os.ReadFile(path)
	must(t, cmp.Or(err, json.Unmarshal(content, &value)))
	return value
}

// recordedReplays returns each distinct recorded edit of a resource that stays within what the stand-in covers.
func recordedReplays(t *testing.T) []replay {
	corpus := os.Getenv("PVEFLEET_CORPUS")
	folder := filepath.Join(cmp.Or(corpus, "../../testdata"), "recordings")
	scenarios := readJSON[map[string]struct {
		Errored bool
		Guests  map[string]outcome
	}](t, filepath.Join(folder, "outcomes.json"))
	resources := newProvider().ResourcesMap
	var replays []replay
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(scenarios)) {
		// A plan does not say which attributes its root ignores.
		if scenarios[name].Errored || strings.Contains(name, "ignore") {
			continue
		}
		// The sweeps, with one resource for each attribute, would double the time that this takes.
		if corpus == "" && strings.HasPrefix(name, "sweep-") {
			continue
		}
		plan := readJSON[recordedPlan](t, filepath.Join(folder, name, "plan.json"))
		for _, c := range plan.Changes {
			resource, change := resources[c.Type], c.Change
			edited := change.Before != nil && change.After != nil && (c.Reason == "" || c.Reason == "replace_because_cannot_update")
			if resource == nil || !edited || !covers(resource.Schema, change.Before, change.After) {
				continue
			}
			newSnippet := slices.ContainsFunc(plan.Changes, func(other resourceChange) bool {
				return strings.HasSuffix(other.Type, "environment_file") && other.Index == c.Index && slices.Contains(other.Change.Actions, "create")
			})
			r := replay{
				title: name + " " + c.Address, recorded: c, outcome: scenarios[name].Guests[c.Address],
				before: configuration(resource.Schema, change.Before, nil, false),
				after:  configuration(resource.Schema, change.After, change.Unknown, newSnippet),
			}
			edit := difference(r.before, r.after)
			if key := fmt.Sprint(c.Type, edit, c.verdict(), r.outcome); len(edit) > 0 && !seen[key] {
				seen[key], replays = true, append(replays, r)
			}
		}
	}
	return replays
}

// difference returns the lines that only one of two configurations has.
func difference(before, after block) []string {
	surplus := map[string]int{}
	for line := range strings.Lines(body(before)) {
		surplus[line]++
	}
	for line := range strings.Lines(body(after)) {
		surplus[line]--
	}
	maps.DeleteFunc(surplus, func(_ string, count int) bool { return count == 0 })
	return slices.Sorted(maps.Keys(surplus))
}

func blocksOf(value any) []block {
	list, _ := value.([]any)
	var found []block
	for _, element := range list {
		content, _ := element.(block)
		found = append(found, content)
	}
	return found
}

func blockAt(list []block, index int) block {
	if index < len(list) {
		return list[index]
	}
	return nil
}

func isEmpty(value any) bool {
	return slices.Contains([]string{"<nil>", "", "0", "false", "[]", "map[]"}, fmt.Sprint(value))
}

// covers reports whether every attribute that differs is one that the stand-in has.
func covers(known fields, before, after block) bool {
	for name, value := range after {
		if reflect.DeepEqual(before[name], value) || (isEmpty(before[name]) && isEmpty(value)) {
			continue
		}
		if known[name] == nil {
			return false
		}
		nested, isBlock := known[name].Elem.(*schema.Resource)
		if isBlock && len(nested.Schema) == 0 {
			return false
		}
		for i, content := range blocksOf(value) {
			// A new block brings defaults with it, which are no edit.
			if was := blockAt(blocksOf(before[name]), i); isBlock && was != nil && !covers(nested.Schema, was, content) {
				return false
			}
		}
	}
	return true
}

// configuration turns planned values back into what a root would declare.
func configuration(known fields, planned, unknown block, newSnippet bool) block {
	config := block{}
	for name, field := range known {
		nested, isBlock := field.Elem.(*schema.Resource)
		chosenByCluster := slices.Contains([]string{"mac_address", "mac_addresses", "path_in_datastore", "file_format"}, name)
		switch value := planned[name]; {
		case chosenByCluster, !field.Optional && !field.Required:
		case !isBlock && unknown[name] == true && (!field.Computed || (name == "vendor_data_file_id" && newSnippet)):
			config[name] = unknownAtPlan
		case isBlock && len(nested.Schema) > 0:
			var list []block
			for i, content := range blocksOf(value) {
				list = append(list, configuration(nested.Schema, content, blockAt(blocksOf(unknown[name]), i), newSnippet))
			}
			config[name] = list
		case isBlock:
		case name == "volume":
			config[name], _, _ = strings.Cut(value.(string), ":")
		case value != nil && value != "":
			config[name] = value
		}
	}
	return config
}
