package tfrunner

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
)

var (
	// vertexError is how Terraform logs a resource's failure. It has the summary alone.
	vertexError = regexp.MustCompile(`(?s)^\S+ \[ERROR\] vertex (".*?[^\\]") error: (.*)`)
	vertexRole  = regexp.MustCompile(` \([\w ]+\)$`)
	// providerError is how a provider logs the same failure, with the detail but not the resource.
	providerError = regexp.MustCompile(`^\S+ \[ERROR\] provider\.\S+ Response contains error diagnostic`)
	logField      = regexp.MustCompile(`\sdiagnostic_(summary|detail)=("(?:[^"\\]|\\.)*"|(?:\n +\|.*)+|\S*)`)
	logMargin     = regexp.MustCompile(`\n +\| ?`)
)

// earlyErrors finds a resource's error in Terraform's log. Its own output has the errors only when the
// whole apply ends, which can be many minutes later.
type earlyErrors struct {
	report func(model.Diagnostic)
	// addresses and details hold what is not matched yet, by summary.
	addresses, details map[string][]string
}

func newEarlyErrors(report func(model.Diagnostic)) *earlyErrors {
	return &earlyErrors{report: report, addresses: map[string][]string{}, details: map[string][]string{}}
}

// take reads one entry of the log. A failure is reported again if its detail comes later.
func (e *earlyErrors) take(entry string) {
	if match := vertexError.FindStringSubmatch(entry); match != nil {
		address, summary := vertexRole.ReplaceAllString(logValue(match[1]), ""), strings.TrimSpace(match[2])
		if e.addresses[summary] = append(e.addresses[summary], address); !e.match(summary) {
			e.report(model.Diagnostic{Address: address, Summary: summary})
		}
	} else if providerError.MatchString(entry) {
		fields := map[string]string{}
		for _, field := range logField.FindAllStringSubmatch(entry, -1) {
			fields[field[1]] = logValue(field[2])
		}
		e.details[fields["summary"]] = append(e.details[fields["summary"]], fields["detail"])
		e.match(fields["summary"])
	}
}

// match reports the failures with one summary once each has a detail, unless it is unclear which is whose.
func (e *earlyErrors) match(summary string) bool {
	addresses, details := e.addresses[summary], e.details[summary]
	if len(addresses) != len(details) {
		return false
	}
	delete(e.addresses, summary)
	delete(e.details, summary)
	if len(slices.Compact(details)) > 1 {
		return false
	}
	for _, address := range addresses {
		e.report(model.Diagnostic{Address: address, Summary: summary, Detail: details[0]})
	}
	return true
}

// logValue decodes a value that is bare, quoted, or on lines of its own.
func logValue(text string) string {
	if unquoted, err := strconv.Unquote(text); err == nil {
		text = unquoted
	}
	return strings.TrimSpace(logMargin.ReplaceAllString(text, "\n"))
}
