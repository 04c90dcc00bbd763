package model

import (
	"fmt"
	"strings"
	"time"
)

// ShortDuration formats an age or an uptime in its largest unit: 42s, 5m, 3h, 41d.
func ShortDuration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(d/time.Second, 0))
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%dh", d/time.Hour)
	default:
		return fmt.Sprintf("%dd", d/day)
	}
}

// Count formats a number with its noun, which takes an s in the plural: "1 guest", "2 guests".
func Count(number int, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", number, noun)
}

// FirstNames lists the first few names and counts the rest: "a, b and 3 more". It never ends in "and 1 more".
func FirstNames(names []string, most int) string {
	if len(names) <= most+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// Ago formats an age: "5m ago".
func Ago(age time.Duration) string { return ShortDuration(age) + " ago" }

// LocalTime formats a moment in the user's time zone, to the minute.
func LocalTime(at time.Time) string { return at.Local().Format("2006-01-02 15:04") }
