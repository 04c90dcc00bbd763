package host

import (
	"errors"
	"os"
	"os/exec"
	"runtime/debug"
)

// restoreScript waits for a crash report. It then turns off raw mode, the mouse, bracketed paste,
// extended keys and the alternate screen, and prints the report again where it can be read.
const restoreScript = `trap '' INT QUIT TTOU
IFS= read -r first || exit 0
stty sane </dev/tty
printf '\033[?1002l\033[?1006l\033[?2004l\033[<u\033[>4m\033[?1049l\033[?25h%s\n' "$first" >/dev/tty
cat >/dev/tty`

// RestoreTerminalOnCrash covers the crashes that no recover can catch, such as a panic
// in another goroutine. It uses a second process, because a crashed one cannot run code.
func RestoreTerminalOnCrash() (stop func(), err error) {
	reports, crashOutput, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer reports.Close()
	defer crashOutput.Close()
	keeper := exec.Command("/bin/sh", "-c", restoreScript)
	keeper.Stdin = reports
	if err := keeper.Start(); err != nil {
		return nil, err
	}
	stop = func() { _ = errors.Join(debug.SetCrashOutput(nil, debug.CrashOptions{}), keeper.Wait()) }
	return stop, debug.SetCrashOutput(crashOutput, debug.CrashOptions{})
}
