package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/roots"
	"pvefleet/model/workflow/checking"
	"pvefleet/model/workflow/watching"
	"pvefleet/proxmox"
	"pvefleet/ui/session"
)

// withAllRoots adds the --all-roots flag to a command. With the flag, all runs instead of the command's RunE.
func (a *app) withAllRoots(all func(context.Context, *session.Roots) error, command *cobra.Command) *cobra.Command {
	a.addAllRootsFlag(command)
	one := command.RunE
	command.RunE = func(cmd *cobra.Command, args []string) error {
		if !a.session.AllRoots {
			return one(cmd, args)
		}
		ctx, stop := interruptible(cmd)
		defer stop()
		opened, err := a.session.OpenRoots()
		if err != nil {
			return err
		}
		return all(ctx, opened)
	}
	return command
}

func (a *app) addAllRootsFlag(command *cobra.Command) {
	command.Flags().BoolVar(&a.session.AllRoots, "all-roots", false, "include every root in and below the directory")
}

// rootOutcome is the JSON result of reading one root.
type rootOutcome struct {
	Root    string  `json:"root"`
	VarFile *string `json:"var_file"`
	Cluster *string `json:"cluster"`
	Error   *string `json:"error"`
}

func outcomeOf(s *session.Session, err error) rootOutcome {
	return rootOutcome{
		Root: s.RootName(), VarFile: orNull(roots.LastOf(s.VarFiles)),
		Cluster: orNull(roots.ClusterAt(s.Connection(), nil).Name()), Error: errorOrNull(err),
	}
}

func labelOf(s *session.Session) string {
	return roots.Declaration{Name: s.RootName(), VarFile: roots.LastOf(s.VarFiles)}.Label()
}

// rootFinding is a finding and its root.
type rootFinding struct {
	model.Finding
	Root    string  `json:"root"`
	VarFile *string `json:"var_file"`
}

func findingsOf(s *session.Session, findings []model.Finding) (all []rootFinding) {
	for _, finding := range findings {
		all = append(all, rootFinding{finding, s.RootName(), orNull(roots.LastOf(s.VarFiles))})
	}
	return all
}

func prefixWithRoot(s *session.Session, findings []model.Finding) []model.Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].Message = labelOf(s) + ": " + findings[i].Message
	}
	return findings
}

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
		gaps := slices.DeleteFunc(root.Findings(), func(f model.Finding) bool { return !config.HidesGuests(f) })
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

// incomplete fails a command after it has printed the other roots, so that a script does not take the missing guests for gone.
func incomplete(failed []string) error {
	if len(failed) == 0 {
		return nil
	}
	return fmt.Errorf("the output is incomplete: the guests of %s could not be read", strings.Join(failed, ", "))
}

// failedRoots names the roots whose cluster could not be read, or whose guests could not be identified.
func failedRoots(parts []watching.RootCensus) (failed []string) {
	for _, part := range parts {
		if hasFailed(part) {
			failed = append(failed, part.Name)
		}
	}
	return failed
}

// hasFailed accepts an unreadable state as long as the files name the guests.
func hasFailed(part watching.RootCensus) bool {
	return part.Err != nil || part.Written.RootErr != nil || part.Written.StateErr != nil && len(part.Written.Declared) == 0
}

func (a *app) checkAll(ctx context.Context, opened *session.Roots) error {
	sessions, active := opened.Environments(), opened.Sessions()
	targets := make([]checking.Target, len(sessions))
	for i, s := range sessions {
		targets[i] = checking.Target{Name: s.RootName(), VarFile: roots.LastOf(s.VarFiles), Checker: s.Checker()}
		if !slices.Contains(active, s) {
			// The root's state belongs to another variable file.
			targets[i].Checker.State = nil
		}
	}
	results := checking.All(ctx, targets)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	sum, findings := checking.Result{ClusterChecked: true}, []rootFinding{}
	for i, result := range results {
		sum.Findings, sum.Guests = append(sum.Findings, prefixWithRoot(sessions[i], result.Findings)...), sum.Guests+result.Guests
		sum.ClusterChecked = sum.ClusterChecked && result.ClusterChecked
		findings = append(findings, findingsOf(sessions[i], result.Findings)...)
	}
	if a.json {
		return cmp.Or(printJSON(a, struct {
			Findings []rootFinding `json:"findings"`
		}{findings}), sum.Verdict(a.session.Force))
	}
	counted := model.Count(sum.Guests, "guest") + " in " + model.Count(len(active), "root")
	a.print(cmp.Or(findingsText(sum.Findings), nothingWrong(counted, sum)))
	return sum.Verdict(a.session.Force)
}

// scanAllRoots fails only if no cluster could be read. notes has one line for each root that failed.
func scanAllRoots(ctx context.Context, opened *session.Roots) (parts []watching.RootCensus, notes []string, err error) {
	var directories []watching.RootDirectory
	for _, s := range opened.Sessions() {
		open := func() (*watching.Directory, model.Connection, error) {
			directory, err := s.Directory()
			return directory, s.Connection(), err
		}
		directories = append(directories, watching.RootDirectory{Name: s.RootName(), Open: open})
	}
	parts = watching.CensusOfAll(ctx, directories)
	for i, s := range opened.Sessions() {
		if err := problemOf(s, parts[i]); errors.Is(err, session.ErrOffline) {
			return nil, nil, err
		} else if err != nil {
			notes = append(notes, fmt.Sprintf("%s: %v", s.RootName(), err))
		}
	}
	if !slices.ContainsFunc(parts, func(part watching.RootCensus) bool { return part.Err == nil }) {
		return nil, nil, fmt.Errorf("no cluster could be read\n%s", strings.Join(notes, "\n"))
	}
	return parts, notes, ctx.Err()
}

func problemOf(s *session.Session, part watching.RootCensus) error {
	switch choices := s.VarFileChoices(); {
	case errors.Is(part.Err, session.ErrOffline):
		return part.Err
	case len(choices) > 0:
		return fmt.Errorf("it needs one of its variable files: --var-file %s", strings.Join(choices, " or "))
	case part.Err != nil:
		_, err := s.LoadRoot()
		return cmp.Or(err, part.Err)
	case part.Written.RootErr != nil:
		return part.Written.RootErr
	case part.Written.StateErr != nil:
		return fmt.Errorf("its state was not read, so its guests are identified from the files: %w", part.Written.StateErr)
	}
	return nil
}

func (a *app) statusAll(ctx context.Context, opened *session.Roots) error {
	parts, notes, err := scanAllRoots(ctx, opened)
	if err != nil {
		return err
	}
	defer a.note("%s", strings.Join(notes, "\n"))
	readAllBackups(ctx, opened.Sessions(), parts)
	document := statusDocument{Nodes: []nodeStatus{}, Guests: []guestStatus{}}
	nodes, guests := [][]string{append([]string{"CLUSTER"}, nodeTitles...)}, [][]string{append([]string{"ROOT", "CLUSTER"}, guestTitles...)}
	for i, s := range opened.Sessions() {
		part, cluster := parts[i], parts[i].Cluster.Name()
		if document.Roots = append(document.Roots, outcomeOf(s, problemOf(s, part))); part.Err != nil {
			continue
		}
		own := statusDocumentOf(part.Census)
		ownersUnknown := slices.ContainsFunc(parts, func(other watching.RootCensus) bool {
			return hasFailed(other) && (other.Cluster.Name() == "" || other.Cluster.Name() == cluster)
		})
		for at, node := range own.Nodes {
			node.Cluster = cluster
			if !slices.ContainsFunc(document.Nodes, func(n nodeStatus) bool { return n.Cluster == cluster && n.Name == node.Name }) {
				document.Nodes = append(document.Nodes, node)
				nodes = append(nodes, append([]string{cluster}, nodeRow(part.Census, part.Nodes[at])...))
			}
		}
		for at, guest := range own.Guests {
			member := part.Members[at]
			guest.Root, guest.Cluster = orNull(part.RootOf(member)), cluster
			if member.OtherRoot != "" {
				// That root's state was not read.
				guest.Managed, member.Sync = nil, "declared"
			} else if guest.Root == nil && ownersUnknown {
				guest.Managed, member.Sync = nil, "unknown"
			}
			document.Guests = append(document.Guests, guest)
			guests = append(guests, append([]string{part.RootOf(member), cluster}, guestRow(part.Census, member)...))
		}
	}
	if a.json {
		return cmp.Or(printJSON(a, document), incomplete(failedRoots(parts)))
	}
	a.printStatusTables(nodes, guests)
	return incomplete(failedRoots(parts))
}

// noteUnreadSiblings says that the guests shown as unmanaged may belong to a root that cannot be read.
func (a *app) noteUnreadSiblings(overview *watching.Census) {
	unowned := func(member model.Member) bool { return member.Address() == "" && member.OtherRoot == "" }
	if overview.Written.Siblings == nil || !slices.ContainsFunc(overview.Members, unowned) {
		return
	}
	for _, sibling := range overview.Written.Siblings() {
		if sibling.Root == nil {
			a.note("The root %s cannot be read, so its guests show as unmanaged.", sibling.Label())
		}
	}
}

// readAllBackups reads the backups once per client. Backups that cannot be read show as unknown.
func readAllBackups(ctx context.Context, sessions []*session.Session, parts []watching.RootCensus) {
	covers := map[*proxmox.Client]func() *model.Cover{}
	var group sync.WaitGroup
	for i, s := range sessions {
		client, err := s.Cluster()
		if err != nil || parts[i].Err != nil {
			continue
		}
		if covers[client] == nil {
			covers[client] = sync.OnceValue(func() *model.Cover {
				cover, _ := client.Cover(ctx, parts[i].Snapshot)
				return cover
			})
		}
		cover := covers[client]
		group.Go(func() { parts[i].Cover = cover() })
	}
	group.Wait()
}

func (a *app) inventoryOfAll(cmd *cobra.Command, flags inventoryFlags) error {
	ctx, stop := interruptible(cmd)
	defer stop()
	opened, err := a.session.OpenRoots()
	if err != nil {
		return err
	}
	parts, notes, err := scanAllRoots(ctx, opened)
	if err != nil {
		return err
	}
	a.note("%s", strings.Join(notes, "\n"))
	return cmp.Or(a.printInventory(cmd, watching.InventoryOfAll(parts, flags.managed), flags), incomplete(failedRoots(parts)))
}
