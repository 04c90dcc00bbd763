package roots

import (
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
)

// Cluster identifies a cluster. Names are not enough: two clusters often have the same node names and VMIDs.
type Cluster struct {
	// Endpoints are in canonical form. There are none when the address is not known.
	Endpoints []string
	// Nodes holds the names and addresses of nodes that are known to belong to it.
	Nodes []string
	// membership is the name and nodes that the cluster reported, if known.
	membership string
}

// ClusterAt returns the cluster that a connection reaches. The status may be nil.
func ClusterAt(connection model.Connection, status *model.ClusterStatus) Cluster {
	var cluster Cluster
	// An invalid endpoint is reported later, on connecting.
	cluster.Endpoints, _ = connection.Endpoints()
	if status != nil && len(status.NodeIPs) > 0 {
		cluster.membership = fmt.Sprint(status.Name, status.NodeIPs)
		cluster.Nodes = slices.AppendSeq(slices.Collect(maps.Keys(status.NodeIPs)), maps.Values(status.NodeIPs))
	}
	return cluster
}

// ClusterOf returns the cluster that a root's files name.
func ClusterOf(root *config.Root) Cluster {
	cluster := ClusterAt(root.Connection(), nil)
	for _, guest := range root.Guests() {
		if guest.Node != "" && !slices.Contains(cluster.Nodes, guest.Node) {
			cluster.Nodes = append(cluster.Nodes, guest.Node)
		}
	}
	return cluster
}

// Name returns the host and port of its first endpoint, or "".
func (c Cluster) Name() string {
	if len(c.Endpoints) == 0 {
		return ""
	}
	return strings.TrimPrefix(c.Endpoints[0], "https://")
}

// Is reports whether both are known to be the same cluster: they share an endpoint, list the same nodes at the same
// addresses, or the endpoint of one is a node of the other.
func (c Cluster) Is(other Cluster) bool {
	for _, own := range c.Endpoints {
		for _, its := range other.Endpoints {
			if own == its || samePort(own, its) && (c.sameMembers(other) || c.hasNodeAt(own, its) || other.hasNodeAt(its, own)) {
				return true
			}
		}
	}
	return false
}

// samePort separates clusters behind one proxy or tunnel, which may have the same private addresses.
func samePort(a, b string) bool {
	return strings.TrimPrefix(a, "https://"+hostOf(a)) == strings.TrimPrefix(b, "https://"+hostOf(b))
}

func hostOf(endpoint string) string {
	address, err := url.Parse(endpoint)
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(address.Host, ":"+address.Port())
}

func (c Cluster) sameMembers(other Cluster) bool {
	return c.membership != "" && c.membership == other.membership
}

// hasNodeAt requires the two endpoints to differ only in the node, like pve1.lab.example and pve2.lab.example.
func (c Cluster) hasNodeAt(own, endpoint string) bool {
	own, host := strings.Trim(hostOf(own), "[]"), strings.Trim(hostOf(endpoint), "[]")
	if _, err := netip.ParseAddr(host); err == nil {
		return slices.Contains(c.Nodes, own) && slices.Contains(c.Nodes, host)
	}
	_, ownDomain, _ := strings.Cut(own, ".")
	node, domain, _ := strings.Cut(host, ".")
	return domain == ownDomain && slices.ContainsFunc(c.Nodes, func(name string) bool { return strings.EqualFold(name, node) })
}

// mayBe is like Is, but a cluster with an unknown address matches unless all its node names differ.
func (c Cluster) mayBe(other Cluster) bool {
	if len(c.Endpoints) > 0 && len(other.Endpoints) > 0 {
		return c.Is(other)
	}
	shared := slices.ContainsFunc(c.Nodes, func(node string) bool { return slices.Contains(other.Nodes, node) })
	return shared || len(c.Nodes) == 0 || len(other.Nodes) == 0
}

// differsByPort reports whether the two are reached at different ports of one host, as two tunnels are.
func (c Cluster) differsByPort(other Cluster) bool {
	return slices.ContainsFunc(c.Endpoints, func(own string) bool {
		return slices.ContainsFunc(other.Endpoints, func(its string) bool { return own != its && hostOf(own) == hostOf(its) })
	})
}

// firstOfCluster returns, for each cluster, the index of its first occurrence.
func firstOfCluster(clusters []Cluster) []int {
	first := make([]int, len(clusters))
	for i, cluster := range clusters {
		first[i] = i
		for j := range i {
			if low, high := min(first[i], first[j]), max(first[i], first[j]); low != high && cluster.Is(clusters[j]) {
				for k := range first[:i+1] {
					if first[k] == high {
						first[k] = low
					}
				}
			}
		}
	}
	return first
}
