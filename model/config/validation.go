package config

import (
	"cmp"
	"fmt"
	"strings"

	"pvefleet/model"
	"pvefleet/model/tfaddr"
)

// CodeMissingVariable is the code of the finding for a variable of the root that nothing sets.
const CodeMissingVariable = "missing-variable"

const (
	codeUnknownGuests      = "unknown-guests"
	codeModuleMissing      = "module-missing"
	codeModuleNotInstalled = "module-not-installed"
)

// HidesGuests reports whether a finding means that the root may declare more guests than it lists.
func HidesGuests(finding model.Finding) bool {
	return finding.Code == codeUnknownGuests || finding.Code == codeModuleMissing || finding.Code == codeModuleNotInstalled
}

// validate runs a variable's validation blocks.
func (m *moduleInstance) validate(variable *block) {
	v := m.valueOf(variable)
	checkedName := "variable " + variable.Labels[0]
	if m.call != nil {
		checkedName = fmt.Sprintf("argument %s of %s", variable.Labels[0], m.call.address)
	}
	for _, rule := range variable.blocks("validation") {
		if outcome := m.scope().check(rule, checkedName, ""); outcome != nil && outcome.partial && !v.partial && m.call == nil {
			m.report(model.Finding{
				Code: "validation-deferred", Severity: model.Note,
				Message: fmt.Sprintf("a rule for %s is checked at plan time: %s", checkedName, outcome.why),
				Fix:     fmt.Sprintf("Run `pvefleet plan` to check the rule at %s.", rule.Location),
			})
		}
	}
}

func (i *instance) checkPreconditions() {
	for _, rule := range i.block.Child("lifecycle").blocks("precondition") {
		i.scope.check(rule, i.address, i.address)
	}
}

// check reports a rule that is false, and returns its outcome. One that cannot be evaluated is left to the plan.
func (s scope) check(rule *Node, checkedName, address string) *value {
	condition := rule.Child("condition")
	if condition == nil {
		return nil
	}
	const costly = "it is too slow to check before a plan"
	if s.costly[rule] {
		return unknown(costly)
	}
	s.trying, s.checking, s.spentHere = true, true, 0
	outcome, err := s.place(condition)
	if s.overspentHere() {
		s.costly[rule], s.spentHere = true, 0
		return unknown(costly)
	}
	if err != nil {
		return unknown(err.Error())
	}
	if textOf(outcome.cty) != "false" {
		return outcome
	}
	explanation := "its condition is false"
	if written := rule.Child("error_message"); written != nil {
		if message, err := s.place(written); err == nil && !message.secret {
			explanation = cmp.Or(strings.Join(strings.Fields(s.withoutSecrets(textOf(message.cty))), " "), explanation)
		}
	}
	message := fmt.Sprintf("%s fails its %s: %s", checkedName, rule.Key, explanation)
	if tfaddr.IsPlumbing(address) {
		message = "a precondition fails: " + explanation
	}
	s.report(model.Finding{
		Code: "validation", Severity: model.Blocker, Address: address, Subject: condition.Text(), Message: message,
		Fix: fmt.Sprintf("Change the value so that it meets the rule at %s.", rule.Location),
	})
	return outcome
}
