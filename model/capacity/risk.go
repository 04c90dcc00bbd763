package capacity

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/group"
	"pvefleet/model/lists"
)

// Loss is what would happen to a node's running guests if the node failed.
type Loss struct {
	Node string
	// NoRoom names the guests that the other nodes have no room for, and Short is their memory.
	NoRoom []string
	Short  model.Size
	// Tied names those that no other node suits, and Local those whose disks would first have to be restored there.
	Tied, Local []string
}

// Losses simulates the failure of each online node. It needs at least two that report their memory.
func (c *Cluster) Losses() (losses []Loss, known bool) {
	online := lists.Keep(c.nodes, model.Node.Online)
	if len(online) < 2 || slices.ContainsFunc(online, func(node model.Node) bool { return node.Memory == 0 }) {
		return nil, false
	}
	for i, node := range online {
		losses = append(losses, c.clone().lose(node.Name, slices.Concat(online[:i], online[i+1:])))
	}
	return losses, true
}

func (c *Cluster) lose(name string, others []model.Node) Loss {
	loss := Loss{Node: name}
	var movable []int
	for i, guest := range c.guests {
		switch {
		case guest.Node != name || !guest.Started:
		case !slices.ContainsFunc(others, func(node model.Node) bool { return c.whyUnsuitable(guest, node) == "" }):
			loss.Tied = append(loss.Tied, guest.label())
		default:
			movable = append(movable, i)
			if len(c.localDatastores(guest)) > 0 {
				loss.Local = append(loss.Local, guest.label())
			}
		}
	}
	for i, node := range c.place(movable, others, packing{tight: true}) {
		if guest := c.guests[movable[i]]; node == "" {
			loss.NoRoom, loss.Short = append(loss.NoRoom, guest.label()), loss.Short+guest.Memory()
		}
	}
	return loss
}

func (g Guest) label() string { return cmp.Or(g.Name, g.Address, strconv.Itoa(g.VMID)) }

// Shortfall lists the guests that do not fit: "no room for db-01, db-02 (96G)". It is "" if all fit.
func (l Loss) Shortfall() string {
	if len(l.NoRoom) == 0 {
		return ""
	}
	return fmt.Sprintf("no room for %s (%s)", Some(l.NoRoom), l.Short)
}

// Some lists the first few names and counts the rest.
func Some(names []string) string { return model.FirstNames(names, 3) }

// Risks warns about node failures that the cluster could survive before some changes, but not after them.
func Risks(before, after *Cluster) []model.Finding {
	return slices.Concat(lostReserve(before, after), groupsMovedToOneNode(before, after))
}

func lostReserve(before, after *Cluster) []model.Finding {
	short := func(loss Loss) bool { return len(loss.NoRoom) > 0 }
	losses, _ := after.Losses()
	if losses = slices.DeleteFunc(losses, func(loss Loss) bool { return !short(loss) }); len(losses) == 0 {
		return nil
	}
	if earlier, _ := before.Losses(); slices.ContainsFunc(earlier, short) {
		return nil
	}
	worst := slices.MaxFunc(losses, func(a, b Loss) int { return cmp.Compare(a.Short, b.Short) })
	return []model.Finding{{
		Code: "no-spare-node", Severity: model.Warning, Subject: worst.Node,
		Message: fmt.Sprintf("the cluster could no longer lose any one node: without %s there is %s", worst.Node, worst.Shortfall()),
		Fix:     "Reduce memory, or stop or remove other guests. pvefleet fit shows what is free.",
	}}
}

func groupsMovedToOneNode(before, after *Cluster) (findings []model.Finding) {
	if len(after.nodes) < 2 {
		return nil
	}
	var known map[string]bool
	for _, g := range after.Groups() {
		node, names := after.onlyNode(g)
		if node == "" {
			continue
		}
		if known == nil {
			known = before.groupsOnOneNode()
		}
		if !known[g.Label()] && !known[strings.Join(names, " ")] {
			findings = append(findings, model.Finding{
				Code: "group-on-one-node", Severity: model.Warning, Subject: g.Name,
				Message: fmt.Sprintf("all %d running guests %s would be on %s (%s), and go down with it", len(names), g.Label(), node, Some(names)),
				Fix:     "Put one of them on another node.",
			})
		}
	}
	return findings
}

// groupsOnOneNode contains each group that is on one node, under its label and under its members' names, as either may change.
func (c *Cluster) groupsOnOneNode() map[string]bool {
	known := map[string]bool{}
	for _, g := range c.Groups() {
		if node, names := c.onlyNode(g); node != "" {
			known[g.Label()], known[strings.Join(names, " ")] = true, true
		}
	}
	return known
}

// onlyNode returns the node of a group's running guests, if there are several, all on it, and one is managed.
func (c *Cluster) onlyNode(g group.Group) (node string, names []string) {
	managed := false
	for _, member := range g.Members {
		if guest := c.guests[member]; guest.Started {
			if guest.Node == "" || cmp.Or(node, guest.Node) != guest.Node {
				return "", nil
			}
			node, names, managed = guest.Node, append(names, guest.label()), managed || guest.Address != ""
		}
	}
	if len(names) < 2 || !managed {
		return "", nil
	}
	slices.Sort(names)
	return node, names
}
