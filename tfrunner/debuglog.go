package tfrunner

import (
	"bufio"
	"cmp"
	"io"
	"os"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/terraform-exec/tfexec"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/redact"
)

const endOfLog = "\x00end\n"

// entryStart matches a timestamp's year, or endOfLog.
var entryStart = regexp.MustCompile(`^(\d{4}-|\x00)`)

// followLog has Terraform write its log to a named pipe, so that tokens and passwords never
// reach the disk. It reports an apply's errors from there, and keeps a redacted debug log if asked.
func (c *child) followLog() (finish func(), err error) {
	pipe := c.Folder.Path("scratch", "debug")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		return nil, err
	}
	// Opening it read-write prevents an EOF between two commands.
	both, err := os.OpenFile(pipe, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	var log *os.File
	if c.DebugLog != "" {
		if log, err = os.OpenFile(c.DebugLog, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600); err != nil {
			both.Close()
			return nil, err
		}
		c.stream.emit(model.Event{Kind: model.EventDebugLog, Message: "Debug log: " + c.DebugLog})
	}
	early := newEarlyErrors(func(d model.Diagnostic) {
		event := model.Event{Kind: model.EventFailing, Address: d.Address, Message: d.Address + ": " + d.Summary, Diagnostic: &d}
		c.stream.record(journal.StampQuoted(event, c.stream.redactor))
	})
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		defer log.Close()
		defer both.Close()
		readEntries(both, func(entry string) {
			if c.Task == taskApply {
				early.take(entry)
			}
			if log != nil {
				// Keep reading when the disk is full, or Terraform would block.
				_, _ = log.WriteString(c.stream.redactor.Text(redact.PrintableLines(entry)))
			}
		})
	}()
	c.logPipe = pipe
	return func() {
		c.logPipe = ""
		_, _ = both.WriteString("\n" + endOfLog)
		select {
		case <-copied:
		case <-time.After(interruptGrace):
		}
	}, nil
}

// readEntries calls take with each entry of a log. The lines of one are written together, so it never waits for more.
func readEntries(log io.Reader, take func(entry string)) {
	const pipeSize, startSize = 64 << 10, 5
	var entry strings.Builder
	for reader := bufio.NewReaderSize(log, pipeSize); ; {
		line, err := reader.ReadString('\n')
		if err != nil || line == endOfLog {
			return
		}
		entry.WriteString(line)
		if next, _ := reader.Peek(min(reader.Buffered(), startSize)); len(next) == 0 || entryStart.Match(next) {
			take(entry.String())
			entry.Reset()
		}
	}
}

func (c *child) logTo(tf *tfexec.Terraform) error {
	level := "ERROR"
	if c.DebugLog != "" {
		level = cmp.Or(os.Getenv("TF_LOG"), "DEBUG")
	}
	return cmp.Or(tf.SetLog(level), tf.SetLogPath(c.logPipe))
}
