package kit

import (
	"io"

	tea "charm.land/bubbletea/v2"
)

// Program returns a command for tea.Exec, which gives run the terminal until it returns.
func Program(run func(in io.Reader, out io.Writer) error) tea.ExecCommand { return &program{run: run} }

type program struct {
	run func(io.Reader, io.Writer) error
	in  io.Reader
	out io.Writer
}

func (p *program) SetStdin(in io.Reader)   { p.in = in }
func (p *program) SetStdout(out io.Writer) { p.out = out }
func (p *program) SetStderr(io.Writer)     {}
func (p *program) Run() error              { return p.run(p.in, p.out) }
