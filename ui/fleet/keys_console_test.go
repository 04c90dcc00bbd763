package fleet

import (
	"errors"
	"testing"

	"pvefleet/model/workflow/console"
	"pvefleet/ui/kit/kittest"
)

func TestAConsoleThatCannotOpenGivesTheLink(t *testing.T) {
	kittest.Drive(t, unavailableScreen("nas", &console.Unavailable{
		Cause: errors.New("nas has no serial port, so its console cannot be shown in a terminal. " +
			"Add a serial port (socket) to the VM and reboot it"),
		Link: "https://pve.example.invalid:8006/#v1:0:=qemu%2F500",
	})).Golden("no-console")
}
