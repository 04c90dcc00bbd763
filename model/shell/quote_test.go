package shell

import "testing"

func TestWordQuotesOnlyWhatAShellWouldChange(t *testing.T) {
	for text, want := range map[string]string{
		"vm:101":       "vm:101",
		"":             "''",
		"sat 02:00":    "'sat 02:00'",
		"$HOME":        "'$HOME'",
		`vm.a["it's"]`: `'vm.a["it'\''s"]'`,
	} {
		if got := Word(text); got != want {
			t.Errorf("Word(%q) = %s, want %s", text, got, want)
		}
	}
}
