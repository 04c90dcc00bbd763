package form

import "testing"

func TestALineShowsNoSecretWhileItIsTypedOrAtRest(t *testing.T) {
	const text = "TZ=UTC, POSTGRES_PASSWORD=postgres"
	if got := maskSecrets(text); got != "TZ=UTC, POSTGRES_PASSWORD=••••••••" {
		t.Errorf("typed: %q", got)
	}
	if got := oneLine(row{}, text); got != "TZ=UTC, POSTGRES_PASSWORD=(sensitive)" {
		t.Errorf("at rest: %q", got)
	}
}
