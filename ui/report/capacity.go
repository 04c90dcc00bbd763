package report

import (
	"cmp"
	"fmt"
	"slices"

	"pvefleet/model"
	"pvefleet/model/capacity"
)

// Reserve says in one line whether the cluster could lose any one node, and reports whether it has the room.
func Reserve(losses []capacity.Loss) (text string, roomy bool) {
	if len(losses) == 0 {
		return "Unknown if it could lose a node: that needs two online nodes that report their memory", false
	}
	if worst := slices.MaxFunc(losses, func(a, b capacity.Loss) int { return cmp.Compare(a.Short, b.Short) }); len(worst.NoRoom) > 0 {
		return fmt.Sprintf("Could not lose %s: %s", worst.Node, worst.Shortfall()), false
	}
	bound := 0
	for _, loss := range losses {
		bound += len(loss.Tied) + len(loss.Local)
	}
	if text = "Has room to lose any one node"; bound > 0 {
		text += separator + model.Count(bound, "guest") + " with local disks or devices"
	}
	return text, true
}

// NodeLoss describes what would happen to a node's guests if it failed.
func NodeLoss(loss capacity.Loss) string {
	text := "If it were lost: " + cmp.Or(loss.Shortfall(), "the other nodes have room")
	if len(loss.Tied) > 0 {
		text += separator + "no other node suits " + capacity.Some(loss.Tied)
	}
	if len(loss.Local) > 0 {
		text += separator + "local disks: " + capacity.Some(loss.Local)
	}
	return text
}
