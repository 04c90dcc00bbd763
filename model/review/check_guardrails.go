package review

import (
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/check"
)

// refusedByProxmox lists the guardrail findings that make an apply fail. The others are only warnings here.
var refusedByProxmox = strings.Fields(`invalid-name invalid-tag invalid-vlan invalid-address invalid-gateway invalid-memory
	address-no-prefix balloon-above-memory unknown-node unknown-datastore datastore-content unknown-bridge
	unknown-template too-many-cores disk-below-template disk-shrink`)

// knownFromThePlan lists the guardrails that are skipped, because the review has exact checks for them.
var knownFromThePlan = strings.Fields(`duplicate-vmid vmid-handover foreign-vmid node-offline no-address`)

// checkGuardrails runs the form's checks on the guests as they will be after the apply.
func (r *reviewer) checkGuardrails() {
	var fleet check.Fleet
	var kept model.State
	for _, resource := range r.plan.resources {
		switch {
		case resource.after == nil || resource.actions.Forget():
		case !model.IsGuestType(resource.resourceType):
			fleet.Resources = append(fleet.Resources, resource.next())
		default:
			fleet.Guests = append(fleet.Guests, model.Guest{Resource: resource.next(), Spec: resource.will, Key: resource.key})
			if !resource.creates() {
				kept.Guests = append(kept.Guests, model.RecordedGuest{Resource: resource.old(), Spec: resource.was})
			}
		}
	}
	for _, finding := range fleet.Check(&kept, r.surveyAfterDeletes()) {
		if s := r.byAddress[finding.Address]; s != nil && s.writes() && !slices.Contains(knownFromThePlan, finding.Code) {
			r.addGuardrailFinding(s, finding)
		}
	}
}

// surveyAfterDeletes frees the addresses of deleted guests, so that a replacement does not conflict with the guest it replaces.
// With create_before_destroy, both do run at the same time.
func (r *reviewer) surveyAfterDeletes() *model.Survey {
	if r.Survey == nil {
		return nil
	}
	survey := *r.Survey
	survey.Configs, survey.Addresses = maps.Clone(survey.Configs), maps.Clone(survey.Addresses)
	for _, s := range r.changes {
		if s.deletes() && !s.was.Template && !s.actions.CreateBeforeDestroy() {
			delete(survey.Configs, s.was.VMID)
			delete(survey.Addresses, s.was.VMID)
		}
	}
	return &survey
}

// addGuardrailFinding adds a guardrail's finding if this apply would run into it.
func (r *reviewer) addGuardrailFinding(s *reviewedChange, finding model.Finding) {
	applies := s.sends(finding.Path) || s.sends(s.next().FactPath(model.FactNode))
	sure := slices.Contains(refusedByProxmox, finding.Code) && s.descriptor().FailuresKnown && !r.severalClusters
	switch finding.Code {
	case "disk-shrink":
		applies = s.sends(finding.Path) && !s.creates() && !s.has(finding.Code) && !s.has("disk-replaced")
	case "too-many-cores":
		applies, sure = applies || s.starts(), sure && s.starts()
	case "balloon-above-memory":
		applies = s.sends("memory")
	case "duplicate-volume":
		// Proxmox allows it, so nothing else would stop it.
		sure = !r.severalClusters
	case "unknown-template":
		sure = sure && !r.makesUnknownThings
	case "unknown-bridge":
		// Proxmox looks for the bridge only when it plugs the device in, which is sure only at a start.
		sure = sure && s.starts()
	}
	if !applies {
		return
	}
	if finding.Severity == model.Blocker {
		finding.Severity = model.BlockerIf(sure)
	}
	s.Findings = append(s.Findings, finding.WithoutName())
}
