package tfrunner

import (
	"bufio"
	"cmp"
	"os"
	"syscall"
	"time"

	"github.com/hashicorp/terraform-exec/tfexec"

	"pvefleet/model/redact"
)

// keepDebugLog creates a named pipe for Terraform's log and copies it to path,
// redacted, so that tokens and passwords never reach the disk.
func keepDebugLog(pipe, path string, redactor *redact.Redactor) (finish func(), err error) {
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		return nil, err
	}
	// Opening it read-write prevents an EOF between two commands.
	both, err := os.OpenFile(pipe, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		both.Close()
		return nil, err
	}
	const end = "\x00end\n"
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		defer log.Close()
		defer both.Close()
		for reader := bufio.NewReader(both); ; {
			line, err := reader.ReadString('\n')
			if err != nil || line == end {
				return
			}
			// Keep reading when the disk is full, or Terraform would block.
			_, _ = log.WriteString(redactor.Text(redact.PrintableLines(line)))
		}
	}()
	return func() {
		_, _ = both.WriteString("\n" + end)
		select {
		case <-copied:
		case <-time.After(interruptGrace):
		}
	}, nil
}

func logTo(tf *tfexec.Terraform, pipe string) error {
	return cmp.Or(tf.SetLog(cmp.Or(os.Getenv("TF_LOG"), "DEBUG")), tf.SetLogPath(pipe))
}
