package sim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// apiSchema is Proxmox's description of its API, by "METHOD /path".
type apiSchema map[string]apiMethod

type apiMethod struct {
	Parameters, Returns shape
	Permissions         struct{ Check []json.RawMessage }
}

// shape describes a value. Proxmox writes its flags as 0 and 1, and some limits as strings.
type shape struct {
	Type                 string
	Optional             int
	Enum                 []string
	Minimum, Maximum     json.Number
	Properties           map[string]shape
	Items                *shape
	AdditionalProperties *int
}

// liveReply is one exchange with a real cluster.
type liveReply struct{ Method, Path, Query, Status, Body string }

// realCluster is the real Proxmox data in PVEFLEET_CORPUS. Without that variable it is empty.
type realCluster struct {
	// schemas is by release, such as "8.4".
	schemas map[string]apiSchema
	replies []liveReply
}

func loadRealCluster(t *testing.T) realCluster {
	t.Helper()
	known, folder := realCluster{schemas: map[string]apiSchema{}}, os.Getenv("PVEFLEET_CORPUS")
	if folder == "" {
		t.Log("PVEFLEET_CORPUS is not set, so nothing is compared with Proxmox's schema")
		return known
	}
	if filepath.Base(folder) != "real-cluster" {
		folder = filepath.Join(folder, "real-cluster")
	}
	files, _ := filepath.Glob(filepath.Join(folder, "api-schema-*.json"))
	replies, err := os.ReadFile(filepath.Join(folder, "replies.jsonl"))
	if err != nil || len(files) == 0 {
		t.Fatalf("%s needs api-schema-RELEASE.json and replies.jsonl: %v", folder, err)
	}
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		known.schemas[strings.TrimSuffix(strings.TrimPrefix(filepath.Base(file), "api-schema-"), ".json")] = parse[apiSchema](t, string(content))
	}
	for line := range strings.Lines(string(replies)) {
		known.replies = append(known.replies, parse[liveReply](t, line))
	}
	return known
}

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%v in %.200s", err, text)
	}
	return value
}

// routeOf finds the route of "METHOD /path", and the values in its path. A literal step beats a placeholder.
func routeOf[T any](routes map[string]T, line string) (found string, values map[string]string) {
	// A volume id is one step, slashes and all.
	if storage, volume, found := strings.Cut(line, "/content/"); found {
		line = storage + "/content/" + strings.ReplaceAll(volume, "/", "%2F")
	}
	steps := strings.Split(line, "/")
next:
	for route := range routes {
		if strings.Count(route, "/")+1 != len(steps) {
			continue
		}
		given := map[string]string{}
		for i, step := range strings.Split(route, "/") {
			if strings.HasPrefix(step, "{") {
				given[strings.Trim(step, "{.}")] = steps[i]
			} else if step != steps[i] {
				continue next
			}
		}
		if found == "" || len(given) < len(values) {
			found, values = route, given
		}
	}
	return found, values
}

// field finds a property. The schema lists numbered ones once, as "scsi[n]".
func (s shape) field(name string) (shape, bool) {
	if property, found := s.Properties[name]; found {
		return property, true
	}
	property, found := s.Properties[family(name)+"[n]"]
	return property, found
}

func (s shape) required() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Properties)), func(name string) bool { return s.Properties[name].Optional == 1 })
}

func (s shape) accepts(text string) bool {
	value, err := strconv.ParseFloat(text, 64)
	switch s.Type {
	case "boolean":
		return text == "0" || text == "1"
	case "integer", "number":
		low, _ := cmp.Or(s.Minimum, "-1e30").Float64()
		high, _ := cmp.Or(s.Maximum, "1e30").Float64()
		return err == nil && value >= low && value <= high && (s.Type == "number" || !strings.Contains(text, "."))
	}
	return s.Enum == nil || slices.Contains(s.Enum, text)
}

// checkRequest lists what Proxmox would refuse in a call.
func (s apiSchema) checkRequest(line string, parameters map[string]string) (problems []string) {
	route, values := routeOf(s, line)
	if route == "" {
		return []string{"no such call"}
	}
	maps.Copy(values, parameters)
	wanted := s[route].Parameters
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if property, known := wanted.field(name); !known || !property.accepts(values[name]) {
			problems = append(problems, fmt.Sprintf("%s=%s is not accepted", name, values[name]))
		}
	}
	for _, name := range wanted.required() {
		if values[name] == "" {
			problems = append(problems, name+" is missing")
		}
	}
	return problems
}

// differences lists how a reply departs from the schema. A field is named by its path, with no indexes.
func (s shape) differences(at string, value any) (found []string) {
	switch value := value.(type) {
	case []any:
		if s.Type != "array" {
			break
		}
		for _, item := range value {
			if s.Items != nil {
				found = append(found, s.Items.differences(at, item)...)
			}
		}
		return found
	case object:
		if cmp.Or(s.Type, "object") == "object" {
			return s.fieldDifferences(at, value)
		}
	case json.Number:
		if s.Type != "string" && s.Type != "object" && s.Type != "array" && s.accepts(value.String()) {
			return nil
		}
	case string:
		if cmp.Or(s.Type, "string") == "string" && s.accepts(value) {
			return nil
		}
	case nil:
		if s.Type == "null" || s.Optional == 1 {
			return nil
		}
	}
	return []string{at + " is not a valid " + s.Type}
}

func (s shape) fieldDifferences(at string, fields object) (found []string) {
	for name, value := range fields {
		if property, known := s.field(name); known {
			found = append(found, property.differences(at+"."+name, value)...)
		} else if len(s.Properties) > 0 && (s.AdditionalProperties == nil || *s.AdditionalProperties == 0) {
			found = append(found, at+"."+name+" is not in the schema")
		}
	}
	for _, name := range s.required() {
		if _, given := fields[name]; !given {
			found = append(found, at+"."+name+" is missing")
		}
	}
	return found
}

func TestTheSchemaCheckFindsFaults(t *testing.T) {
	schema := parse[apiSchema](t, `{"GET /a/{id}": {
		"parameters": {"properties": {"id": {"type": "integer", "minimum": "100"}, "kind": {"type": "string", "enum": ["x"]}}},
		"returns": {"type": "array", "items": {"properties": {"on": {"type": "boolean"}, "net[n]": {"type": "string", "optional": 1}}}}}}`)
	reply := func(text string) []string {
		return slices.Sorted(slices.Values(schema["GET /a/{id}"].Returns.differences("data", parse[any](t, text))))
	}
	for _, test := range []struct {
		got  []string
		want string
	}{
		{schema.checkRequest("GET /a/100", settings("kind=x")), ""},
		{schema.checkRequest("GET /b/100", nil), "no such call"},
		{schema.checkRequest("GET /a/99", settings("more=1")), "id=99 is not accepted; more=1 is not accepted; kind is missing"},
		{reply(`[{"on": 1, "net3": "a"}]`), ""},
		{reply(`[{"on": true}, {"off": 1}]`), "data.off is not in the schema; data.on is missing; data.on is not a valid boolean"},
		{reply(`{}`), "data is not a valid array"},
	} {
		if got := strings.Join(test.got, "; "); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}
