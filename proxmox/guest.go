package proxmox

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unique"

	"pvefleet/model"
	"pvefleet/model/redact"
)

// passwordKey is masked by Proxmox, and masked again here in case a version does not.
const passwordKey, masked = "cipassword", "********"

// Config reads a guest's configuration, with pending changes applied, as the provider reads it.
func (c *Client) Config(ctx context.Context, guest model.LiveGuest) (model.GuestConfig, error) {
	return c.config(ctx, guest, "the configuration of "+nameOf(guest), guestPath(guest)+"/config")
}

func (c *Client) config(ctx context.Context, guest model.LiveGuest, what, path string) (model.GuestConfig, error) {
	var settings map[string]configValue
	err := c.limits.of(guest.Node).reads.hold(ctx, func() (err error) {
		settings, err = read[map[string]configValue](ctx, c, what, path)
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(settings) == 0 {
		return nil, c.notProxmox(what, "its response is empty")
	}
	config := make(model.GuestConfig, len(settings))
	for key, value := range settings {
		// Every guest has much the same keys, and the console keeps them all.
		config[unique.Make(redact.Printable(key)).Value()] = maskPassword(key, value.text)
		for i, entry := range value.idMap {
			config["idmap"+strconv.Itoa(i)] = string(entry)
		}
	}
	return config, nil
}

// configValue is one value of a configuration. A container's raw LXC lines come as a list of pairs, and only its ID map is kept.
type configValue struct {
	text  text
	idMap []text
}

func (s *configValue) UnmarshalJSON(data []byte) error {
	var lines [][2]text
	if data[0] == '[' && json.Unmarshal(data, &lines) == nil {
		for _, line := range lines {
			if line[0] == "lxc.idmap" {
				s.idMap = append(s.idMap, line[1])
			}
		}
	}
	// NUL separates a container's environment variables.
	s.text = text(redact.Printable(strings.ReplaceAll(scalar(data), "\x00", " ")))
	return nil
}

// Pending reads the settings that wait for the guest's next start.
func (c *Client) Pending(ctx context.Context, guest model.LiveGuest) ([]model.PendingChange, error) {
	type setting struct {
		Key, Value text
		Pending    *text
		Delete     number
	}
	settings, err := readList[setting](ctx, c, "the pending changes of "+nameOf(guest), guestPath(guest)+"/pending")
	var changes []model.PendingChange
	for _, s := range settings {
		if s.Pending == nil && s.Delete == 0 {
			continue
		}
		change := model.PendingChange{Key: string(s.Key), Current: maskPassword(string(s.Key), s.Value), Delete: s.Delete != 0}
		if s.Pending != nil {
			change.Next = maskPassword(change.Key, *s.Pending)
		}
		changes = append(changes, change)
	}
	slices.SortFunc(changes, func(a, b model.PendingChange) int { return cmp.Compare(a.Key, b.Key) })
	return changes, err
}

func maskPassword(key string, value text) string {
	if key == passwordKey && value != "" {
		return masked
	}
	return string(value)
}

// History reads a guest's CPU and memory over the last hour, oldest first.
func (c *Client) History(ctx context.Context, guest model.LiveGuest) ([]model.Sample, error) {
	return c.history(ctx, nameOf(guest), guestPath(guest))
}

// NodeHistory reads a node's CPU and memory over the last hour, oldest first.
func (c *Client) NodeHistory(ctx context.Context, node string) ([]model.Sample, error) {
	return c.history(ctx, node, nodePath(node))
}

func (c *Client) history(ctx context.Context, owner, path string) ([]model.Sample, error) {
	type point struct {
		Time                           number
		CPU                            *number
		Mem, MaxMem, MemUsed, MemTotal number
	}
	points, err := readList[point](ctx, c, "the history of "+owner, path+"/rrddata?timeframe=hour&cf=AVERAGE")
	var samples []model.Sample
	for _, p := range points {
		sample := model.Sample{At: p.Time.time(), Measured: p.CPU != nil}
		if sample.Measured {
			sample.CPU = float64(*p.CPU)
		}
		if total := cmp.Or(p.MaxMem, p.MemTotal); total > 0 {
			sample.Memory = float64(cmp.Or(p.Mem, p.MemUsed) / total)
		}
		samples = append(samples, sample)
	}
	slices.SortStableFunc(samples, func(a, b model.Sample) int { return a.At.Compare(b.At) })
	return samples, err
}

// IsRunning asks the guest's node whether it is powered on. The cluster's list lags by several seconds.
func (c *Client) IsRunning(ctx context.Context, guest model.LiveGuest) (bool, error) {
	what := "the status of " + nameOf(guest)
	reply, err := read[struct{ Status text }](ctx, c, what, guestPath(guest)+"/status/current")
	if err == nil && reply.Status == "" {
		err = c.notProxmox(what, unexpectedFormat)
	}
	return err == nil && reply.Status != "stopped", err
}
