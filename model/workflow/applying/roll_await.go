package applying

import (
	"context"
	"fmt"
	"slices"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/health"
)

// await ends the roll unless all the guests come back.
func (r *roller) await(ctx context.Context, guests []health.Guest) error {
	if len(guests) == 0 {
		return nil
	}
	guests, err := r.withVMIDs(ctx, guests)
	if err != nil {
		return err
	}
	cluster, err := r.s.Cluster()
	if err != nil {
		return err
	}
	gate := health.Gate{Cluster: cluster, Wait: r.Wait}
	if r.Check != "" {
		gate.Check = func(ctx context.Context, env []string) error { return r.s.Check(ctx, r.Check, env) }
	}
	if down := gate.Pass(ctx, guests, r.report); len(down) > 0 {
		return endedWith{journal.Outcome{Result: journal.Failed}}
	}
	r.passed = append(r.passed, guests...)
	return ctx.Err()
}

// withVMIDs fills in the VMIDs that the cluster chose.
func (r *roller) withVMIDs(ctx context.Context, guests []health.Guest) ([]health.Guest, error) {
	if !slices.ContainsFunc(guests, func(guest health.Guest) bool { return guest.Spec.VMID <= 0 }) {
		return guests, nil
	}
	state, err := r.state(ctx)
	if err != nil {
		return nil, fmt.Errorf("the state could not be read for the VMIDs of the new guests: %w", err)
	}
	recorded, guests := recordedGuests(state), slices.Clone(guests)
	for i := range guests {
		if guest := &guests[i]; guest.Spec.VMID <= 0 {
			guest.Spec.VMID = recorded[guest.Address].VMID
		}
	}
	return guests, nil
}

func (r *roller) report(report health.Report) {
	told := report.Health
	if told.State == model.HealthDown {
		// It may quote the check or cloud-init.
		told.Detail = r.s.Redactor.Source(redact.Printable(r.s.Redactor.Source(told.Detail)))
	}
	message := told.Name + " is " + string(told.State)
	if told.Detail != "" {
		message += ": " + told.Detail
	}
	r.s.Emit(model.Event{Kind: model.EventHealth, Address: report.Guest.Address, Health: &told, Message: message})
}
