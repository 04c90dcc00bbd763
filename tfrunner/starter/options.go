// Package starter writes a new Terraform root: one set of .tf files, the settings
// of the chosen starter, and for Kubernetes the Ansible roles.
package starter

import "pvefleet/model/workflow/starting"

// Aliases, so that a non-interactive caller needs only this package.
type (
	// Options are the settings of a new root.
	Options = starting.Blueprint
	// Guest is one entry of a map of guests.
	Guest = starting.Guest
	// SSH is how the provider logs in to the nodes.
	SSH = starting.SSH
	// HostPort is where a node's SSH server listens.
	HostPort = starting.HostPort
	// S3 is a bucket for the state.
	S3 = starting.S3
)

// The starters.
const (
	Cloud      = starting.Cloud
	Windows    = starting.Windows
	Kubernetes = starting.Kubernetes
)
