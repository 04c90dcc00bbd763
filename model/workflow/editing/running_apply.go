package editing

import (
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/journal"
)

// Disturbs returns a warning if the root's running apply will read the files again. A plain apply has its saved plan, and does not.
func (e Editor) Disturbs() []model.Finding {
	var message string
	switch apply, running := e.Folder.RunningApply(); {
	case !running:
		return nil
	case apply.Has(journal.RollStep):
		message = "a rolling apply is running, and saving an edit stops it at its next step"
	case apply.IsRestore():
		message = "a restore is running, and saving an edit changes the files that it plans from"
	case awaitsCheck(apply):
		message = "an apply is backing up its guests, and saving an edit stops it before it applies anything"
	default:
		return nil
	}
	return []model.Finding{{Code: "disturbs-apply", Severity: model.Warning, Message: message}}
}

// awaitsCheck reports whether the apply has a check of the files that it has not yet passed.
func awaitsCheck(apply journal.Apply) bool {
	number := slices.Index(strings.Fields(apply.Steps), journal.CheckStep) + 1
	if number == 0 {
		return false
	}
	events, _, _ := apply.Events(0)
	return !slices.ContainsFunc(events, func(event model.Event) bool {
		return event.Kind == model.EventStep && event.ID == strconv.Itoa(number) && event.Action == string(journal.Applied)
	})
}
