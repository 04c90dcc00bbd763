// Package tfstate reads Terraform's state, and puts one entry back into it.
package tfstate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/redact"
	"pvefleet/model/tfaddr"
)

const (
	stateFormat = 4
	managed     = string(tfjson.ManagedResourceMode)
)

// stateFile is the format of "state pull", which needs no provider. tfjson.State is a different format, that of "show -json".
type stateFile struct {
	Version   int
	Resources []struct {
		Module, Mode, Type, Name string
		Instances                []stateInstance
	}
}

type stateInstance struct {
	Key             any `json:"index_key"`
	Status, Deposed string
	Attributes      map[string]any
	// Sensitive lists paths. A step's value is a name, or an object that contains an index.
	Sensitive [][]struct{ Value any } `json:"sensitive_attributes"`
}

// Parse reads a state and adds its passwords to the redactor.
func Parse(content []byte, redactor *redact.Redactor) (*model.State, error) {
	state := &model.State{}
	if len(bytes.TrimSpace(content)) == 0 {
		return state, nil
	}
	var file stateFile
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	if err := decoder.Decode(&file); err != nil {
		return nil, fmt.Errorf("reading the state: %w", err)
	}
	if file.Version != stateFormat {
		return nil, unsupportedFormat(file.Version)
	}
	var flattener model.Flattener
	for _, block := range file.Resources {
		for _, instance := range block.Instances {
			if block.Mode != managed || instance.Deposed != "" {
				continue
			}
			resource := model.Resource{
				Address:    blockAddress(block.Module, block.Type, block.Name) + keySuffix(instance.Key),
				Type:       block.Type,
				Attributes: instance.attributes(&flattener, redactor),
			}
			if spec, isGuest := model.SpecOf(resource); isGuest {
				state.Guests = append(state.Guests, model.RecordedGuest{Resource: resource, Spec: spec, Tainted: instance.Status == "tainted"})
			} else {
				state.Others = append(state.Others, resource)
			}
		}
	}
	return state, nil
}

func blockAddress(module, resourceType, name string) string {
	return strings.TrimPrefix(module+"."+resourceType+"."+name, ".")
}

func keySuffix(key any) string {
	switch key := key.(type) {
	case string:
		return tfaddr.Suffix(key)
	case json.Number:
		return "[" + key.String() + "]"
	}
	return ""
}

func (i stateInstance) attributes(flattener *model.Flattener, redactor *redact.Redactor) model.Attributes {
	var marked []string
	for _, steps := range i.Sensitive {
		var path []string
		for _, step := range steps {
			if index, isIndex := step.Value.(map[string]any); isIndex {
				step.Value = index["value"]
			}
			path = append(path, fmt.Sprint(step.Value))
		}
		marked = append(marked, strings.Join(path, "."))
	}
	attributes := flattener.Flatten(i.Attributes, nil, nil)
	for path, value := range attributes {
		// Older Terraform versions do not record which attributes the provider's schema marks as sensitive.
		isPassword := redact.IsSecretName(attrpath.Last(path))
		if isPassword || slices.ContainsFunc(marked, func(outer string) bool { return attrpath.Within(path, outer) }) {
			value.Sensitive = true
			attributes[path] = value
		}
		// The provider records asterisks for a password that it has read back.
		if isPassword && strings.Trim(value.Text, "*") != "" {
			redactor.Add(value.Text)
		}
	}
	return attributes
}

func unsupportedFormat(version int) error {
	return fmt.Errorf("the state has format %d, and pvefleet reads format %d", version, stateFormat)
}
