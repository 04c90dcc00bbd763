package wording

import (
	"fmt"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/lists"
)

// Names returns the label of each guest.
func Names(guests []model.Guest) []string { return lists.Map(guests, model.Guest.Label) }

// List joins names for a sentence, and counts the ones that do not fit.
func List(names []string) string {
	const most = 12
	switch last := len(names) - 1; {
	case last < 1:
		return strings.Join(names, "")
	case last >= most:
		return model.FirstNames(names, most-1)
	default:
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
}

// Usagef returns a model.ErrUsage error.
func Usagef(format string, args ...any) error { return model.Errorf(model.ErrUsage, format, args...) }

// Place returns a node's name and location for a message.
func Place(node *config.Node) string { return fmt.Sprintf("%s (%s)", node.Name(), node.Location) }

// Guests lists the names of some guests for a sentence.
func Guests(guests []model.Guest) string { return List(Names(guests)) }
