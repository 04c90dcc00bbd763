package diagnose

import (
	"html"
	"regexp"
	"strings"

	"pvefleet/model/redact"
)

// frame is the left edge of the box that Terraform draws around a message.
const frame = "│"

var (
	// logPrefix is what a CI system, a wrapper such as Terragrunt, or a quoting reply puts before each line.
	logPrefix = regexp.MustCompile(`^(?:> ?)*(?:(?:[^\t ][^\t]*\t){0,2}\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d[\d.,]*(?:Z|[+-]\d\d:?\d\d)?\]?` +
		`(?: \d\d[OE]\+?)?(?: +[A-Z]+ +(?:\[[^]]*\] )?(?:terraform|tofu):)? ?)?(?:##\[error\]|::error::)?`)
	// spelledColour is a colour whose escape character was spelled out or lost on its way through a log.
	spelledColour = regexp.MustCompile(`(?:\\u001[bB]|\\x1[bB]|\\033|\\e|\^\[|␛|\x{FFFD})?\[\d{1,2}(?:;\d{1,3})*m(\d+s\b)?`)
	// respeller undoes what editors, JSON strings and Windows code pages do to a message.
	respeller = strings.NewReplacer(
		"‘", "'", "’", "'", "“", `"`, "”", `"`, `\"`, `"`, `\r\n`, "\n", `\n`, "\n", `\u2502`, frame,
		"â”‚", frame, "Γöé", frame, "Ôöé", frame,
	)
)

// plainLines returns what Terraform wrote on one line of a log, without prefix, colour or box.
// That is several lines where a paste or a JSON string has joined them.
func plainLines(logged string) (lines []string) {
	if strings.Contains(logged, "&") {
		logged = html.UnescapeString(logged)
	}
	for line := range strings.SplitSeq(respeller.Replace(withoutSpelledColour(logged)), "\n") {
		pieces := strings.Split(strings.TrimLeft(line, "|"), frame)
		if len(pieces) > 1 && !strings.Contains(pieces[0], "Error: ") {
			pieces = pieces[1:] // Whatever stands before the box is the log's own.
		}
		lines = append(lines, pieces...)
	}
	return lines
}

func withoutSpelledColour(line string) string {
	if !strings.Contains(line, "[") {
		return line
	}
	return spelledColour.ReplaceAllStringFunc(line, func(match string) string {
		if strings.HasSuffix(match, "s") {
			return match // It is a time: "[12m10s elapsed]".
		}
		return ""
	})
}

// withoutPrefix returns a line of a log as its program wrote it.
func withoutPrefix(line string) string {
	line = strings.TrimRight(redact.PrintableLines(line), "\n")
	return line[len(logPrefix.FindString(line)):]
}
