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

// await waits for the guests, and returns an error that ends the roll unless they all come back.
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
		return rollEnded{journal.Outcome{Result: journal.Failed}}
	}
	r.passed = append(r.passed, guests...)
	return ctx.Err()
}

// withVMIDs fills in the VMIDs that the cluster chose.
func (r *roller) withVMIDs(ctx context.Context, guests []health.Guest) ([]health.Guest, error) {
	if !slices.ContainsFunc(guests, func(guest health.Guest) bool { return guest.Spec.VMID <= 0 }) {
		return guests, nil
	}
	state, err := readState(ctx, r.s.Terraform)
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
	status := report.Health
	if status.State == model.HealthDown {
		// It may quote the check or cloud-init.
		status.Detail = r.s.Redactor.Source(redact.Printable(r.s.Redactor.Source(status.Detail)))
	}
	message := status.Name + " is " + string(status.State)
	if status.Detail != "" {
		message += ": " + status.Detail
	}
	r.s.Emit(model.Event{Kind: model.EventHealth, Address: report.Guest.Address, Health: &status, Message: message})
}
