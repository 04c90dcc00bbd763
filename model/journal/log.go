package journal

import (
	"os"
	"strings"
	"sync"
	"time"

	"pvefleet/model"
	"pvefleet/model/redact"
)

// Stamp gives an event its time, and frees its texts of secrets and control sequences.
func Stamp(event model.Event, redactor *redact.Redactor) model.Event {
	return stamp(event, redactor.Own)
}

// StampQuoted is Stamp for an event in Terraform's words, where even a common word may be a secret.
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

// LogWriter appends to an apply's events, and never fails. What a full disk does not take waits in memory.
type LogWriter struct {
	claim   *Claim
	mu      sync.Mutex
	waiting []byte
}

// NewLogWriter returns a writer for whole lines. Flush it before the apply ends.
func NewLogWriter(claim *Claim) *LogWriter { return &LogWriter{claim: claim} }

func (w *LogWriter) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiting = append(w.waiting, line...)
	w.drain(w.claim.path(logReserve))
	return len(line), nil
}

// Flush writes what still waits, if need be in the room that was kept for the state. Save the state first.
func (w *LogWriter) Flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.drain(w.claim.Folder.stateReserve())
}

// drain gives up a reserve if the disk is full.
func (w *LogWriter) drain(reserve string) {
	for len(w.waiting) > 0 {
		written, err := w.claim.Log.Write(w.waiting)
		w.waiting = w.waiting[written:]
		if err != nil && os.Remove(reserve) != nil {
			return
		}
	}
}
