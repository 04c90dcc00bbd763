package editing

import (
	"context"
	"sync/atomic"

	"pvefleet/model"
)

// interruption decides which came first, the interrupt or the first write. A save that has started always finishes.
type interruption struct {
	ctx     context.Context
	settled atomic.Bool
}

func (i *interruption) err() error {
	return model.Errorf(i.ctx.Err(), "interrupted: nothing was saved")
}

// unlessInterrupted writes, unless the edit has been interrupted.
func (i *interruption) unlessInterrupted(write func() error) error {
	if i.ctx.Err() != nil || !i.settled.CompareAndSwap(false, true) {
		return i.err()
	}
	err := write()
	if err != nil {
		i.settled.Store(false)
	}
	return err
}

// await returns as soon as the edit ends or is interrupted. An interrupted edit keeps running in the background, and cannot write.
func (i *interruption) await(edit func() (*Proposal, error)) (*Proposal, error) {
	var proposal *Proposal
	done := make(chan error, 1)
	go func() {
		var err error
		proposal, err = edit()
		done <- err
	}()
	select {
	case err := <-done:
		return proposal, err
	case <-i.ctx.Done():
	}
	if i.settled.CompareAndSwap(false, true) {
		return nil, i.err()
	}
	err := <-done
	return proposal, err
}
