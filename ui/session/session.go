// Package session turns the global flags into the root, the cluster, Terraform
// and the use cases. It is the wiring that the console and the commands share.
package session

import "pvefleet/model/redact"

// Options holds the flags that every command takes.
type Options struct {
	Dir           string
	VarFiles      []string
	Terraform     string
	Endpoint      string
	CAFile        string
	Offline       bool
	BackendConfig []string
	Parallelism   int
	Force         bool
	ReadOnly      bool
	// SearchDir is where the console looks for other roots. If it is empty, no others are offered.
	SearchDir string
	// AllRoots opens every root in and below Dir. It stays set in the session of each.
	AllRoots bool
	// among is set if the root was opened together with others.
	among *Roots
}

// Session opens things on demand, so that each view works without the other two.
// Its methods are safe for concurrent use.
type Session struct {
	Options
	// Redactor collects the secrets of each root and connection that is opened.
	Redactor *redact.Redactor

	runners runnerCache

	setup setup
	link  link
	// opened caches the result of OpenRoots.
	opened *Roots
}

// New returns a session on these options. It reads nothing yet.
func New(options Options) *Session {
	if options.among != nil {
		return &Session{Options: options, Redactor: options.among.redactor}
	}
	return &Session{Options: options, Redactor: redact.New()}
}
