package config

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// console asks the real CLI for the JSON of one expression.
func console(t *testing.T, dir, expression string, environ []string, arguments ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("PVEFLEET_TERRAFORM"), "terraform"), append([]string{"console"}, arguments...)...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader("base64encode(jsonencode("+expression+"))\n")
	cmd.Env = append([]string{"CHECKPOINT_DISABLE=1", "HOME=" + dir, "PATH=" + os.Getenv("PATH")}, environ...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("terraform console: %v\n%s", err, output)
	}
	lines := strings.Fields(string(output))
	decoded, err := base64.StdEncoding.DecodeString(strings.Trim(lines[len(lines)-1], `"`))
	if err != nil {
		t.Fatalf("terraform console printed: %s", output)
	}
	return decoded
}

func TestExpressionsAgreeWithTerraform(t *testing.T) {
	t.Parallel()
	content, err := os.ReadFile(filepath.Join("testdata", "expressions.txt"))
	if err != nil {
		t.Fatal(err)
	}
	expressions := slices.DeleteFunc(strings.Split(string(content), "\n"), func(line string) bool { return line == "" || line[0] == '#' })
	var results strings.Builder
	for _, expression := range expressions {
		fmt.Fprintf(&results, "try(jsonencode(%s), \"fails\"),\n", expression)
	}
	dir, err := filepath.EvalSymlinks(tree{
		"main.tf": typedVariables + "locals {\nresults = [\n" + results.String() +
			"]\n}\nresource \"terraform_data\" \"all\" { input = local.results }\n",
		"data/note.txt":   "héllo\r\n",
		"data/deep/a.tpl": "%{ for i, n in names ~}\n${i}=${upper(n)}\n%{ endfor ~}",
		"data/one.tpl":    "${names}",
		"data/fleet.json": `{"a": [1, 2.50, null, {"b": "${c}"}], "é": true}`,
		"data/fleet.yaml": "base: &b {x: 1, y: [a, 'b']}\nvm:\n  <<: *b\n  x: 0x10\n" +
			"flags: [yes, No, on, ~, '1', 010, 0o17, 1_000, 1e3, 1.10, 2001-12-14, 10.0.0.1, !!str 5, -, 4G]\ntext: |\n  a\n  b\nn: >-\n  c\n" +
			"  d\n007: k\nempty:\n",
	}.write(t))
	if err != nil {
		t.Fatal(err)
	}
	var want []string
	if err := json.Unmarshal(console(t, dir, "local.results", nil), &want); err != nil {
		t.Fatal(err)
	}
	got := mustLoad(t, Options{Dir: dir, Environ: []string{"HOME=" + dir}}).Resources()[0].Attributes
	succeeded := map[string]bool{}
	for i, expression := range expressions {
		equal(t, expression, got.Text(fmt.Sprint("input.", i)), want[i])
		for _, call := range regexp.MustCompile(`(\w+)\(`).FindAllStringSubmatch(expression, -1) {
			succeeded[call[1]] = succeeded[call[1]] || want[i] != "fails"
		}
	}
	for _, name := range append(slices.Sorted(maps.Keys(builtins)), "try", "can") {
		if !succeeded[name] {
			t.Errorf("%s() is implemented, and no expression compares its result", name)
		}
	}
}

const typedVariables = `
variable "nested" {
  type = map(object({
    size = optional(number, 5)
    name = optional(string)
    net  = optional(object({ vlan = optional(number, 7), tags = optional(set(string), ["b", "a", "b"]) }), {})
    off  = optional(object({ x = optional(number, 1) }))
  }))
  default = { a = { size = "4", name = 12, extra = true }, b = { size = null, net = { vlan = 8 } } }
}
variable "loose" {
  type    = map(any)
  default = { a = { x = 1, y = ["p"] }, b = { x = "two", y = ["q", "r"] } }
}
variable "ragged" {
  type    = list(any)
  default = [{ x = 1 }, { y = "b" }]
}
variable "pair" {
  type    = tuple([string, bool])
  default = [1, "true"]
}
variable "empty" {
  type    = list(string)
  default = []
}
`

func TestPrecedenceAgreesWithTerraform(t *testing.T) {
	t.Parallel()
	// Each source sets one variable more than the next stronger one, so that every neighbouring pair is compared.
	sources := []string{"default", "env", "terraform.tfvars", "terraform.tfvars.json", "Z.auto.tfvars", "a.auto.tfvars.json",
		"b.auto.tfvars", "plan.tfvars", "general", "named.tfvars"}
	files, flags := tree{}, ""
	var environ, references []string
	for rank, source := range sources {
		files["main.tf"] += fmt.Sprintf("variable \"v%d\" { default = \"default\" }\n", rank)
		references = append(references, fmt.Sprint("var.v", rank))
		values := map[string]string{}
		for i := rank; i < len(sources); i++ {
			values[fmt.Sprint("v", i)] = source
			switch {
			case source == "env":
				environ = append(environ, fmt.Sprintf("TF_VAR_v%d=env", i))
			case source == "general":
				flags += fmt.Sprintf(" -var 'v%d=general'", i)
			case strings.HasSuffix(source, ".tfvars"):
				files[source] += fmt.Sprintf("v%d = %q\n", i, source)
			}
		}
		if strings.HasSuffix(source, ".json") {
			encoded, _ := json.Marshal(values)
			files[source] = string(encoded)
		}
	}
	all := "[" + strings.Join(references, ", ") + "]"
	files["main.tf"] += `resource "terraform_data" "all" { input = ` + all + " }\n"
	dir := files.write(t)
	environ = append(environ, "TF_CLI_ARGS="+flags, "TF_CLI_ARGS_plan=-var-file=plan.tfvars", "TF_CLI_ARGS_console=-var-file=plan.tfvars")
	var want []string
	if err := json.Unmarshal(console(t, dir, all, environ, "-var-file=named.tfvars"), &want); err != nil {
		t.Fatal(err)
	}
	root := mustLoad(t, Options{Dir: dir, Environ: environ, VarFiles: []string{"named.tfvars"}})
	same(t, "Terraform's order", want, sources...)
	same(t, "values", root.Resources()[0].Attributes.Texts("input"), want...)
	last := root.Variables()[len(sources)-1]
	var shadowed []string
	for _, place := range last.Shadowed {
		shadowed = append(shadowed, place.File)
	}
	equal(t, "winner", last.Node.File, "named.tfvars")
	same(t, "shadowed", shadowed, "TF_CLI_ARGS", "plan.tfvars", "b.auto.tfvars", "a.auto.tfvars.json", "Z.auto.tfvars",
		"terraform.tfvars.json", "terraform.tfvars", "TF_VAR_v9", "main.tf")
}
