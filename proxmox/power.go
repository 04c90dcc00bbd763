package proxmox

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"pvefleet/model"
)

// Power starts a task that changes a guest's power state. Under HA the task ends before the state changes.
func (c *Client) Power(ctx context.Context, guest model.LiveGuest, action model.PowerAction) (model.Task, error) {
	return c.RequestPower(ctx, model.PowerRequest{Guest: guest, Action: action})
}

// RequestPower is Power with options.
func (c *Client) RequestPower(ctx context.Context, request model.PowerRequest) (model.Task, error) {
	params, action := parameters{}, request.Action
	if request.Timeout > 0 && (action == model.PowerShutdown || action == model.PowerReboot) {
		params["timeout"] = fmt.Sprint(int(max(request.Timeout.Seconds(), 1)))
	}
	if request.Overrule && action == model.PowerStop {
		params["overrule-shutdown"] = "1"
	}
	path := guestPath(request.Guest) + "/status/" + url.PathEscape(string(action))
	return c.startTask(ctx, string(action)+" "+nameOf(request.Guest), http.MethodPost, path, params)
}

// DeleteGuest starts a task that destroys a stopped guest with its disks. Jobs that name it are left as they are.
func (c *Client) DeleteGuest(ctx context.Context, guest model.LiveGuest) (model.Task, error) {
	return c.startTask(ctx, "delete "+nameOf(guest), http.MethodDelete, guestPath(guest), nil)
}
