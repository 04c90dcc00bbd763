package proxmox

import (
	"context"
	"encoding/json"
	"fmt"

	"pvefleet/model"
)

// FileSystems reads how full a running guest's file systems are: all of a VM's, through its agent, or a container's root.
func (c *Client) FileSystems(ctx context.Context, guest model.LiveGuest) ([]model.FileSystem, error) {
	what := "the file systems of " + nameOf(guest)
	if guest.Kind == model.KindLXC {
		status, err := read[struct{ Disk, MaxDisk number }](ctx, c, what, guestPath(guest)+"/status/current")
		if err != nil {
			return nil, err
		}
		return []model.FileSystem{{Mount: "/", Used: status.Disk.size(), Total: status.MaxDisk.size()}}, nil
	}
	var reply struct{ Result json.RawMessage }
	if err := c.getFromAgent(ctx, guest, guestPath(guest)+"/agent/get-fsinfo", &reply); err != nil {
		return nil, c.explain(ctx, what, err)
	}
	var reported []reportedFileSystem
	// The guest controls this response, so use whatever can be decoded.
	if _ = json.Unmarshal(reply.Result, &reported); reported == nil {
		return nil, fmt.Errorf("cannot read %s: its agent does not list them", what)
	}
	systems := make([]model.FileSystem, len(reported))
	for i, r := range reported {
		systems[i] = model.FileSystem{Mount: string(r.MountPoint), Type: string(r.Type), Used: r.Used.size(), Total: r.Total.size()}
	}
	return systems, nil
}

type reportedFileSystem struct {
	MountPoint, Type text
	Used             number `json:"used-bytes"`
	Total            number `json:"total-bytes"`
}
