package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/workflow/console"
	"pvefleet/ui/apply"
	"pvefleet/ui/doctor"
	"pvefleet/ui/internal/terminal"
	"pvefleet/ui/kit"
	"pvefleet/ui/operate"
	"pvefleet/ui/session"
)

// consoleKeys are for a guest that ssh cannot reach.
func consoleKeys(s *session.Session, chosen selection) []kit.Binding {
	const notListed = "The cluster does not list this guest."
	member := chosen.member
	needsCluster := func(key kit.Binding) kit.Binding {
		return key.Unless(!chosen.exists, noRows).Unless(s.Offline, session.OfflineReason)
	}
	help := "Open the console here (" + terminal.EscapeKey + " comes back)"
	open := needsCluster(kit.Key("t", "", help, func() tea.Cmd { return openConsole(s, member) })).Titled("Console").
		Unless(member.Live == nil, notListed).Unless(member.Template(), "A template has no console.").Writing()
	link := needsCluster(kit.Action("Copy the web interface link", "Copy the link to this guest in the web interface", func() tea.Cmd {
		return copyWebLink(s, member)
	})).Unless(member.Live == nil, notListed)
	why := needsCluster(kit.Key("W", "", "Find out why this guest is not up", func() tea.Cmd {
		// These are the keys that a fix can name.
		next := slices.Concat([]kit.Binding{open.IfRoom("console"), link},
			operate.Actions(s, member, []model.Member{member}), apply.RestoreKeys(s, chosen.fleet, member))
		return kit.Open(doctor.NewGuest(s, member, next...))
	})).Titled("Why is it not up?")
	return []kit.Binding{open, why, link}
}

func copyWebLink(s *session.Session, member model.Member) tea.Cmd {
	return func() tea.Msg {
		opener, err := s.Consoles()
		if err != nil {
			return kit.FailureMsg{Err: err}
		}
		link, err := opener.Link(member)
		if err != nil {
			return kit.FailureMsg{Err: err}
		}
		return copyLink(link)()
	}
}

func copyLink(link string) tea.Cmd {
	return tea.Batch(tea.SetClipboard(link), kit.Notify("Copied %s", link))
}

func openConsole(s *session.Session, member model.Member) tea.Cmd {
	name := member.Name()
	return kit.Work("Opening the console of "+name, func(ctx context.Context) tea.Cmd {
		opener, err := s.Consoles()
		if err != nil {
			return kit.Fail(err)
		}
		stream, err := opener.Open(ctx, member)
		unavailable, hasLink := errors.AsType[*console.Unavailable](err)
		switch {
		case ctx.Err() != nil && err == nil:
			_ = stream.Close()
			return nil
		case ctx.Err() != nil:
			return nil
		case hasLink:
			return kit.Open(unavailableScreen(name, unavailable))
		case err != nil:
			return kit.Fail(err)
		}
		return tea.Exec(attach(name, stream), func(err error) tea.Msg {
			_ = stream.Close()
			return afterConsole(name, err)
		})
	})
}

func unavailableScreen(name string, unavailable *console.Unavailable) kit.Screen {
	pager := kit.TextPager("No console for "+name, fmt.Sprintf("\n%v\n\nIn the web interface:\n%s", unavailable.Cause, unavailable.Link))
	pager.Extra = []kit.Binding{kit.Key("y", "copy link", "Copy the link", func() tea.Cmd { return copyLink(unavailable.Link) })}
	return pager
}

func afterConsole(name string, err error) tea.Msg {
	switch {
	case err == nil:
		return kit.NoticeMsg{Text: "Back from the console of " + name + ". This does not log you out."}
	case errors.Is(err, terminal.ErrClosed):
		return kit.NoticeMsg{Text: "The console of " + name + " was closed by its node."}
	case errors.Is(err, terminal.ErrSignalled):
		// Bubble Tea ignores signals while it has given the terminal away.
		return tea.QuitMsg{}
	}
	return kit.FailureMsg{Err: fmt.Errorf("the console of %s has ended: %w", name, err)}
}

func attach(name string, stream console.Stream) tea.ExecCommand {
	return kit.Program(func(in io.Reader, out io.Writer) error {
		keyboard, isFile := in.(*os.File)
		if !isFile {
			return errors.New("it needs a terminal")
		}
		return terminal.Attach(name, stream, keyboard, out)
	})
}
