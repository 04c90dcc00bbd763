package journal

import (
	"os"
	"strings"
	"sync"
	"time"

	"pvefleet/model"
	"pvefleet/model/redact"
)

// Stamp sets an event's time and removes secrets and control sequences from its text.
func Stamp(event model.Event, redactor *redact.Redactor) model.Event {
	return stamp(event, redactor.Own)
}

// StampQuoted is Stamp for Terraform's output, where even a common word may be a secret.
func StampQuoted(event model.Event, redactor *redact.Redactor) model.Event {
	return stamp(event, redactor.Text)
}

func stamp(event model.Event, mask func(string) string) model.Event {
	event.At = time.Now()
	texts := []*string{&event.Message, &event.Address, &event.ID}
	if event.Diagnostic != nil {
		d := *event.Diagnostic
		event.Diagnostic, texts = &d, append(texts, &d.Summary, &d.Detail, &d.Address, &d.File, &d.Code)
	}
	if event.Surprise != nil {
		s := *event.Surprise
		event.Surprise, texts = &s, append(texts, &s.Name, &s.Address, &s.Task)
	}
	if event.Backup != nil {
		b := *event.Backup
		event.Backup, texts = &b, append(texts, &b.Name, &b.Error, &b.VolID, &b.Task)
	}
	for _, text := range texts {
		*text = strings.TrimSpace(mask(redact.PrintableLines(*text)))
	}
	return event
}

// LogWriter appends to an apply's events and never fails. When the disk is full, it buffers them in memory.
type LogWriter struct {
	claim    *Claim
	mu       sync.Mutex
	buffered []byte
}

// NewLogWriter returns a writer for whole lines. Flush it before the apply ends.
func NewLogWriter(claim *Claim) *LogWriter { return &LogWriter{claim: claim} }

func (w *LogWriter) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.buffered = append(w.buffered, line...)
	w.writeBuffered(w.claim.path(logReserve))
	return len(line), nil
}

// Flush writes the buffered events, using the space reserved for the state if necessary. Save the state first.
func (w *LogWriter) Flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.writeBuffered(w.claim.Folder.stateReserve())
}

// writeBuffered deletes the reserve file to free space if the disk is full.
func (w *LogWriter) writeBuffered(reserve string) {
	for len(w.buffered) > 0 {
		written, err := w.claim.Log.Write(w.buffered)
		w.buffered = w.buffered[written:]
		if err != nil && os.Remove(reserve) != nil {
			return
		}
	}
}
