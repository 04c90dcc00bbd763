package cli

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"pvefleet/ui/kit/kittest"
	"pvefleet/ui/session"
)

func TestReferencePageIsUpToDate(t *testing.T) {
	a := &app{Streams: Streams{Out: io.Discard, Err: io.Discard}, session: session.New(session.Options{})}
	root := a.rootCommand("")
	var page strings.Builder
	page.WriteString("# Commands\n\n`make docs` generates this page from the help. The console's keys are in [keys.md](keys.md).\n\n")
	page.WriteString(root.Long + "\n\n")
	fmt.Fprintf(&page, "Every command takes these flags:\n\n```\n%s```\n", root.PersistentFlags().FlagUsages())
	for _, group := range root.Groups() {
		fmt.Fprintf(&page, "\n## %s\n", strings.TrimSuffix(group.Title, ":"))
		for _, command := range root.Commands() {
			if command.GroupID == group.ID && !command.Hidden {
				describe(t, &page, command)
			}
		}
	}
	kittest.CompareFile(t, "../../docs/commands.md", page.String())
}

func describe(t *testing.T, page io.Writer, command *cobra.Command) {
	if command.Long == "" || command.Example == "" {
		t.Errorf("the help of %s needs a description and an example", command.CommandPath())
	}
	name := strings.TrimPrefix(command.CommandPath(), "pvefleet ")
	fmt.Fprintf(page, "\n### %s\n\n%s.\n\n```\n%s %s\n", name, command.Short, command.Parent().CommandPath(), command.Use)
	for _, part := range []string{command.Long, command.LocalFlags().FlagUsagesWrapped(110), command.Example} {
		if part != "" {
			fmt.Fprintf(page, "\n%s\n", strings.TrimRight(part, "\n"))
		}
	}
	fmt.Fprint(page, "```\n")
	for _, subcommand := range command.Commands() {
		describe(t, page, subcommand)
	}
}
