// Pvefleet is a terminal console for a Proxmox VE fleet that is declared in Terraform.
package main

import (
	"os"

	"pvefleet/tfrunner"
	"pvefleet/ui/cli"
	"pvefleet/ui/demo"
)

// version is set by the linker.
var version = "development"

func main() {
	demo.ServeChild()
	tfrunner.ServeChild()
	os.Exit(cli.Run(version, os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
