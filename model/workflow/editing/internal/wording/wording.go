package wording

import (
	"cmp"
	"fmt"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
)

// Name is what a guest is called in a message.
func Name(guest model.Guest) string { return cmp.Or(guest.Name, guest.Key, guest.Address) }

func Names(guests []model.Guest) []string {
	names := make([]string, len(guests))
	for i, guest := range guests {
		names[i] = Name(guest)
	}
	return names
}

// List spells names for a sentence, and counts those that do not fit.
func List(names []string) string {
	const most = 12
	switch last := len(names) - 1; {
	case last < 1:
		return strings.Join(names, "")
	case last >= most:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
	default:
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
}

func Usagef(format string, args ...any) error { return model.Errorf(model.ErrUsage, format, args...) }

// Place names a place for a message.
func Place(node *config.Node) string { return fmt.Sprintf("%s (%s)", node.Name(), node.Location) }

func Kind(kind model.Kind) string {
	return map[model.Kind]string{model.KindVM: "VM", model.KindLXC: "container"}[kind]
}
