package proxmox

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"

	"pvefleet/model"
)

// currentState is the pseudo-snapshot that Proxmox lists for the guest's current state.
const currentState = "current"

func snapshotPath(guest model.LiveGuest, name string) string {
	return guestPath(guest) + "/snapshot/" + url.PathEscape(name)
}

// Snapshots reads a guest's snapshots, oldest first.
func (c *Client) Snapshots(ctx context.Context, guest model.LiveGuest) ([]model.GuestSnapshot, error) {
	type record struct {
		Name, Parent, Description, SnapState text
		SnapTime, VMState                    number
	}
	records, err := readList[record](ctx, c, "the snapshots of "+nameOf(guest), guestPath(guest)+"/snapshot")
	var snapshots []model.GuestSnapshot
	for _, r := range records {
		if r.Name == "" || r.Name == currentState {
			continue
		}
		snapshots = append(snapshots, model.GuestSnapshot{
			Name: string(r.Name), Parent: string(r.Parent), Description: string(r.Description), Taken: r.SnapTime.time(),
			Memory: r.VMState != 0, Incomplete: r.SnapState != "",
			Current: slices.ContainsFunc(records, func(now record) bool { return now.Name == currentState && now.Parent == r.Name }),
		})
	}
	depths := depthsOf(snapshots)
	slices.SortFunc(snapshots, func(a, b model.GuestSnapshot) int {
		return cmp.Or(a.Taken.Compare(b.Taken), cmp.Compare(depths[a.Name], depths[b.Name]), cmp.Compare(a.Name, b.Name))
	})
	return snapshots, err
}

// depthsOf counts each snapshot's ancestors, to order snapshots taken in the same second.
func depthsOf(snapshots []model.GuestSnapshot) map[string]int {
	parents, depths := map[string]string{}, map[string]int{}
	for _, snapshot := range snapshots {
		parents[snapshot.Name] = snapshot.Parent
	}
	for name, parent := range parents {
		for ; parent != "" && depths[name] < len(snapshots); parent = parents[parent] {
			depths[name]++
		}
	}
	return depths
}

func (c *Client) snapshotNames(ctx context.Context, guest model.LiveGuest) (names []string, err error) {
	snapshots, err := c.Snapshots(ctx, guest)
	for _, snapshot := range snapshots {
		names = append(names, snapshot.Name)
	}
	return names, err
}

// SnapshotConfig reads the configuration that a rollback restores.
func (c *Client) SnapshotConfig(ctx context.Context, guest model.LiveGuest, snapshot model.GuestSnapshot) (model.GuestConfig, error) {
	return c.config(ctx, guest, "snapshot "+snapshot.Name+" of "+nameOf(guest), snapshotPath(guest, snapshot.Name)+"/config")
}

// CanSnapshot asks whether every volume of a guest can be snapshotted.
func (c *Client) CanSnapshot(ctx context.Context, guest model.LiveGuest) (bool, error) {
	path := guestPath(guest) + "/feature?feature=snapshot"
	reply, err := read[struct{ HasFeature number }](ctx, c, "the features of "+nameOf(guest), path)
	return reply.HasFeature != 0, err
}

// CreateSnapshot starts a task that takes a snapshot with this name and description, and with a VM's memory if that is set.
func (c *Client) CreateSnapshot(ctx context.Context, guest model.LiveGuest, snapshot model.GuestSnapshot) (model.Task, error) {
	params := parameters{"snapname": snapshot.Name, "description": snapshot.Description}
	if snapshot.Memory && guest.Kind == model.KindVM {
		params["vmstate"] = "1"
	}
	return c.startTask(ctx, "snapshot "+nameOf(guest), http.MethodPost, guestPath(guest)+"/snapshot", params)
}

// RollBack starts a task that stops a guest and rolls it back. The guest stays off unless the snapshot includes memory.
func (c *Client) RollBack(ctx context.Context, guest model.LiveGuest, snapshot model.GuestSnapshot) (model.Task, error) {
	return c.startTask(ctx, "roll back "+nameOf(guest), http.MethodPost, snapshotPath(guest, snapshot.Name)+"/rollback", nil)
}

// DeleteSnapshot starts a task that deletes a snapshot.
func (c *Client) DeleteSnapshot(ctx context.Context, guest model.LiveGuest, snapshot model.GuestSnapshot) (model.Task, error) {
	return c.startTask(ctx, "delete a snapshot of "+nameOf(guest), http.MethodDelete, snapshotPath(guest, snapshot.Name), nil)
}
