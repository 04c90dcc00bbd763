package versions

import (
	"strings"
	"testing"
)

func TestMeets(t *testing.T) {
	for _, c := range []struct {
		number string
		// A semicolon separates the constraints of two modules.
		constraints string
		want        bool
	}{
		{"0.83.0", "", true}, {"0.83.0", "nonsense", true}, {"", "< 1", true},
		{"0.83.0", "~>0.66", true}, {"0.83.0", "~> 0.66.0", false}, {"0.83.0", ">= 0.70; != 0.83.0", false},
		{"1.15.0-rc1", ">= 1.15", true}, {"7.4-3", ">= 8", false},
		{"3.0.2-rc04", "3.0.2-rc04; >= 2.9", true}, {"3.0.2-rc04", "3.0.2-rc04, >= 2.9", true},
		{"3.0.2-rc04", ">= 3.0.1-rc1", true}, {"3.0.1-rc8", ">= 3.0.2-rc01", false},
		{"3.0.1-rc4", ">= 3.0.1-rc8", false}, {"3.0.1-rc4", "3.0.1-rc8", false}, {"3.0.1-rc4", "!= 3.0.1-rc4", false},
	} {
		if got := Meets(c.number, strings.Split(c.constraints, ";")...); got != c.want {
			t.Errorf("%q with %q: got %v", c.number, c.constraints, got)
		}
	}
}

func TestAnUnknownVersionIsNeitherOldNorNew(t *testing.T) {
	for number, want := range map[string][2]bool{"": {}, "7.4-3": {true, false}, "8.4-1": {false, true}, "9.0.3": {false, true}} {
		if got := [2]bool{IsOlder(number, "8.4"), IsAtLeast(number, "8.4")}; got != want {
			t.Errorf("%q: older and at least are %v", number, got)
		}
	}
}
