package model

import "errors"

// The classes of failure in reading the cluster. The errors that match them
// under errors.Is carry the cause and the next step in their own text.
var (
	ErrNoEndpoint    = errors.New("no endpoint")
	ErrNoCredentials = errors.New("no credentials")
	ErrUnauthorized  = errors.New("credentials rejected")
	ErrForbidden     = errors.New("permission denied")
	ErrUntrusted     = errors.New("certificate not trusted")
	ErrUnreachable   = errors.New("cluster unreachable")
	ErrNodeDown      = errors.New("node down")
)
