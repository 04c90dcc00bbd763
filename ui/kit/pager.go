package kit

import (
	tea "charm.land/bubbletea/v2"

	"pvefleet/model/redact"
)

// Scroller is a window on lines that its owner passes to each View.
type Scroller struct {
	top, page, length int
}

// Keys returns the bindings that scroll.
func (s *Scroller) Keys() []Binding {
	return MovementKeys(s.scroll, s.page, s.length)
}

// Mouse scrolls on a turn of the wheel.
func (s *Scroller) Mouse(msg tea.Msg) { s.scroll(WheelDistance(msg)) }

func (s *Scroller) scroll(by int) {
	s.top = max(min(s.top+by, s.length-s.page), 0)
}

// Top returns the first line in view.
func (s *Scroller) Top() int { return s.top }

// JumpTo puts a line at the top of the window, or as near to it as the end allows.
func (s *Scroller) JumpTo(line int) { s.scroll(line - s.top) }

// Reveal makes the next View show the lines from first to last, or as many of them as fit.
func (s *Scroller) Reveal(first, last, height int) {
	s.top = min(max(s.top, last-height+1), first)
}

// View draws the window. When there are more lines than fit, the pane's border gets a scroll bar.
func (s *Scroller) View(lines []string, height int) string {
	s.length, s.page = len(lines), max(height, 1)
	s.scroll(0)
	shown := lines[s.top:min(s.top+s.page, len(lines))]
	return Scrolled(shown, s.top, len(shown), len(lines))
}

// Pager is a screen of text to read.
type Pager struct {
	title string
	draw  func(width int) []string
	// Extra holds any further keys.
	Extra []Binding

	scroller Scroller
	width    int
	lines    []string
}

// NewPager returns a screen that scrolls through the lines that draw returns for a width.
func NewPager(title string, draw func(width int) []string) *Pager {
	return &Pager{title: title, draw: draw}
}

// TextPager returns a screen that scrolls through plain text from any source.
func TextPager(title, text string) *Pager {
	return NewPager(title, Paragraphs(text))
}

// Update implements Screen.
func (p *Pager) Update(msg tea.Msg) tea.Cmd {
	p.scroller.Mouse(msg)
	return nil
}

// View implements Screen.
func (p *Pager) View(width, height int) string {
	if width != p.width {
		p.width, p.lines = width, p.draw(width)
	}
	return Title(p.title) + "\n" + p.scroller.View(p.lines, height-1)
}

// Redraw makes the next View call draw again.
func (p *Pager) Redraw() { p.width = 0 }

// Keys implements Screen.
func (p *Pager) Keys() []Binding { return append(p.scroller.Keys(), p.Extra...) }

// Title draws the first line of a screen.
func Title(text string) string { return " " + Strong.Of(redact.Printable(text)) }
