package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"pvefleet/model/config"
	"pvefleet/model/lists"
	"pvefleet/model/roots"
	"pvefleet/ui/session"
)

func (a *app) listAll(_ context.Context, opened *session.Roots) error {
	type reading struct {
		root *config.Root
		err  error
	}
	sessions := opened.Environments()
	readings := roots.InParallel(sessions, func(s *session.Session) (read reading) {
		read.root, read.err = s.LoadRoot()
		return read
	})
	document := struct {
		Guests   []listedGuest `json:"guests"`
		Roots    []rootOutcome `json:"roots"`
		Findings []rootFinding `json:"findings"`
	}{Guests: []listedGuest{}, Findings: []rootFinding{}}
	var notes strings.Builder
	var failed []string
	for i, s := range sessions {
		root, err := readings[i].root, readings[i].err
		if document.Roots = append(document.Roots, outcomeOf(s, err)); err != nil {
			fmt.Fprintf(&notes, "%s cannot be read: %v\n", labelOf(s), err)
			failed = append(failed, labelOf(s))
			continue
		}
		for _, guest := range root.Guests() {
			entry := listed(guest)
			entry.Root, entry.VarFile = s.RootName(), roots.LastOf(s.VarFiles)
			document.Guests = append(document.Guests, entry)
		}
		document.Findings = append(document.Findings, findingsOf(s, root.Findings())...)
		gaps := lists.Keep(root.Findings(), config.HidesGuests)
		notes.WriteString(findingsText(prefixWithRoot(s, gaps)))
	}
	if len(failed) == len(sessions) {
		return errors.New(strings.TrimSpace(notes.String()))
	}
	defer a.note("%s", notes.String())
	if a.json {
		return cmp.Or(printJSON(a, document), incomplete(failed))
	}
	if len(document.Guests) > 0 {
		a.printGuests(document.Guests)
	} else if notes.Len() == 0 {
		a.note("No root in %s declares a Proxmox guest.", a.session.Dir)
	}
	return incomplete(failed)
}
