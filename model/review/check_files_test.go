package review

import (
	"strings"
	"testing"

	"pvefleet/model"
)

func TestNewTextInASnippetRerunsCloudInitOnlyWhereItIsHashed(t *testing.T) {
	const id = `"local:snippets/a.yaml"`
	snippet := func(text string) string {
		return `"node_name":"pve1","datastore_id":"local","content_type":"snippets","source_raw":[{"file_name":"a.yaml","data":"` + text + `"}]`
	}
	replaced := planned("proxmox_virtual_environment_file", "a", "delete create", `"id":`+id+","+snippet("old"), snippet("new"))
	replaced = strings.Replace(replaced, `"before":`, `"replace_paths":[["source_raw",0,"data"]],"before":`, 1)
	for name, c := range map[string]struct {
		initialization string
		reruns         bool
	}{
		"user":           {`"user_data_file_id":` + id, true},
		"network":        {`"network_data_file_id":` + id, true},
		"vendor":         {`"vendor_data_file_id":` + id, false},
		"another file":   {`"user_data_file_id":"local:snippets/b.yaml"`, false},
		"with meta-data": {`"user_data_file_id":` + id + `,"meta_data_file_id":"local:snippets/meta.yaml"`, false},
	} {
		plan := planOf(t, replaced, kept(model.TypeVM, "db", dbValues+`,"initialization":[{`+c.initialization+`}]`))
		findings := Of(plan, Context{}).Changes[0].Findings
		warning, note := findingWith(findings, "cloud-init-reruns"), findingWith(findings, "first-boot-only")
		warned := warning.Severity == model.Warning && strings.Contains(warning.Message, "start of db")
		if warned != c.reruns || (note.Code == "") != c.reruns {
			t.Errorf("%s: got %v", name, findings)
		}
	}
}
