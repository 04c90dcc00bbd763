package editing

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/writing"
)

// TestTerraformAgreesOnEditedValues gives every guest another size, and asks the real CLI.
func TestTerraformAgreesOnEditedValues(t *testing.T) {
	eachFleet(t, func(t *testing.T, w workbench) {
		want := map[string]int{}
		for i, guest := range w.editor().Root.Guests() {
			editor, megabytes := w.editor(), 20480+512*i
			proposal, sharers := w.setMemory(editor, guest, megabytes)
			w.must(editor.Save(proposal))
			for _, name := range append(sharers, guest.Name) {
				want[name] = megabytes
			}
		}
		if diff := gocmp.Diff(want, memoryByTerraform(w)); diff != "" {
			t.Error(diff)
		}
	})
}

// memoryByTerraform runs the console on a copy that needs no provider, and so no network: each guest
// resource becomes a local with its own expressions for name and memory.
func memoryByTerraform(w workbench) map[string]int {
	files, lists := w.files(), map[string][]string{}
	for name, content := range files {
		if strings.HasSuffix(name, ".tf") {
			var found []string
			files[name], found = withoutProviders(w, name, content)
			lists[path.Dir(name)] = append(lists[path.Dir(name)], found...)
		}
	}
	for dir, found := range lists {
		all := strings.Join(found, ",\n")
		files[path.Join(dir, "seen.tf")] = fmt.Sprintf("locals {\n seen = flatten([%s])\n}\noutput \"seen\" { value = local.seen }\n", all)
	}
	probe := benchOf(w, files)
	run := func(input string, arguments ...string) string {
		cmd := exec.CommandContext(w.Context(), cmp.Or(os.Getenv("PVEFLEET_TERRAFORM"), "terraform"), arguments...)
		cmd.Dir, cmd.Stdin = probe.dir, strings.NewReader(input)
		cmd.Env = []string{"CHECKPOINT_DISABLE=1", "HOME=" + probe.dir, "PATH=" + os.Getenv("PATH")}
		output, err := cmd.CombinedOutput()
		if err != nil {
			w.Fatalf("%v: %v\n%s", arguments, err, output)
		}
		return string(output)
	}
	if len(lists) > 1 {
		run("", "get")
	}
	arguments := []string{"console"}
	for _, file := range w.varFiles {
		arguments = append(arguments, "-var-file="+file)
	}
	query := "base64encode(jsonencode({ for guest in local.seen : guest.name => tonumber(guest.memory) }))\n"
	words := strings.Fields(run(query, arguments...))
	decoded, err := base64.StdEncoding.DecodeString(strings.Trim(words[len(words)-1], `"`))
	if err != nil {
		w.Fatalf("the console printed %s", words)
	}
	var memory map[string]int
	w.must(json.Unmarshal(decoded, &memory))
	return memory
}

// withoutProviders also returns an expression for the guests of each resource and module call.
func withoutProviders(w workbench, name, content string) (rest string, guests []string) {
	document, err := edit.Parse(name, edit.HCL, []byte(content))
	w.must(err)
	var splices []edit.Splice
	for _, block := range document.Root.Items {
		text := func(paths ...string) string {
			for _, keys := range paths {
				var fields fieldtree.Path
				for key := range strings.SplitSeq(keys, ".") {
					fields = fields.Then(config.Field{Name: key})
				}
				if node, left := (writing.Place{Start: block.Value, Fields: fields}).Written(); len(left) == 0 {
					return node.Text()
				}
			}
			return ""
		}
		switch {
		case block.Key == "module" && text("for_each") != "":
			guests = append(guests, "[for m in module."+block.Labels[0]+" : m.seen]")
		case block.Key == "module":
			guests = append(guests, "module."+block.Labels[0]+".seen")
		case block.Key != "variable" && block.Key != "locals":
			splices = append(splices, edit.Splice{Span: block.Span})
		}
		if block.Key != "resource" || !model.IsGuestType(block.Labels[0]) {
			continue
		}
		name := text("name", "hostname", "initialization.hostname")
		guest := fmt.Sprintf("{ name = %s, memory = %s }", name, text("memory.dedicated", "memory"))
		if each := text("for_each"); each != "" {
			guest = fmt.Sprintf("[for each in [for k, v in %s : { key = k, value = v }] : %s]", each, guest)
		} else if count := text("count"); count != "" {
			guest = fmt.Sprintf("[for count in [for i in range(%s) : { index = i }] : %s]", count, guest)
		}
		guests = append(guests, guest)
	}
	source, err := edit.Apply(document.Source, splices)
	w.must(err)
	return string(source), guests
}
