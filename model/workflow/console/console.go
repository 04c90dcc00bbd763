// Package console opens a VM's serial console or a container's console, or says why it cannot.
package console

import (
	"context"
	"errors"
	"fmt"
	"io"

	"pvefleet/model"
)

// ErrReadOnly refuses a console, since typing into one can change the guest.
var ErrReadOnly = model.Errorf(model.ErrRefused, "--read-only allows no console, as it can change the guest: run without the flag")

// Stream is an open console. Read gives the guest's output and ends with io.EOF, and Write types.
type Stream interface {
	io.ReadWriteCloser
	Resize(columns, rows int) error
}

// Cluster is the part of the Proxmox API that is read before a console opens.
type Cluster interface {
	IsRunning(ctx context.Context, guest model.LiveGuest) (bool, error)
	Config(ctx context.Context, guest model.LiveGuest) (model.GuestConfig, error)
	Pending(ctx context.Context, guest model.LiveGuest) ([]model.PendingChange, error)
	WebLink(guest model.LiveGuest) string
}

// Opener opens consoles.
type Opener struct {
	Cluster  Cluster
	Connect  func(ctx context.Context, guest model.LiveGuest) (Stream, error)
	ReadOnly bool
}

// Unavailable is a console that cannot be opened here. The web interface may still have one.
type Unavailable struct {
	Cause error
	Link  string
}

func (u *Unavailable) Error() string {
	return fmt.Sprintf("%v\nIn the web interface: %s", u.Cause, u.Link)
}

func (u *Unavailable) Unwrap() error { return u.Cause }

// Link returns the guest's page in the web interface.
func (o Opener) Link(member model.Member) (string, error) {
	if member.Live == nil {
		return "", fmt.Errorf("the cluster does not list %s: it is not created yet, or the credentials cannot see it", member.Label())
	}
	return o.Cluster.WebLink(*member.Live), nil
}

// Check returns the error that Open would fail with. It only reads.
func (o Opener) Check(ctx context.Context, member model.Member) error {
	if o.ReadOnly {
		return ErrReadOnly
	}
	if _, err := o.Link(member); err != nil {
		return err
	}
	return o.withLink(member, o.checkGuest(ctx, *member.Live, member.Label()))
}

// Open connects to the guest's console. ctx bounds only the opening. The caller must close the stream.
func (o Opener) Open(ctx context.Context, member model.Member) (Stream, error) {
	if err := o.Check(ctx, member); err != nil {
		return nil, err
	}
	stream, err := o.Connect(ctx, *member.Live)
	if err != nil {
		return nil, o.withLink(member, err)
	}
	return stream, nil
}

func (o Opener) withLink(member model.Member, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return &Unavailable{Cause: err, Link: o.Cluster.WebLink(*member.Live)}
}

func (o Opener) checkGuest(ctx context.Context, guest model.LiveGuest, name string) error {
	switch {
	case guest.Template:
		return fmt.Errorf("%s is a template, which has no console", name)
	case guest.NodeDown:
		return model.Errorf(model.ErrNodeDown, "%s is on %s, which is offline: bring the node back", name, guest.Node)
	}
	// The list of guests lags a start by up to 10 s, and a boot is what people want to watch.
	if running, err := o.Cluster.IsRunning(ctx, guest); err != nil {
		return err
	} else if !running {
		return fmt.Errorf("%s is stopped, so it has no console: start it first", name)
	}
	if guest.Kind != model.KindVM {
		return nil
	}
	return o.checkSerialPort(ctx, guest, name)
}

func (o Opener) checkSerialPort(ctx context.Context, guest model.LiveGuest, name string) error {
	config, err := o.Cluster.Config(ctx, guest)
	if err != nil {
		return err
	}
	pending, err := o.Cluster.Pending(ctx, guest)
	switch {
	case err != nil:
		return err
	case config.WithoutPending(pending).HasSerialPort():
		return nil
	case config.HasSerialPort():
		return fmt.Errorf("%s has no serial port yet: the one that was added takes effect at its next reboot", name)
	}
	return fmt.Errorf("%s has no serial port, so its console cannot be shown in a terminal. "+
		"Add a serial port (socket) to the VM and reboot it", name)
}
