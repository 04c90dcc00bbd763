package kit

import "pvefleet/model"

// ways says how the console does each command.
var ways = map[model.Command]string{
	model.CommandStart:          "press : and choose Start",
	model.CommandStop:           "press : and choose Stop",
	model.CommandWait:           "press r in a minute",
	model.CommandConsole:        "press t",
	model.CommandWebLink:        "press : and choose Copy the web interface link",
	model.CommandDiagnose:       "press W",
	model.CommandRestore:        "press T",
	model.CommandBackups:        "press ctrl+g",
	model.CommandAdopt:          "press A",
	model.CommandDeleteSnapshot: "press : and choose Delete a snapshot",
	model.CommandDoctor:         "see the Doctor tab",
	model.CommandRoll:           "press a, and leave Roll out on",
	model.CommandAttach:         "see the Activity tab",
	model.CommandHistory:        "see the Activity tab",
}

// fixOf returns a finding's fix, with keys in place of a command.
func fixOf(finding model.Finding) string {
	advice := finding.Advice
	way, known := ways[advice.Command]
	if !known || finding.Fix == "" {
		return finding.Fix
	}
	if advice.Guest != "" {
		way = "go to " + advice.Guest + " in Fleet, then " + way
	}
	return advice.Before + way + advice.After
}
