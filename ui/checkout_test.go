package ui

import (
	"testing"

	"pvefleet/model"
	"pvefleet/model/workflow/checkout"
)

func TestHeaderShowsTheCheckoutAndAWrongVariableFile(t *testing.T) {
	c := openFleet(t, 1)
	c.frame.checkout.checkoutRead = checkoutRead{
		status:       &checkout.Status{Branch: "main", Upstream: "origin/main", Behind: 1, Files: make([]checkout.File, 2)},
		wrongVarFile: &model.Finding{Message: "the state belongs to prod.tfvars, not to staging.tfvars"},
	}
	c.send(c.frame.fleet).golden("checkout")
}
