package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// FuzzLoad checks that no configuration, variable file or data file makes the evaluator, or what reads its result, panic.
func FuzzLoad(f *testing.F) {
	read := func(pattern string) (text string) {
		names, _ := filepath.Glob(pattern)
		for _, name := range names {
			content, _ := os.ReadFile(name)
			text += string(content) + "\n"
		}
		return text
	}
	for _, dir := range fleetDirs(f) {
		f.Add(read(dir+"/*.tf"), read(dir+"/terraform.tfvars"), read(dir+"/fleet.yaml"), "{}")
	}
	for expression := range strings.Lines(read("testdata/expressions.txt")) {
		f.Add("locals { v = "+strings.TrimSpace(expression)+" }\n"+vm("x", "for_each = { a = { v = local.v } }\nname = each.value.v"), "", "",
			"{}")
	}
	const counted = `{"count": "${length(var.v)}", "dynamic": {"disk": {"for_each": [1], "content": {}}}}`
	f.Add("", "", "", `{"variable": {"v": {"type": "list(any)", "default": [1]}}, "resource": {"`+vmType+`": {"x": `+counted+`}}}`)
	f.Add(vm("x", "for_each = yamldecode(templatefile(\"fleet.yaml\", {}))\nname = try(each.value.n, 1)"), "",
		"a: &a {n: 1}\nb:\n  <<: *a\n", "{}")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, configuration, variables, data, inJSON string) {
		// Only the fuzzer's own files are read, never the machine's.
		text := configuration + data + inJSON
		if strings.Contains(text, "fileset") || strings.Contains(text, `("/`) || strings.Contains(text, `("..`) {
			return
		}
		root, err := Load(Options{Dir: dir, Overlay: map[string][]byte{
			"main.tf": []byte(configuration), "terraform.tfvars": []byte(variables), "fleet.yaml": []byte(data), "more.tf.json": []byte(inJSON),
		}})
		if err != nil {
			return
		}
		root.Collections()
		for _, guest := range root.Guests()[:min(len(root.Guests()), 5)] {
			if _, err := root.Entry(guest.Address); err != nil {
				t.Errorf("%s has no entry: %v", guest.Address, err)
			}
			for _, origin := range root.Origins(guest.Address, "") {
				if origin.Text(); root.Source(origin.File) == nil && origin.Editable() {
					t.Errorf("%s is in no file that was read", origin.Name())
				}
			}
		}
	})
}
