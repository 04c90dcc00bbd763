package diagnose

import (
	"html"
	"regexp"
	"strings"

	"pvefleet/model/redact"
)

// frame is the left edge of the box that Terraform draws around a message.
const frame = "│"

const timestamp = `\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d[\d.,]*(?:Z|[+-]\d\d:?\d\d)?\]?`

var (
	// logPrefix is what a CI system, a wrapper such as Terragrunt, or a quoting reply puts before each line.
	logPrefix = regexp.MustCompile(`^(?:> ?)*(?:(?:[^\t ][^\t]*\t){0,2}` + timestamp +
		`(?: \d\d[OE]\+?)?(?: +[A-Z]+ +(?:\[[^]]*\] )?(?:terraform|tofu):)? ?)?(?:##\[error\]|::error::)?`)
	// mangledColour is a colour code whose escape character a log has quoted or dropped.
	mangledColour = regexp.MustCompile(`(?:\\u001[bB]|\\x1[bB]|\\033|\\e|\^\[|␛|\x{FFFD})?\[\d{1,2}(?:;\d{1,3})*m(\d+s\b)?`)
	// unmangler undoes what editors, JSON strings and Windows code pages do to a message.
	unmangler = strings.NewReplacer(
		"‘", "'", "’", "'", "“", `"`, "”", `"`, `\"`, `"`, `\r\n`, "\n", `\n`, "\n", `\u2502`, frame,
		"â”‚", frame, "Γöé", frame, "Ôöé", frame,
	)
)

// plainLines strips the colours and the box from one line of a log.
// It returns several lines if a paste or a JSON string joined them.
func plainLines(logged string) (lines []string) {
	if strings.Contains(logged, "&") {
		logged = html.UnescapeString(logged)
	}
	for line := range strings.SplitSeq(unmangler.Replace(withoutMangledColour(logged)), "\n") {
		pieces := strings.Split(strings.TrimLeft(line, "|"), frame)
		if len(pieces) > 1 && !strings.Contains(pieces[0], "Error: ") {
			pieces = pieces[1:] // Text before the box comes from the log.
		}
		lines = append(lines, pieces...)
	}
	return lines
}

func withoutMangledColour(line string) string {
	if !strings.Contains(line, "[") {
		return line
	}
	return mangledColour.ReplaceAllStringFunc(line, func(match string) string {
		if strings.HasSuffix(match, "s") {
			return match // It is a time: "[12m10s elapsed]".
		}
		return ""
	})
}

// withoutPrefix strips the prefix that a log added to a line.
func withoutPrefix(line string) string {
	line = strings.TrimRight(redact.PrintableLines(line), "\n")
	return line[len(logPrefix.FindString(line)):]
}
