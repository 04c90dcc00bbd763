package proxmox

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	pve "github.com/luthermonson/go-proxmox"

	"pvefleet/model"
)

type versionReply struct{ Version text }

// Version reads the Proxmox VE version of the node that answers, such as "9.0.3".
func (c *Client) Version(ctx context.Context) (string, error) {
	reply, err := read[versionReply](ctx, c, "the version", "/version")
	return string(reply.Version), err
}

// NodeVersion reads one node's Proxmox VE version. Nodes differ during an upgrade.
func (c *Client) NodeVersion(ctx context.Context, node string) (string, error) {
	reply, err := read[versionReply](ctx, c, "the version of "+node, nodePath(node)+"/version")
	return string(reply.Version), err
}

// Permissions reads the caller's own privileges. A caller with none gets an empty map, never nil.
func (c *Client) Permissions(ctx context.Context) (model.Permissions, error) {
	reply, err := read[map[text]map[text]number](ctx, c, "the permissions", "/access/permissions")
	if err != nil {
		return nil, err
	}
	permissions := model.Permissions{}
	for path, privileges := range reply {
		permissions[string(path)] = map[string]bool{}
		for privilege, propagates := range privileges {
			permissions[string(path)][string(privilege)] = propagates != 0
		}
	}
	return permissions, nil
}

// ClusterStatus reads the cluster's name and quorum. It needs Sys.Audit on /.
func (c *Client) ClusterStatus(ctx context.Context) (model.ClusterStatus, error) {
	type member struct {
		Type, Name, IP text
		Quorate        number
	}
	const what = "the cluster's status"
	members, err := readList[member](ctx, c, what, "/cluster/status")
	if err != nil {
		return model.ClusterStatus{}, err
	}
	if len(members) == 0 {
		return model.ClusterStatus{}, c.notProxmox(what, "it lists no node")
	}
	status := model.ClusterStatus{Quorate: true, NodeIPs: map[string]string{}}
	for _, m := range members {
		switch m.Type {
		case "cluster":
			status.Name, status.Quorate = string(m.Name), m.Quorate != 0
		case "node":
			status.NodeIPs[string(m.Name)] = string(m.IP)
		}
	}
	return status, nil
}

// Bridges reads the bridges and SDN networks on a node that the caller may see.
func (c *Client) Bridges(ctx context.Context, node string) ([]string, error) {
	bridges, err := c.BridgeDetails(ctx, node)
	var names []string
	for _, bridge := range bridges {
		names = append(names, bridge.Name)
	}
	slices.Sort(names)
	return names, err
}

// BridgeDetails is Bridges with the state and the VLANs of each.
func (c *Client) BridgeDetails(ctx context.Context, node string) ([]model.Bridge, error) {
	type device struct {
		Iface, Type, CIDR, CIDR6, Address text
		Active                            number
		Ports                             text   `json:"bridge_ports"`
		VLANs                             text   `json:"bridge_vids"`
		VLANAware                         number `json:"bridge_vlan_aware"`
	}
	devices, err := readList[device](ctx, c, "the bridges of "+node, nodePath(node)+"/network?type=any_bridge")
	var bridges []model.Bridge
	for _, d := range devices {
		if d.Iface != "" {
			bridges = append(bridges, model.Bridge{
				// Only Linux bridges are reliably listed with their state.
				Name: string(d.Iface), Active: d.Active != 0 || d.Type != "bridge", VLANAware: d.VLANAware != 0, VLANs: string(d.VLANs),
				Isolated: d.Type == "bridge" && d.Ports+d.CIDR+d.CIDR6+d.Address == "",
			})
		}
	}
	return bridges, err
}

// Volumes reads the ids of the volumes in a datastore.
func (c *Client) Volumes(ctx context.Context, datastore model.Datastore) ([]string, error) {
	path := contentPath(datastore.Node, datastore.Name)
	volumes, err := readList[struct{ VolID text }](ctx, c, "the content of "+datastore.Name+" on "+datastore.Node, path)
	ids := make([]string, len(volumes))
	for i, volume := range volumes {
		ids[i] = string(volume.VolID)
	}
	return ids, err
}

// VMIDTaken asks whether a VMID is in use, even by a guest that the caller cannot see.
func (c *Client) VMIDTaken(ctx context.Context, vmid int) (bool, error) {
	var free number
	err := c.get(ctx, "/cluster/nextid?vmid="+strconv.Itoa(vmid), &free)
	refusal, refused := pve.AsAPIError(err)
	if refused && refusal.StatusCode == http.StatusBadRequest && strings.Contains(refusal.Error(), "already exists") {
		return true, nil
	}
	return false, c.explain(ctx, "whether VMID "+strconv.Itoa(vmid)+" is free", err)
}
