package watching

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

type sharedVars struct {
	Reserved map[string]string   `json:"reserved_addresses,omitempty"`
	Absent   map[string][]string `json:"absent_hosts,omitempty"`
}

// scriptEntry is a group, or the _meta entry, of Ansible's dynamic inventory protocol.
type scriptEntry struct {
	Hosts    []string            `json:"hosts,omitempty"`
	Children []string            `json:"children,omitempty"`
	Vars     sharedVars          `json:"vars,omitzero"`
	HostVars map[string]HostVars `json:"hostvars,omitzero"`
}

func (i Inventory) hostVars() map[string]HostVars {
	vars := make(map[string]HostVars, len(i.Hosts))
	for _, host := range i.Hosts {
		vars[host.Name] = host.HostVars
	}
	return vars
}

// MarshalJSON writes the answer to --list.
func (i Inventory) MarshalJSON() ([]byte, error) {
	// Ansible takes an entry with neither hosts nor children for a host, so "all" always has a child.
	all := scriptEntry{Children: append(slices.Sorted(maps.Keys(i.Groups)), "ungrouped"), Vars: sharedVars{i.Reserved, i.Absent}}
	for _, host := range i.Hosts {
		all.Hosts = append(all.Hosts, host.Name)
	}
	document := map[string]scriptEntry{"_meta": {HostVars: i.hostVars()}, "all": all}
	for name, hosts := range i.Groups {
		document[name] = scriptEntry{Hosts: hosts}
	}
	return json.Marshal(document)
}

// YAML writes a static inventory file.
func (i Inventory) YAML() (string, error) {
	type group struct {
		Hosts map[string]struct{} `json:"hosts"`
	}
	var document struct {
		All struct {
			Vars     sharedVars          `json:"vars"`
			Hosts    map[string]HostVars `json:"hosts"`
			Children map[string]group    `json:"children"`
		} `json:"all"`
	}
	document.All.Vars, document.All.Hosts, document.All.Children = sharedVars{i.Reserved, i.Absent}, i.hostVars(), map[string]group{}
	for name, hosts := range i.Groups {
		document.All.Children[name] = group{Hosts: map[string]struct{}{}}
		for _, host := range hosts {
			document.All.Children[name].Hosts[host] = struct{}{}
		}
	}
	asJSON, err := json.Marshal(document)
	if err != nil {
		return "", err
	}
	// JSON is valid YAML. Parsing it keeps the order of the fields and the quotes around each string.
	var tree yaml.Node
	if err := yaml.Unmarshal(asJSON, &tree); err != nil {
		return "", err
	}
	toBlockStyle(tree.Content[0], "")
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err = errors.Join(encoder.Encode(&tree), encoder.Close())
	return text.String(), err
}

// toBlockStyle turns the parsed JSON value of a key into indented YAML. Names and values keep their quotes:
// Ansible reads YAML 1.1, in which an IPv6 address that has only digits is a number in base 60.
func toBlockStyle(node *yaml.Node, key string) {
	if node.Tag == "!!null" {
		*node = yaml.Node{Kind: yaml.SequenceNode}
	}
	if node.Kind != yaml.ScalarNode || key == "proxmox_kind" {
		node.Style = 0
	}
	hasNames := slices.Contains([]string{"hosts", "children", "reserved_addresses", "absent_hosts"}, key)
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		field := ""
		if !hasNames {
			field, node.Content[i].Style = node.Content[i].Value, 0
		}
		toBlockStyle(node.Content[i+1], field)
	}
}

// SSHConfig writes a file for ssh's Include.
func (i Inventory) SSHConfig() string {
	blocks := make([]string, len(i.Hosts))
	for at, host := range i.Hosts {
		blocks[at] = fmt.Sprintf("Host %s\n  HostName %s\n", host.Name, host.IP)
		if host.User != "" {
			blocks[at] += "  User " + host.User + "\n"
		}
	}
	return strings.Join(blocks, "\n")
}
