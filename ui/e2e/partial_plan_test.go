package e2e

import "testing"

func TestPlanOnlySomeGuests(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.run("set", "db-01", "cores=6").ok()
	l.run("set", "web-01", "cores=3").ok()
	// Terraform refuses any targeted plan that leaves this move out.
	l.run("rename", "web-02", "web-09").ok()
	term := startTerminal(t, l.command(), 120, 30).expect("▌db-01", "3 edits not applied")

	// The details of a guest have the Fleet tab's actions.
	term.send(keyEnter).expect("DECLARED").act("Plan only the selected guests").
		expect("Partial plan: only db-01", "also pulls in web-09", "a apply").expectMatch(`RESTART +db-01`)
	term.send("a").expect("y apply", "This plan is partial", "also pulls in web-09").send("y").expect("✓ Applied")
	if db, web := l.guest(121), l.guest(101); db.Config["cores"] != "6" || web.Config["cores"] == "3" {
		t.Errorf("the cluster has %+v and %+v", db, web)
	}
	term.send(keyEnter).expect("NAME", "1 edit not applied").act("Plan only the edited guests").
		expect("Partial plan: only web-01", "a apply").expectMatch(`RESTART +web-01`)
}
