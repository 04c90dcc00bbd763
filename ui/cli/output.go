package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"pvefleet/model"
	"pvefleet/model/redact"
)

// print writes a result to stdout, or to stderr when stdout is kept for JSON.
func (a *app) print(text string) {
	if a.json {
		a.write(a.Err, text)
	} else {
		a.write(a.Out, text)
	}
}

// note writes progress or a remark to stderr.
func (a *app) note(format string, args ...any) {
	a.write(a.Err, fmt.Sprintf(format, args...))
}

// write is the way out for all text, so none holds a secret or a control sequence.
func (a *app) write(stream io.Writer, text string) {
	if text != "" {
		_, _ = fmt.Fprintln(stream, a.session.Redactor.Own(redact.PrintableLines(strings.TrimSuffix(text, "\n"))))
	}
}

// printJSON writes the one document of a --json run.
func printJSON[Document any](a *app, document Document) error {
	return writeJSON(a, document, a.session.Redactor)
}

// writeJSON with no redactor is for a document that can hold no secret.
func writeJSON[Document any](a *app, document Document, redactor *redact.Redactor) error {
	encoded, err := json.MarshalIndent(document, "", "  ")
	if err != nil {
		return fmt.Errorf("encoding the result: %w", err)
	}
	a.printedJSON = true
	_, err = a.Out.Write(append(redactor.OwnJSON(encoded), '\n'))
	return err
}

// orNull makes a zero value, which stands for unknown, a JSON null.
func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// orEmpty makes a nil list an empty JSON array.
func orEmpty[T any](list []T) []T {
	return append([]T{}, list...)
}

// printTable aligns rows in columns. The first row holds the titles, and an empty cell shows a dash.
func (a *app) printTable(rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for c, cell := range row {
			row[c] = a.session.Redactor.Own(redact.Printable(cmp.Or(cell, "-")))
			widths[c] = max(widths[c], ansi.StringWidth(row[c]))
		}
	}
	var table strings.Builder
	for _, row := range rows {
		line := ""
		for c, cell := range row {
			line += cell + strings.Repeat(" ", widths[c]-ansi.StringWidth(cell)+2)
		}
		table.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	a.print(table.String())
}

// findingsText spells each finding with its severity, and its fix below it.
func findingsText(findings []model.Finding) string {
	var text strings.Builder
	indent := strings.NewReplacer("\n", "\n  ")
	for _, finding := range findings {
		fmt.Fprintf(&text, "%s: %s\n", finding.Severity, indent.Replace(finding.Message))
		if finding.Fix != "" {
			fmt.Fprintf(&text, "  Fix: %s\n", indent.Replace(finding.Fix))
		}
	}
	return text.String()
}

// printFindings prints the result of check, doctor or explain. none is said when there are no findings.
func (a *app) printFindings(findings []model.Finding, none string) error {
	if a.json {
		return printJSON(a, struct {
			Findings []model.Finding `json:"findings"`
		}{orEmpty(findings)})
	}
	a.print(cmp.Or(findingsText(findings), none))
	return nil
}

func (a *app) printError(err error) {
	if errors.As(err, new(passedStatus)) {
		return
	}
	a.note("pvefleet: %v", err)
	if a.json && !a.printedJSON {
		_ = printJSON(a, struct {
			Error string `json:"error"`
		}{err.Error()})
	}
}
