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
	"pvefleet/model/lists"
	"pvefleet/model/redact"
)

// print writes a result to stdout, or to stderr with --json.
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

// write masks secrets and strips control sequences. All text goes through it.
func (a *app) write(stream io.Writer, text string) {
	if text != "" {
		_, _ = fmt.Fprintln(stream, a.session.Redactor.Own(redact.PrintableLines(strings.TrimSuffix(text, "\n"))))
	}
}

// printJSON writes the one document of a --json run.
func printJSON[Document any](a *app, document Document) error {
	return writeJSON(a, document, a.session.Redactor)
}

// finishWithJSON prints the document if --json is set, and returns the command's error.
func finishWithJSON[Document any](a *app, document Document, err error) error {
	if !a.json {
		return err
	}
	return errors.Join(err, printJSON(a, document))
}

// writeJSON accepts a nil redactor for a document that cannot contain secrets.
func writeJSON[Document any](a *app, document Document, redactor *redact.Redactor) error {
	encoded, err := json.MarshalIndent(document, "", "  ")
	if err != nil {
		return fmt.Errorf("encoding the result: %w", err)
	}
	a.printedJSON = true
	_, err = a.Out.Write(append(redactor.OwnJSON(encoded), '\n'))
	return err
}

// orNull turns a zero value, which means unknown, into a JSON null.
func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func errorOrNull(err error) *string {
	if err == nil {
		return nil
	}
	return new(err.Error())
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

// findingsText formats each finding with its severity, and its fix below it.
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

// printFindings prints findings, or none if there are no findings.
func (a *app) printFindings(findings []model.Finding, none string) error {
	if a.json {
		return printJSON(a, struct {
			Findings []model.Finding `json:"findings"`
		}{lists.OrEmpty(findings)})
	}
	a.print(cmp.Or(findingsText(findings), none))
	return nil
}

func (a *app) printError(err error) {
	if errors.As(err, new(silentExit)) {
		return
	}
	a.note("pvefleet: %v", err)
	if a.json && !a.printedJSON {
		_ = printJSON(a, struct {
			Error string `json:"error"`
		}{err.Error()})
	}
}

func (a *app) printDone(result, message string) error {
	a.print(message)
	return finishWithJSON(a, map[string]string{"result": result}, nil)
}
