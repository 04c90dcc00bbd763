package details

import (
	"slices"
	"strings"

	"pvefleet/ui/kit"
)

// headingMark starts the line that holds a section's title, until index draws it. Printable text cannot contain it.
const headingMark = "\x00"

type heading struct {
	title string
	line  int
}

// index draws the headings of one column, and notes where they are.
func (s *screen) index(lines []string) []string {
	for i, line := range lines {
		title, isHeading := strings.CutPrefix(line, headingMark)
		if !isHeading {
			continue
		}
		s.headings = append(s.headings, heading{title, i})
		// A jump does not always scroll, so highlight the heading to show where it went.
		if lines[i] = " " + kit.Accent.Of(title); title == s.jumped {
			lines[i] = kit.RowBar(title, kit.Width(title)+2)
		}
	}
	return lines
}

func (s *screen) sectionKeys() []kit.Binding {
	return []kit.Binding{
		kit.Key("tab ]", "section", "Go to the next section", kit.Do(func() { s.step(1) })).Unlist(),
		kit.Key("shift+tab [", "", "Go to the previous section", kit.Do(func() { s.step(-1) })).Unlist(),
	}
}

func (s *screen) jumpActions() (keys []kit.Binding) {
	for _, to := range s.headings {
		keys = append(keys, kit.Action("Jump to "+to.title, "Scroll to this section", kit.Do(func() { s.jump(to) })))
	}
	return keys
}

// step continues from the last jump, or from the top of the window if the user has scrolled since. It wraps at the ends.
func (s *screen) step(by int) {
	count, top := len(s.headings), s.scroller.Top()
	if count == 0 {
		return
	}
	at := slices.IndexFunc(s.headings, func(h heading) bool { return h.title == s.jumped })
	if at < 0 || top != s.jumpedTop {
		if at = slices.IndexFunc(s.headings, func(h heading) bool { return h.line >= top }); at < 0 {
			at = count
		}
		at -= max(by, 0)
	}
	s.jump(s.headings[(at+by+count)%count])
}

func (s *screen) jump(to heading) {
	s.scroller.JumpTo(to.line)
	s.jumped, s.jumpedTop = to.title, s.scroller.Top()
}
