package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"pvefleet/model"
	"pvefleet/model/workflow/watching"
	"pvefleet/proxmox"
	"pvefleet/ui/session"
)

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
