package demo

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/charmbracelet/x/term"

	"pvefleet/tfrunner/standin"
)

const sshName = "ssh"

// ServeChild runs as the provider or as ssh and exits, if a sandbox started this process under that name.
// Call it first in main.
func ServeChild() {
	switch {
	case standin.StartedAsProvider():
		standin.Serve()
	case filepath.Base(os.Args[0]) == sshName:
		fmt.Printf("This guest is simulated, so there is no shell to open. On a real cluster this runs:\n  ssh %s\n",
			strings.Join(os.Args[1:], " "))
		if term.IsTerminal(os.Stdin.Fd()) {
			fmt.Print("Press Enter to go back. ")
			_, _ = fmt.Scanln()
		}
	default:
		return
	}
	os.Exit(0)
}
