package editing

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/review"
)

// handMade returns a cluster with guests from 700 up that differ in size and address. Every fifth is a container, if there are any.
func handMade(count int, containers bool) (survey *model.Survey, vmids []int) {
	survey = &model.Survey{Configs: map[int]model.GuestConfig{}}
	for i := range count {
		vmid, kind, name := 700+i, model.KindVM, fmt.Sprintf("%s-%d", []string{"old", "box", "app"}[i%3], i)
		address := fmt.Sprintf("gw=10.9.0.1,ip=10.9.%d.%d/16", 1+i/200, 10+i%200)
		mac := fmt.Sprintf("BC:24:11:00:%02X:%02X", i/256, i%256)
		live := model.GuestConfig{
			"name": name, "scsi0": fmt.Sprintf("local-lvm:vm-%d-disk-0,size=%dG", vmid, 40+i%7),
			"ide2": fmt.Sprintf("local-lvm:vm-%d-cloudinit,media=cdrom", vmid),
			"net0": "virtio=" + mac + ",bridge=vmbr0", "ipconfig0": address,
		}
		if containers && i%5 == 4 {
			kind, live = model.KindLXC, model.GuestConfig{
				"hostname": name, "rootfs": live["scsi0"], "net0": "name=eth0,bridge=vmbr0,hwaddr=" + mac + "," + address,
			}
		}
		live["cores"], live["memory"] = fmt.Sprint(1+i%4), fmt.Sprint(1024*(1+i%3))
		survey.Guests = append(survey.Guests, model.LiveGuest{VMID: vmid, Kind: kind, Name: name, Node: "alder", Status: "running"})
		survey.Configs[vmid], vmids = live, append(vmids, vmid)
	}
	return survey, vmids
}

func TestAdoptingManyGivesEachWhatItWouldGetAlone(t *testing.T) {
	eachFleet(t, func(t *testing.T, w workbench) {
		editor := w.editor()
		editor.Force, editor.State = true, &model.State{}
		survey, all := handMade(max(rounds(5), 2), true)
		editor.Survey = survey
		outline := func(g model.Guest) string {
			// A root that cannot spell the guest's network gives it the next free address.
			address := map[bool]string{true: g.IP()}[strings.HasPrefix(g.IP(), "10.9.")]
			return fmt.Sprint(g.Name, g.VMID, g.Node, g.Cores, g.MemoryMB, g.Disks, len(g.NICs), address, g.ImportID)
		}
		var vmids []int
		var want []string
		for _, vmid := range all {
			if alone, err := editor.Adopt(AdoptRequest{VMID: vmid, Keep: true}); err == nil {
				vmids, want = append(vmids, vmid), append(want, outline(w.guestIn(alone.After, alone.Guests[0])))
			}
		}
		if _, err := editor.AdoptMany(all, AdoptRequest{Keep: true}); (err == nil) != (len(vmids) == len(all)) {
			t.Fatalf("%v can be adopted alone, and all together give %v", vmids, err)
		}
		if len(vmids) == 0 {
			return
		}
		before := w.files()
		proposal := w.proposed(editor.AdoptMany(vmids, AdoptRequest{Keep: true}))
		for i, address := range proposal.Guests {
			if got := outline(w.guestIn(proposal.After, address)); got != want[i] {
				t.Errorf("got %s, want %s\n%s", got, want[i], proposal.Diff)
			}
		}
		for _, change := range proposal.Changes {
			if change.Guest && change.Impact.Deletes() {
				t.Errorf("%s: %s by %v", change.Name, change.Impact, change.ReplacePaths)
			}
		}
		w.must(editor.Save(proposal))
		editor = w.editor()
		editor.State = &model.State{}
		if w.must(editor.Save(w.proposed(editor.Undo()))); !maps.Equal(w.files(), before) {
			t.Errorf("one undo leaves %v", w.files())
		}
	})
}

func TestAdoptingManyNamesEachGuestInTheWay(t *testing.T) {
	w := exampleBench(t, "tfvars-map")
	editor := w.editor()
	survey, vmids := handMade(4, false)
	editor.Survey = survey
	survey.Configs[701]["virtio3"] = "ceph:vm-701-disk-1,size=9G"
	survey.Configs[703]["net1"] = "virtio=BC:24:11:00:77:02,bridge=vmbr7"
	survey.Guests[2].Template, survey.Configs[702]["template"] = true, "1"
	_, err := editor.AdoptMany(vmids, AdoptRequest{})
	if w.wantText(fmt.Sprint(err), "none of the 4 guests", "(701)", "(702) is a template", "(703)"); !errors.Is(err, model.ErrRefused) {
		t.Errorf("got %v", err)
	}
	survey.Configs[702]["name"], survey.Guests[2].Name = "OLD-0", "OLD-0"
	_, err = editor.AdoptMany([]int{700, 702, 999}, AdoptRequest{})
	w.wantText(fmt.Sprint(err), "guest 702 is named OLD-0", "no guest 999")
	if _, err := editor.AdoptMany(vmids, AdoptRequest{Name: "one"}); !errors.Is(err, model.ErrUsage) {
		t.Errorf("one name for all gives %v", err)
	}
	if twice := w.proposed(editor.AdoptMany([]int{700, 700}, AdoptRequest{})); len(twice.Guests) != 1 {
		t.Errorf("a repeated VMID gives %v", twice.Guests)
	}
}

func TestUndoOfAPartlyAppliedAdoptionDestroysNoGuest(t *testing.T) {
	w := exampleBench(t, "tfvars-map")
	editor := w.editor()
	survey, vmids := handMade(12, true)
	editor.Survey, editor.Force = survey, true
	adopted := w.proposed(editor.AdoptMany(vmids, AdoptRequest{Keep: true}))
	if !slices.IsSortedFunc(adopted.Changes, func(a, b review.Change) int { return a.Impact.Rank() - b.Impact.Rank() }) {
		t.Errorf("the worst changes are not first: %v", adopted.Changes)
	}
	w.must(editor.Save(adopted))
	editor = w.editor()
	editor.State = &model.State{}
	for _, address := range adopted.Guests[:7] {
		guest := w.guestIn(editor.Root, address)
		editor.State.Guests = append(editor.State.Guests, model.RecordedGuest{Resource: guest.Resource, Spec: guest.Spec})
	}
	undo := w.proposed(editor.Undo())
	for i, address := range adopted.Guests {
		if undo.After.Releases(address) != (i < 7) {
			t.Errorf("%s is released: %v", address, i >= 7)
		}
	}
	destroys := slices.ContainsFunc(undo.Changes, func(c review.Change) bool { return c.Impact == impact.Destroy })
	if destroys || len(undo.After.Imports()) > 0 || strings.Contains(fmt.Sprint(undo.Findings), "destroys") {
		t.Errorf("the undo gives %v\n%v\n%s", undo.Changes, undo.Findings, undo.Diff)
	}
}

func BenchmarkAdoptMany(b *testing.B) {
	for _, fleet := range []string{"tfvars-map", "resource-per-vm", "yaml-file"} {
		for _, count := range []int{50, 100, 200} {
			b.Run(fmt.Sprint(fleet, "/", count), func(b *testing.B) {
				w := exampleBench(b, fleet)
				editor := w.editor()
				survey, vmids := handMade(count, false)
				editor.Survey = survey
				for b.Loop() {
					w.proposed(editor.AdoptMany(vmids, AdoptRequest{Keep: true}))
				}
			})
		}
	}
}
