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

// The classes of failure in changing the cluster. After any error but ErrOutcomeUnknown, the request had no effect.
var (
	// ErrReadOnly refuses a write before it is sent.
	ErrReadOnly = Errorf(ErrRefused, "--read-only allows no change to the cluster: leave the flag out")
	// ErrOutcomeUnknown means that a write was sent and not answered. Look at the node's tasks before sending it again.
	ErrOutcomeUnknown = errors.New("outcome unknown")
	// ErrGuestMoved means that the guest is no longer on the node that was queried.
	ErrGuestMoved = errors.New("guest moved")
)

// IsOutage reports whether the cluster or a node did not answer, so that a later try may succeed.
func IsOutage(err error) bool { return errors.Is(err, ErrUnreachable) || errors.Is(err, ErrNodeDown) }

// IsDenied reports whether the login or one of its privileges was refused, which a retry cannot fix.
func IsDenied(err error) bool { return errors.Is(err, ErrUnauthorized) || errors.Is(err, ErrForbidden) }
