package cli

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"pvefleet/ui/kit/kittest"
	"pvefleet/ui/session"
)

func TestReferencePageIsUpToDate(t *testing.T) {
	a := &app{Streams: Streams{Out: io.Discard, Err: io.Discard}, session: session.New(session.Options{})}
	root := a.rootCommand("")
	var page strings.Builder
	page.WriteString("# Commands\n\n`pvefleet COMMAND --help` explains each command and flag, with examples. " +
		"`make docs` generates this index from that help.\n" +
		"With no command, pvefleet opens the console, which has its own [keys](keys.md). " +
		"For scripts, see [exit statuses and JSON](formats.md).\n")
	for _, group := range root.Groups() {
		fmt.Fprintf(&page, "\n## %s\n\n| Command | Does | Flags |\n|---|---|---|\n", strings.TrimSuffix(group.Title, ":"))
		for _, command := range root.Commands() {
			if command.GroupID == group.ID && !command.Hidden {
				describe(t, &page, command)
			}
		}
	}
	fmt.Fprintf(&page, "\n## Flags of every command\n\n```\n%s```\n", root.PersistentFlags().FlagUsages())
	kittest.CompareFile(t, "../../docs/commands.md", page.String())
}

func describe(t *testing.T, page io.Writer, command *cobra.Command) {
	if command.Long == "" || command.Example == "" {
		t.Errorf("the help of %s needs a description and an example", command.CommandPath())
	}
	var flags []string
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			flags = append(flags, "`--"+flag.Name+"`")
		}
	})
	usage := strings.TrimPrefix(command.Parent().CommandPath()+" "+command.Use, "pvefleet ")
	fmt.Fprintf(page, "| `%s` | %s | %s |\n", usage, command.Short, strings.Join(flags, " "))
	for _, subcommand := range command.Commands() {
		describe(t, page, subcommand)
	}
}
