package review

import (
	"cmp"

	"pvefleet/model/internal/provider"
	"pvefleet/model/tfaddr"
)

// Short is Effect and Source without Terraform's details: the resources that only pass a value to replace_triggered_by, and the
// addresses of files and templates.
func (c Cause) Short() (effect, source string) {
	switch {
	case c.Kind == CauseTrigger && tfaddr.IsPlumbing(c.Resource):
		return c.shortTrigger()
	case c.Kind == CauseTrigger && !c.Guessed:
		effect = c.Resource + " changes, which triggers a replacement"
	case c.Kind == CauseEditedTrigger && tfaddr.IsPlumbing(c.Resource):
		effect = "the files replace it whenever this value changes"
	case c.Kind == CauseUpstream && tfaddr.IsPlumbing(c.Resource):
		effect = "its " + c.Difference.Label + " changes"
		if c.Upstream != nil {
			return effect, c.Upstream.Source()
		}
	case c.Kind == CauseUpstream && provider.For(tfaddr.Type(c.Resource)).Kind != "":
		effect = "its " + c.Difference.Label + " is " + cmp.Or(participles[c.Action], "changed")
	default:
		effect = c.Effect()
	}
	if c.Upstream != nil {
		return effect, c.Upstream.shortText()
	}
	return effect, c.Source()
}

// shortTrigger skips the helper resource and describes the value that it passes on.
func (c Cause) shortTrigger() (effect, source string) {
	const unnamed = "a value that triggers its replacement changes"
	switch carried := c.Upstream; {
	case carried == nil:
		return unnamed, ""
	case len(carried.Origins) > 0 && tfaddr.IsPlumbing(carried.Origins[0].Name):
		source = carried.Origins[0].Place
	case carried.Kind == CauseSetting && len(carried.Origins) == 1 && carried.Origins[0].Name != "" && !c.Guessed:
		return carried.Origins[0].Name + " changes, which triggers a replacement", carried.Origins[0].Place
	case carried.Kind == CauseSetting || carried.Upstream != nil:
		_, source = carried.Short()
		if c.Guessed && source != "" {
			source = "most likely " + source
		}
	}
	return unnamed, source
}

func (c Cause) shortText() string {
	effect, source := c.Short()
	if source == "" {
		return effect
	}
	return effect + From + source
}
