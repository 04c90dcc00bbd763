package setup

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model/redact"
)

// The first frame is drawn before the terminal reports its size.
func TestTheFormSurvivesAnySize(t *testing.T) {
	form, _ := open(t, nil)
	f := &frame{form: form, redactor: redact.New()}
	for size := range 12 {
		f.Update(tea.WindowSizeMsg{Width: size, Height: size})
		f.View()
	}
	f.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	if screen := f.View().Content; !strings.Contains(screen, "Endpoint") {
		t.Errorf("got:\n%s", screen)
	}
}
