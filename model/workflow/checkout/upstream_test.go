package checkout_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/journal"
	"pvefleet/model/review"
	"pvefleet/model/roots"
)

func address(name string) string { return `proxmox_virtual_environment_vm.vm["` + name + `"]` }

// planned is a change as a review has it before git is asked. An update is one of the cores, from 4.
func planned(what impact.Impact, name string) review.Change {
	revert := review.Remedy{Kind: review.RemedyRevert}
	if what == impact.Update {
		revert.Restores = []review.Restore{{Address: address(name), Path: "cpu.0.cores", Value: model.Attributes{"cpu.0.cores": {Text: "4"}}}}
	}
	return review.Change{Address: address(name), Name: name, Guest: true, Impact: what, Remedies: []review.Remedy{revert}}
}

func TestReviewSaysWhoseChangeItUndoes(t *testing.T) {
	const behind = "you are 1 commit behind origin/main, "
	destroyAPI, destroyDB := planned(impact.Destroy, "api-01"), planned(impact.Destroy, "db-01")
	updateWeb := planned(impact.Update, "web-01")
	onBranch := func(mine *clone) *clone {
		mine.git("fetch")
		mine.git("checkout", "-b", "topic")
		return mine
	}
	dropGit := func(_, mine *clone) { check(t, os.RemoveAll(filepath.Join(mine.top, ".git"))) }
	for name, test := range map[string]struct {
		arrange func(theirs, mine *clone)
		change  review.Change
		says    string
		reverts bool
	}{
		"a teammate added it": {
			func(theirs, mine *clone) { theirs.declare(web, db, api).commit(); mine.git("fetch") },
			destroyAPI, behind + "which declares api-01", false,
		},
		"a teammate changed it": {
			func(theirs, mine *clone) { theirs.declare(bigWeb, db).commit(); mine.git("fetch") },
			updateWeb, behind + "which declares web-01 differently", false,
		},
		"a teammate removed it": {
			func(theirs, mine *clone) { theirs.declare(web).commit(); mine.git("fetch") },
			planned(impact.Create, "db-01"), behind + "which no longer declares db-01", false,
		},
		"a teammate added it in a new module, and I have a commit of my own": {
			func(theirs, mine *clone) {
				theirs.write("../../modules/api/main.tf", `resource "proxmox_virtual_environment_vm" "this" { name = "api-01" }`)
				theirs.write("api.tf", `module "api" { source = "../../modules/api" }`).commit()
				mine.declare(bigWeb, db).commit().git("fetch")
			},
			review.Change{Address: "module.api.proxmox_virtual_environment_vm.this", Name: "api-01", Guest: true, Impact: impact.Destroy},
			behind + "which declares api-01", false,
		},
		"a teammate added it to a linked file": {
			func(theirs, mine *clone) {
				check(t, os.Remove(filepath.Join(theirs.dir, "terraform.tfvars")))
				check(t, os.Symlink("../all.tfvars", filepath.Join(theirs.dir, "terraform.tfvars")))
				theirs.declare(web, db).commit()
				mine.git("pull")
				theirs.declare(web, db, api).commit()
				mine.git("fetch")
			},
			destroyAPI, behind + "which declares api-01", false,
		},
		"a teammate added it, and I have a new file and variables that git lacks": {
			func(theirs, mine *clone) {
				theirs.declare(web, db, api).commit()
				mine.varFiles = []string{"mine.tfvars"}
				mine.write("mine.tfvars", `pin = "1"`).write("new.tf", "locals {}").git("fetch")
			},
			destroyAPI, behind + "which declares api-01", false,
		},
		"we both changed it": {
			func(theirs, mine *clone) {
				theirs.declare(bigWeb, db).commit()
				mine.declare("web-01 = { id = 101, cores = 8 }", db).git("fetch")
			},
			updateWeb, behind + "which declares web-01 differently", true,
		},
		"we made the same change": {
			func(theirs, mine *clone) { theirs.declare(bigWeb, db).commit(); mine.declare(bigWeb, db).git("fetch") }, updateWeb, "", true,
		},
		"I removed it, and upstream changed another": {
			func(theirs, mine *clone) { theirs.declare(bigWeb, db).commit(); mine.declare(web).git("fetch") }, destroyDB, "", true,
		},
		"I committed its removal, and upstream changed it": {
			func(theirs, mine *clone) {
				theirs.declare(web, "db-01 = { id = 121, cores = 8 }").commit()
				mine.declare(web).commit().git("fetch")
			},
			destroyDB, "", true,
		},
		"I pushed its removal": {
			func(theirs, mine *clone) { theirs.as("me").declare(web).commit(); mine.git("pull") }, destroyDB, "", true,
		},
		"I pulled its removal": {func(theirs, mine *clone) { theirs.declare(web).commit(); mine.git("pull") }, destroyDB, "", false},
		"I removed what I never committed": {
			func(_, mine *clone) {
				mine.edits = []journal.Edit{{Kind: "remove", Guests: []string{address("api-01")}}, {Kind: "set"}}
			},
			destroyAPI, "", true,
		},
		"I have not fetched its addition": {
			func(theirs, _ *clone) { theirs.declare(web, db, api).commit() },
			destroyAPI, "the state has api-01, which no recent commit on main declares or removes", false,
		},
		"I have not fetched its change": {func(theirs, _ *clone) { theirs.declare(bigWeb, db).commit() }, updateWeb, "", false},
		"git ignores the fleet": {
			func(_, mine *clone) {
				mine.write(".gitignore", "*.tfvars\n").git("rm", "--cached", "terraform.tfvars")
				mine.commit().declare(web)
			},
			destroyDB, "", true,
		},
		"upstream does not parse": {
			func(theirs, mine *clone) { theirs.write("main.tf", "{").commit(); mine.declare(web).git("fetch") },
			destroyDB, behind + "whose files could not be evaluated, so it may declare these guests differently", true,
		},
		"a detached HEAD": {
			func(theirs, mine *clone) {
				theirs.declare(web, db, api).commit()
				mine.git("fetch")
				mine.git("checkout", "--detach")
			},
			destroyAPI, behind + "which declares api-01", false,
		},
		"a detached HEAD that has not fetched": {
			func(_, mine *clone) { mine.git("checkout", "--detach") },
			destroyAPI, "the state has api-01, which no recent commit on HEAD declares or removes", false,
		},
		"a pushed branch, in a checkout with no origin/HEAD": {
			func(theirs, mine *clone) {
				theirs.declare(web, db, api).commit()
				onBranch(mine).declare(bigWeb, db).commit().git("push", "--set-upstream", "origin", "topic")
				mine.git("remote", "set-head", "origin", "--delete")
			},
			destroyAPI, behind + "which declares api-01", false,
		},
		"a branch, and main's change was applied": {
			func(theirs, mine *clone) { theirs.declare(bigWeb, db).commit(); onBranch(mine) },
			updateWeb, behind + "which declares web-01 differently", false,
		},
		"a branch, and main's change was not applied": {
			func(theirs, mine *clone) {
				theirs.declare("web-01 = { id = 101, cores = 16 }", db).commit()
				onBranch(mine).declare("web-01 = { id = 101, cores = 8 }", db).commit()
			},
			updateWeb, "", true,
		},
		"a branch that removes it": {
			func(theirs, mine *clone) {
				theirs.declare(web, "db-01 = { id = 121, cores = 8 }").commit()
				onBranch(mine).declare(web).commit()
			},
			destroyDB, "", true,
		},
		"a branch, and main does not parse": {
			func(theirs, mine *clone) { theirs.write("main.tf", "{").commit(); onBranch(mine).declare(web) }, destroyDB, "", true,
		},
		"no repository, and no edit":         {dropGit, destroyAPI, "", false},
		"no repository, and an edit by hand": {dropGit, updateWeb, "", true},
		"no repository, and I removed it": {
			func(theirs, mine *clone) {
				dropGit(theirs, mine)
				mine.edits = []journal.Edit{{Kind: "remove", Guests: []string{address("api-01")}}}
			},
			destroyAPI, "", true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			theirs, mine := team(t)
			test.arrange(theirs, mine)
			reviewed := &review.Review{Changes: []review.Change{test.change}, Findings: []model.Finding{{Severity: model.Blocker}}}
			mine.checkout().Annotate(t.Context(), reviewed, mine.root(), func(context.Context) (*model.State, error) { return nil, nil })
			equal(t, "the first finding", reviewed.Findings[0].Message, test.says)
			equal(t, "revert is offered", len(reviewed.Changes[0].Remedies) > 0, test.reverts)
		})
	}
}

func TestAPlanThatDestroysOrImportsASiblingsGuestSaysSo(t *testing.T) {
	const declared = " api-01, which the root ../dns declares"
	for name, test := range map[string]struct {
		sibling string
		impact  impact.Impact
		says    string
	}{
		"moved by hand":        {api, impact.Destroy, "this plan destroys" + declared},
		"imported by hand":     {api, impact.Import, "this plan imports" + declared},
		"a namesake":           {"api-01 = { id = 931 }", impact.Destroy, ""},
		"its VMID is taken on": {"dns-01 = { id = 131 }", impact.Destroy, ""},
	} {
		c := plainFolder(t).write("../dns/main.tf", mainFile).write("../dns/terraform.tfvars", vms(test.sibling)).init()
		change, useCase := planned(test.impact, "api-01"), c.checkout()
		change.VMID, change.Imported = 131, test.impact == impact.Import
		useCase.Roots = func() *roots.Index { return roots.Around(c.dir, "", nil, nil) }
		reviewed := &review.Review{Changes: []review.Change{change}, Findings: []model.Finding{{}}}
		useCase.Annotate(t.Context(), reviewed, c.root(), nil)
		equal(t, name, reviewed.Findings[0].Message, test.says)
	}
}

func stateOf(c *clone, varFiles ...string) *model.State {
	c.varFiles = varFiles
	state := &model.State{}
	for _, guest := range c.root().Guests() {
		state.Guests = append(state.Guests, model.RecordedGuest{Resource: guest.Resource, Spec: guest.Spec})
	}
	return state
}

func TestStateOfAnotherVariableFileIsNamed(t *testing.T) {
	prod := vms(web, db, api)
	for name, test := range map[string]struct {
		// recorded is what the state contains, and staging what the active file declares.
		recorded, staging string
		arrange           func(*clone)
		says              string
	}{
		"other guests":             {prod, vms("test-01 = { id = 901 }"), nil, "belongs to env/prod.tfvars, not to env/staging.tfvars"},
		"same names, other VMIDs":  {prod, vms("web-01 = { id = 1 }", "db-01 = { id = 2 }", "api-01 = { id = 3 }"), nil, "declares 0"},
		"a part of the same":       {prod, vms(web), nil, "Of its 3 guests, env/prod.tfvars declares 3 and env/staging.tfvars declares 1"},
		"production has moved on":  {vms(web, db, "old-01 = { id = 7 }"), vms(), nil, "env/prod.tfvars declares 2"},
		"no file is given":         {prod, vms(), func(c *clone) { c.declare().varFiles = nil }, "env/prod.tfvars, which is not given"},
		"no file should be given":  {prod, vms(), func(c *clone) { c.declare(web, db, api) }, "does not belong to env/staging.tfvars"},
		"its own state":            {vms(web), vms(web), nil, ""},
		"an empty state":           {vms(), vms(web), nil, ""},
		"nobody's state":           {vms("a = { id = 1 }", "b = { id = 2 }"), vms(), nil, ""},
		"one guest of two removed": {vms(web, db), vms(web), nil, ""},
		"removed, with own sizes":  {vms(bigWeb, db, api), vms(bigWeb), nil, ""},
		"removed with pvefleet": {prod, vms(web), func(c *clone) {
			c.edits = []journal.Edit{{Kind: "remove", Guests: []string{address("db-01"), address("api-01")}}}
		}, ""},
		"removed since the last commit": {prod, prod, func(c *clone) { c.init().commit().write("env/staging.tfvars", vms(web)) }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			c := plainFolder(t).declare().write("env/prod.tfvars", prod).write("env/staging.tfvars", test.recorded)
			state := stateOf(c, "env/staging.tfvars")
			if c.write("env/staging.tfvars", test.staging); test.arrange != nil {
				test.arrange(c)
			}
			reviewed := &review.Review{Changes: []review.Change{planned(impact.Recreate, "db-01")}, Findings: []model.Finding{{}}}
			c.checkout().Annotate(t.Context(), reviewed, c.root(), func(context.Context) (*model.State, error) { return state, nil })
			if said := reviewed.Findings[0].Message; !strings.Contains(said, test.says) || test.says == "" && said != "" {
				t.Errorf("got %q, want %q", said, test.says)
			}
			equal(t, "revert is offered", len(reviewed.Changes[0].Remedies) > 0, test.says == "")
		})
	}
}
