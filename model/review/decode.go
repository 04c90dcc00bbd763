package review

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/lists"
	"pvefleet/model/tfaddr"
)

// decoder reads a plan one resource at a time, so that the whole of it is never in memory as a tree.
type decoder struct {
	json *json.Decoder
	model.Flattener
	// secrets contains the secrets found so far, and namedSecret whether each path is named like one.
	secrets, namedSecret map[string]bool
	plan                 Plan
	seen                 map[string]bool
	formatVersion        string
	variables            map[string]tfjson.PlanVariable
}

// skipped decodes any JSON value and discards it.
type skipped struct{}

func (skipped) UnmarshalJSON([]byte) error { return nil }

func newDecoder(document io.Reader) *decoder {
	d := &decoder{json: json.NewDecoder(document), seen: map[string]bool{}}
	d.secrets, d.namedSecret, d.Text = map[string]bool{}, map[string]bool{}, d.noteSecrets
	d.json.UseNumber()
	return d
}

func (d *decoder) decodePlan() error {
	if _, err := d.json.Token(); err != nil {
		return err
	}
	for d.json.More() {
		token, err := d.json.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		d.seen[key] = true
		if err := d.decodeMember(key); err != nil {
			return err
		}
	}
	_, err := d.json.Token()
	return err
}

func (d *decoder) decodeMember(key string) error {
	switch key {
	case "format_version":
		return d.json.Decode(&d.formatVersion)
	case "errored":
		return d.json.Decode(&d.plan.Errored)
	case "complete":
		var complete bool
		err := d.json.Decode(&complete)
		d.plan.Incomplete = !complete
		return err
	case "variables":
		return d.json.Decode(&d.variables)
	case "configuration":
		return d.json.Decode(&d.plan.configuration)
	case "checks":
		return d.json.Decode(&d.plan.checks)
	case "output_changes":
		return d.decodeOutputs()
	case "resource_changes":
		return d.decodeResources(&d.plan.resources, func(*resourceChange) bool { return true })
	case "resource_drift":
		return d.decodeResources(&d.plan.drift, func(change *resourceChange) bool { return !maps.Equal(change.before, change.after) })
	}
	return d.skip(key, 0)
}

// resourceHolders are the members that hold, at some depth, a copy of every resource.
var resourceHolders = []string{"planned_values", "prior_state", "values", "root_module", "child_modules", "resources"}

// skip discards a member. It walks into those that contain resources, because the decoder buffers each whole value.
func (d *decoder) skip(key string, depth int) error {
	const deepest = 32
	if depth > deepest || !slices.Contains(resourceHolders, key) {
		return d.json.Decode(&skipped{})
	}
	opening, err := d.json.Token()
	if _, isCollection := opening.(json.Delim); err != nil || !isCollection {
		return err
	}
	for err == nil && d.json.More() {
		var inner json.Token
		if opening == json.Delim('{') {
			inner, err = d.json.Token()
		} else if key == "child_modules" {
			inner = "root_module"
		}
		if name, _ := inner.(string); err == nil {
			err = d.skip(name, depth+1)
		}
	}
	if err == nil {
		_, err = d.json.Token()
	}
	return err
}

func (d *decoder) decodeResources(into *[]*resourceChange, keep func(*resourceChange) bool) error {
	switch token, err := d.json.Token(); {
	case err != nil || token == nil:
		return err
	case token != json.Delim('['):
		return errors.New("its resources are not a list")
	}
	for d.json.More() {
		var resource tfjson.ResourceChange
		if err := d.json.Decode(&resource); err != nil {
			return err
		}
		if resource.Address == "" {
			return errors.New("one of its resources has no address")
		}
		if change := d.resourceChange(resource); resource.Mode != tfjson.DataResourceMode && keep(change) {
			change.readSpecs()
			*into = append(*into, change)
		}
	}
	_, err := d.json.Token()
	return err
}

func (d *decoder) resourceChange(resource tfjson.ResourceChange) *resourceChange {
	raw := cmp.Or(resource.Change, &tfjson.Change{})
	change := &resourceChange{
		address: resource.Address, previousAddress: resource.PreviousAddress, resourceType: resource.Type,
		key: tfaddr.Key(resource.Address), actions: raw.Actions, reason: resource.ActionReason,
		deposed: resource.DeposedKey != "", deposedKey: resource.DeposedKey, imported: raw.Importing != nil,
		before: d.Flatten(raw.Before, nil, raw.BeforeSensitive),
	}
	if change.actions.NoOp() {
		change.after = change.before
	} else {
		change.after = d.Flatten(raw.After, raw.AfterUnknown, raw.AfterSensitive)
	}
	for _, replacePath := range raw.ReplacePaths {
		steps, _ := replacePath.([]any)
		path := lists.Map(steps, func(step any) string { return fmt.Sprint(step) })
		change.replacePaths = append(change.replacePaths, strings.Join(path, "."))
	}
	slices.Sort(change.replacePaths)
	return change
}

func (d *decoder) decodeOutputs() error {
	var outputs map[string]tfjson.Change
	err := d.json.Decode(&outputs)
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		output := outputs[name]
		d.Flatten(output.Before, nil, output.BeforeSensitive)
		d.Flatten(output.After, nil, output.AfterSensitive)
		if action := plainAction(output.Actions); action != impact.None {
			d.plan.outputs = append(d.plan.outputs, Output{Name: name, Impact: action})
		}
	}
	return err
}

func (d *decoder) finish() *Plan {
	plan := d.plan
	d.findInputSecrets()
	for _, change := range plan.resources {
		change.old().ForgetFacts(change.key, d.secrets)
		change.next().ForgetFacts(change.key, d.secrets)
	}
	plan.severalClusters = plan.configuration.severalClusters(d.variables)
	plan.secrets = slices.Sorted(maps.Keys(d.secrets))
	return &plan
}

// plainAction returns the impact that Terraform's actions state. Actions that it does not recognise are Unknown.
func plainAction(actions tfjson.Actions) impact.Impact {
	switch {
	case actions.NoOp():
		return impact.None
	case actions.Create():
		return impact.Create
	case actions.Update():
		return impact.Update
	case actions.Delete():
		return impact.Destroy
	case actions.Forget():
		return impact.Forget
	case actions.Replace():
		return impact.Recreate
	}
	return impact.Unknown
}
