package rolling

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/lists"
	"pvefleet/model/tfaddr"
)

// needs maps a block's label to the labels of the blocks that it depends on.
type needs map[string][]string

func labelOf(address string) string {
	_, label, _ := strings.Cut(tfaddr.Block(address), ".")
	return label
}

// targeted does as Terraform does: a target pulls in every instance of what it depends on.
func (n needs) targeted(left []change, targets []string) []change {
	pulled := map[string]bool{}
	var pull func(label string)
	pull = func(label string) {
		for _, needed := range n[label] {
			if !pulled[needed] {
				pulled[needed] = true
				pull(needed)
			}
		}
	}
	for _, target := range targets {
		pull(labelOf(target))
	}
	return lists.Keep(left, func(c change) bool {
		return targets == nil || slices.Contains(targets, c.address) || pulled[labelOf(c.address)]
	})
}

// play rolls to the end, and returns what each apply held.
func play(t *testing.T, roll *Roll, dependencies needs, changes []change) (applies []string) {
	t.Helper()
	left := lists.Keep(changes, func(c change) bool { return c.actions != "no-op" })
	for range 1000 {
		batch := roll.Next()
		var part []change
		if batch.Stage != Moves {
			part = dependencies.targeted(left, batch.Options.Targets)
		}
		planned := planOf(t, part...).Resources(nil)
		if admitted, err := roll.Admit(batch, planned); err != nil {
			t.Fatal(err)
		} else if !admitted {
			continue
		}
		roll.Done(batch, planned)
		words := []string{string(batch.Stage)}
		for _, c := range part {
			words = append(words, cmp.Or(tfaddr.Key(c.address), labelOf(c.address)))
			left = slices.DeleteFunc(left, func(other change) bool { return other.address == c.address })
		}
		for i := range left {
			left[i].movedFrom = ""
		}
		if applies = append(applies, strings.Join(words, " ")); batch.Stage == Rest {
			return applies
		}
	}
	t.Fatal("the roll does not end")
	return nil
}

func withIP(c change, ip string) change {
	network := []object{{"ip_config": []object{{"ipv4": []object{{"address": ip}}}}}}
	for _, side := range []*object{&c.before, &c.after} {
		if *side != nil {
			*side = with(with(*side, "initialization", network), "network_device", []object{{"bridge": "vmbr0"}})
		}
	}
	return c
}

func TestTheOrderOfARoll(t *testing.T) {
	moved, off := restarts("web-1"), replaces("web-3")
	moved.movedFrom, off.before = vmType+".old", with(off.before, "started", false)
	stops := vm("web-4", "update", with(values("web-4"), "started", false))
	for name, test := range map[string]struct {
		size    int
		changes []change
		needs   needs
		want    string
	}{
		"no downtime first, and what goes for good last": {
			1, []change{destroys("old-1"), restarts("web-10"), replaces("web-9"), retags("db-1"), creates("web-11"), off, stops}, nil,
			"quiet db-1 web-11 web-3; guests web-9; guests web-10; rest old-1 web-4",
		},
		"two at a time": {
			2, []change{restarts("web-1"), restarts("web-2"), restarts("web-3"), keeps("db-1")}, nil,
			"guests web-1 web-2; guests web-3; rest",
		},
		"never a whole group, or a quorum": {
			3, []change{restarts("cp-1"), restarts("cp-2"), keeps("cp-3"), restarts("web-1"), restarts("web-2")}, nil,
			"guests cp-1 web-1; guests cp-2 web-2; rest",
		},
		"a guest that others depend on": {
			1, []change{restarts("app-1"), restarts("db-1"), restarts("db-2"), destroys("db-3")}, needs{"app": {"db"}},
			"guests db-1; guests db-2; guests db-3; guests app-1; rest",
		},
		"quiet work that depends on guests": {
			1, []change{data("dns", "update"), data("snippet", "delete create"), replaces("web-1"), replaces("web-2")},
			needs{"dns": {"web"}, "web": {"snippet"}}, "quiet snippet; guests web-1; guests web-2; rest dns",
		},
		"new guests that must wait for another still start before the old ones go": {
			1, []change{restarts("db-1"), creates("web-3"), creates("web-4"), destroys("web-1"), destroys("web-2")},
			needs{"web": {"db"}}, "guests db-1; guests web-3 web-4; rest web-1 web-2",
		},
		"a move": {1, []change{moved, restarts("web-2")}, nil, "moves; guests web-1; guests web-2; rest"},
		"a new guest at an old one's address": {
			1, []change{
				withIP(creates("new-1"), "10.0.0.1/24"), withIP(creates("new-2"), "10.0.0.9/24"), withIP(destroys("old-1"), "10.0.0.1/24"),
			},
			nil, "quiet new-2; guests new-1 old-1; rest",
		},
	} {
		roll := rollOf(t, test.size, test.changes...)
		if got := strings.Join(play(t, roll, test.needs, test.changes), "; "); got != test.want || len(roll.Left) > 0 {
			t.Errorf("%s:\n got %s\nwant %s\nleft %v", name, got, test.want, roll.Left)
		}
	}
}

func TestNoGraphOfDependenciesBreaksTheLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		labels, dependencies, size := []string{"a", "b", "c", "d", "e"}, needs{}, 1+random.IntN(3)
		random.Shuffle(len(labels), func(i, j int) { labels[i], labels[j] = labels[j], labels[i] })
		var changes []change
		for i, label := range labels {
			dependencies[label] = lists.Keep(labels[:i], func(string) bool { return random.IntN(3) == 0 })
			changes = append(changes, retags(label+"-quiet"), creates(label+"-new"))
			for n := range random.IntN(4) {
				changes = append(changes, restarts(fmt.Sprint(label, "-down", n)))
			}
		}
		roll := rollOf(t, size, changes...)
		for _, apply := range play(t, roll, dependencies, changes) {
			if strings.Count(apply, "-down") > size || len(roll.Left) > 0 {
				t.Fatalf("size %d with %v: %q, and %d left", size, dependencies, apply, len(roll.Left))
			}
		}
	}
}

func TestGuestsThatGoForGoodKeepToTheLimit(t *testing.T) {
	for size, want := range map[int]int{1: 1, 2: 2, 3: 0} {
		roll := rollOf(t, size, destroys("web-1"), destroys("web-2"), destroys("web-3"), keeps("db-1"))
		if batch := roll.Next(); batch.Stage != Rest || batch.Parallelism != want || len(roll.Leaving()) != 3 {
			t.Errorf("size %d: %+v, and %d leave", size, batch, len(roll.Leaving()))
		}
	}
}

func TestAnAddressThatChangesHandsBetweenBatchesIsNamed(t *testing.T) {
	shifted := withIP(restarts("web-1"), "10.0.0.1/24")
	shifted.after = withIP(restarts("web-1"), "10.0.0.2/24").after
	roll := rollOf(t, 1, shifted, withIP(destroys("web-2"), "10.0.0.2/24"), withIP(restarts("db-1"), "10.0.0.3/24"),
		withIP(creates("new-1"), "10.0.0.4/24"), withIP(destroys("old-1"), "10.0.0.4/24"))
	if want := []Clash{{"web-1", "web-2", "10.0.0.2"}}; !slices.Equal(roll.Clashes, want) {
		t.Errorf("got %v, want %v", roll.Clashes, want)
	}
}

func TestAGuestThatMayBeDownGoesFirst(t *testing.T) {
	in := inputOf(t, restarts("web-1"), restarts("web-2"), restarts("web-3"))
	in.First = []string{at("web-2")}
	roll, err := New(in, 1)
	if err != nil || fmt.Sprint(roll.Queue[0].Name, roll.Queue[1].Name, roll.Queue[2].Name) != "web-2web-1web-3" {
		t.Errorf("got %+v, %v", roll, err)
	}
}

func TestReplacementsAreAskedForAndWhatVanishesIsLeft(t *testing.T) {
	byNode, byUnknown, triggered := replaces("web-1"), replaces("web-2"), replaces("web-3")
	byNode.after, byNode.replacePaths = with(byNode.after, "node_name", "pve2"), [][]any{{"node_name"}}
	byUnknown.unknown, byUnknown.replacePaths = object{"hook": true}, [][]any{{"hook"}}
	triggered.reason = "replace_by_triggers"
	roll := rollOf(t, 1, byNode, byUnknown, triggered, restarts("web-4"))
	if got := roll.Next().Options.Replace; !slices.Equal(got, []string{at("web-1"), at("web-2"), at("web-3")}) {
		t.Errorf("replace = %v", got)
	}
	if got := roll.Fleeting(); !slices.Equal(got, []string{at("web-2"), at("web-3")}) {
		t.Errorf("fleeting = %v", got)
	}
	play(t, roll, nil, []change{byNode, byUnknown, triggered})
	if len(roll.Left) != 1 || roll.Left[0].Name != "web-4" {
		t.Errorf("left = %v", roll.Left)
	}
}

func TestWhatCannotBeRolledIsRefused(t *testing.T) {
	template, clone := replaces("base"), replaces("web-1")
	template.before = with(with(with(template.before, "template", true), "started", false), "vm_id", 9000)
	template.after = template.before
	clone.before = with(clone.before, "disk", []object{{"interface": "scsi0", "path_in_datastore": "base-9000-disk-0/vm-101-disk-0"}})
	_, err := New(inputOf(t, template, clone), 1)
	if !errors.Is(err, model.ErrRefused) || !strings.Contains(err.Error(), "linked clones exists (web-1)") {
		t.Errorf("a template under linked clones: %v", err)
	}
	changes := []change{template, replaces("web-1")}
	if got := strings.Join(play(t, rollOf(t, 1, changes...), nil, changes), "; "); got != "quiet base; guests web-1; rest" {
		t.Errorf("a template with full clones: %s", got)
	}
}
