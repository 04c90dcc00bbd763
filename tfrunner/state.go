package tfrunner

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"pvefleet/model"
	"pvefleet/model/redact"
)

const stateFormat = 4

// stateFile is the format of "state pull", which unlike "show" needs no provider.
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
	// Sensitive holds paths. A step's value is a name, or an object that holds an index.
	Sensitive [][]struct{ Value any } `json:"sensitive_attributes"`
}

// parseState also teaches the redactor the passwords that the state holds.
func parseState(content []byte, redactor *redact.Redactor) (*model.State, error) {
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
		return nil, fmt.Errorf("the state has format %d, and pvefleet reads format %d", file.Version, stateFormat)
	}
	for _, block := range file.Resources {
		for _, instance := range block.Instances {
			if block.Mode != "managed" || instance.Deposed != "" {
				continue
			}
			resource := model.Resource{
				Address:    strings.TrimPrefix(block.Module+"."+block.Type+"."+block.Name, ".") + keySuffix(instance.Key),
				Type:       block.Type,
				Attributes: instance.attributes(redactor),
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

func keySuffix(key any) string {
	switch key := key.(type) {
	case string:
		return "[" + string(hclwrite.TokensForValue(cty.StringVal(key)).Bytes()) + "]"
	case json.Number:
		return "[" + key.String() + "]"
	}
	return ""
}

func (i stateInstance) attributes(redactor *redact.Redactor) model.Attributes {
	marked := map[string]bool{}
	for _, steps := range i.Sensitive {
		var path []string
		for _, step := range steps {
			if index, isIndex := step.Value.(map[string]any); isIndex {
				step.Value = index["value"]
			}
			path = append(path, fmt.Sprint(step.Value))
		}
		marked[strings.Join(path, ".")] = true
	}
	attributes := model.Attributes{}
	var walk func(path string, value any, sensitive bool)
	walk = func(path string, value any, sensitive bool) {
		// Older releases do not record what the provider's schema marks.
		isPassword := strings.HasSuffix(path, "password")
		sensitive = sensitive || marked[path] || isPassword
		switch value := value.(type) {
		case nil:
		case map[string]any:
			for name, element := range value {
				walk(path+"."+name, element, sensitive)
			}
		case []any:
			for index, element := range value {
				walk(path+"."+strconv.Itoa(index), element, sensitive)
			}
		default:
			attributes[path] = model.Value{Text: fmt.Sprint(value), Sensitive: sensitive}
			// The provider records asterisks for a password that it has read back.
			if text, isText := value.(string); isText && isPassword && strings.Trim(text, "*") != "" {
				redactor.Add(text)
			}
		}
	}
	for name, value := range i.Attributes {
		walk(name, value, false)
	}
	return attributes
}
