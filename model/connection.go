package model

import "net/netip"

// Connection says how to reach the cluster's API.
type Connection struct {
	// Endpoint and Failover each hold one address or a comma-separated list.
	Endpoint string
	Failover string
	Insecure bool
	CAFile   string
	// Token has the form user@realm!id=secret, and is preferred to a ticket and a password.
	Token              string
	Ticket, CSRFToken  string
	Username, Password string
	// Unreadable says why a setting of the provider block could not be evaluated.
	Unreadable string
	// Floating contains the root's reserved addresses, such as a virtual one that moves between guests.
	Floating []netip.Addr
	// SSH is the provider's ssh block, or nil when there is none.
	SSH *SSHSettings
	// ReadOnly makes the client refuse every write.
	ReadOnly bool
}

// SSHSettings is how the provider logs in to a node to upload a snippet.
type SSHSettings struct {
	Username    string
	Agent       bool
	HasKey      bool
	HasPassword bool
	// Nodes maps a node's name to its host:port.
	Nodes map[string]string
}

// Backend is where a root keeps its state.
type Backend struct {
	// Type is "local" when the root names none.
	Type     string
	Settings Attributes
}
