package editing

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"pvefleet/model"
	"pvefleet/model/edit"
	"pvefleet/model/journal"
)

var (
	fromVariable = "variable \"vms\" {}\n" + vmWith("for_each = var.vms", "name = each.key", "vm_id = each.value.id")
	fromFiles    = vmWith(`for_each = { for file in fileset(".", "vms/*.yaml") : `+
		`trimsuffix(basename(file), ".yaml") => yamldecode(file(file)) }`,
		"name = each.key", "vm_id = each.value.id")
)

// rivals gives two ways into the same guests, each with a journal of its own, as two users or two roots have.
var rivals = map[string]func(*testing.T) [2]workbench{
	"two users": func(t *testing.T) [2]workbench {
		return withSecondUser(t, benchOf(t, map[string]string{"main.tf": fromVariable, "terraform.tfvars": "vms = {\n  web = { id = 100 }\n}\n"}))
	},
	"a file for each guest": func(t *testing.T) [2]workbench {
		return withSecondUser(t, benchOf(t, map[string]string{"main.tf": fromFiles, "vms/web.yaml": "id: 100\n"}))
	},
	"a linked variable file": func(t *testing.T) (roots [2]workbench) {
		shared := benchOf(t, map[string]string{"fleet.tfvars": "vms = {\n  web = { id = 100 }\n}\n"})
		for i := range roots {
			roots[i] = benchOf(t, map[string]string{"main.tf": fromVariable})
			shared.must(os.Symlink(filepath.Join(shared.dir, "fleet.tfvars"), filepath.Join(roots[i].dir, "terraform.tfvars")))
		}
		return roots
	},
}

func withSecondUser(t *testing.T, first workbench) [2]workbench {
	second := first
	second.folder = journal.Folder(t.TempDir())
	return [2]workbench{first, second}
}

func TestTheLaterOfTwoSavesIsMadeAgain(t *testing.T) {
	for name, open := range rivals {
		t.Run(name, func(t *testing.T) {
			w := open(t)
			first, second := w[0].editor(), w[1].editor()
			late := w[1].proposed(addEdit("b", "web")(second))
			w[0].must(first.Save(w[0].proposed(addEdit("a", "web")(first))))
			if err := second.Save(late); !errors.Is(err, edit.ErrChanged) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestSavesAtTheSameTimeLoseNoGuestAndShareNoVMID(t *testing.T) {
	savers := rounds(12)
	for name, open := range rivals {
		t.Run(name, func(t *testing.T) {
			w := open(t)
			var running sync.WaitGroup
			for i := range savers {
				running.Go(func() {
					if _, err := w[i%2].script().Run(t.Context(), ScriptOptions{}, addEdit(fmt.Sprint("new-", i), "web")); err != nil {
						t.Error(err)
					}
				})
			}
			running.Wait()
			vmids := map[int]bool{}
			for _, guest := range w[0].editor().Root.Guests() {
				vmids[guest.VMID] = true
			}
			if len(vmids) != savers+1 {
				t.Errorf("the guests have the VMIDs %v", vmids)
			}
		})
	}
}

func TestAPickedGuestIsFollowedThroughAChangedList(t *testing.T) {
	root := func(name, items string) string {
		return "locals { vms = [" + items + "] }\n" +
			vmWith("count = length(local.vms)", "name = "+name, "vm_id = try(local.vms[count.index].id, null)",
				"cpu { cores = local.vms[count.index].cores }")
	}
	const named, counted = "local.vms[count.index].name", `"vm-${count.index}"`
	for name, test := range map[string]struct{ name, before, after, want string }{
		"by its name": {named, `{ name = "b", cores = 2 }`, `{ name = "a", cores = 2 }, { name = "b", cores = 3 }`, `"b", cores = 9`},
		"by its VMID": {counted, `{ id = 102, cores = 2 }`, `{ id = 101, cores = 2 }, { id = 102, cores = 3 }`, `102, cores = 9`},
		"renamed": {
			named, `{ name = "b", id = 102, cores = 2 }`, `{ name = "a", cores = 2 }, { name = "c", id = 102, cores = 2 }`, `102, cores = 9`,
		},
		"by its values":     {counted, `{ cores = 2 }`, `{ cores = 1 }, { cores = 2 }`, `{ cores = 1 }, { cores = 9 }`},
		"changed in place":  {counted, `{ cores = 2 }, { cores = 4 }`, `{ cores = 3 }, { cores = 4 }`, `{ cores = 9 }, { cores = 4 }`},
		"deleted":           {named, `{ name = "a", cores = 1 }, { name = "b", cores = 2 }`, `{ name = "b", cores = 2 }`, ""},
		"one of two copies": {counted, `{ cores = 2 }`, `{ cores = 2 }, { cores = 2 }`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := benchOf(t, map[string]string{"main.tf": root(test.name, test.before)})
			seen := w.editor().Root
			w.write("main.tf", root(test.name, test.after))
			editor := w.editor()
			editor.Seen = seen
			proposal, err := changing(seen.Guests()[0].Address, "cores=9", false)(editor)
			if test.want != "" {
				w.wantInDiff(w.proposed(proposal, err), test.want)
			} else if !errors.Is(err, model.ErrRefused) || !strings.Contains(err.Error(), "no longer be found") {
				t.Errorf("got %v", err)
			}
		})
	}
}
