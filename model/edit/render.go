package edit

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxInline is the maximum width of a new collection that is written on one line.
const maxInline = 100

// inline writes a value on one line.
func (d *Document) inline(value Value) string {
	switch value.Type {
	case NullType:
		return "null"
	case StringType:
		return d.quote(value.Text)
	case NumberType, BoolType, CodeType:
		return value.Text
	}
	parts := make([]string, len(value.Members))
	for i, member := range value.Members {
		if parts[i] = d.inline(member.Value); value.hasFields() {
			parts[i] = d.fieldHead(member.Key, nil) + parts[i]
		}
	}
	inside := strings.Join(parts, ", ")
	switch {
	case value.Type == ListType:
		return "[" + inside + "]"
	case d.Syntax == HCL && inside != "":
		return "{ " + inside + " }"
	}
	return "{" + inside + "}"
}

// inlineIfShort writes a short value on one line, and a long one with "\n" line breaks and no indentation.
func (d *Document) inlineIfShort(value Value, unit string) string {
	if text := d.inline(value); len(text) <= maxInline || !value.IsCollection() || d.Syntax == YAML {
		return text
	}
	return d.multiline(value, unit)
}

// multiline writes a bracketed collection with one member per line.
func (d *Document) multiline(value Value, unit string) string {
	if len(value.Members) == 0 {
		return d.inline(value)
	}
	open, closer := "[", "]"
	if value.hasFields() {
		open, closer = "{", "}"
	}
	var text strings.Builder
	text.WriteString(open)
	for i, line := range d.memberLines(value, unit) {
		if line != "" {
			line = unit + strings.ReplaceAll(line, "\n", "\n"+unit)
		}
		if d.Syntax == HCL && value.Type == ListType || d.Syntax != HCL && i < len(value.Members)-1 {
			line += ","
		}
		text.WriteString("\n" + strings.ReplaceAll(line, "\n"+unit+"\n", "\n\n"))
	}
	return text.String() + "\n" + closer
}

// memberLines writes each member of a collection. HCL is laid out as terraform fmt does it.
func (d *Document) memberLines(value Value, unit string) []string {
	width := 0
	for _, member := range value.Members {
		if member.Value.Type != BlockType {
			width = max(width, utf8.RuneCountInString(d.keyText(member.Key, nil)))
		}
	}
	var lines []string
	for i, member := range value.Members {
		text := d.inlineIfShort(member.Value, unit)
		switch {
		case value.Type == ListType:
		case d.Syntax != HCL:
			text = d.fieldHead(member.Key, nil) + text
		case value.Type == BlockType && member.Value.Type == BlockType:
			if text = member.Key + " " + d.multiline(member.Value, unit); i > 0 {
				lines = append(lines, "")
			}
		default:
			text = fmt.Sprintf("%-*s = %s", width, d.keyText(member.Key, nil), text)
		}
		lines = append(lines, text)
	}
	return lines
}

// yamlBlock writes what follows a key's colon, or a dash, in an indented YAML collection.
func (d *Document) yamlBlock(value Value, unit string, afterDash bool) string {
	flat := value.Type == ListType && !slices.ContainsFunc(value.Members, func(m Member) bool { return m.Value.IsCollection() })
	if len(value.Members) == 0 || flat {
		return " " + d.inline(value)
	}
	lines := make([]string, len(value.Members))
	for i, member := range value.Members {
		head := "-"
		if value.hasFields() {
			head = d.keyText(member.Key, nil) + ":"
		}
		lines[i] = head + d.yamlBlock(member.Value, unit, !value.hasFields())
	}
	text := strings.Join(lines, "\n")
	if afterDash {
		return " " + strings.ReplaceAll(text, "\n", "\n  ")
	}
	return strings.ReplaceAll("\n"+text, "\n", "\n"+unit)
}

func (d *Document) quote(text string) string {
	switch d.Syntax {
	case HCL:
		return quoteHCL(text)
	case YAML:
		return quoteYAML(text, 0)
	case TemplateJSON:
		text = escapeTemplate.Replace(text)
	}
	return doubleQuote(text)
}

var (
	escapeTemplate = strings.NewReplacer("${", "$${", "%{", "%%{")
	// signRun matches repeated $ or % signs before a brace, which HCL's "$${" escape cannot protect.
	signRun = regexp.MustCompile(`[$%]{2,}\{`)
)

func quoteHCL(text string) string {
	return escapeTemplate.Replace(signRun.ReplaceAllStringFunc(doubleQuote(text), strings.NewReplacer("$", `\u0024`, "%", `\u0025`).Replace))
}

// doubleQuote uses only the escapes that HCL, JSON and YAML have in common.
func doubleQuote(text string) string {
	var quoted strings.Builder
	for _, r := range text {
		switch i := strings.IndexRune("\"\\\n\r\t", r); {
		case i >= 0:
			quoted.WriteString(`\` + `"\nrt`[i:i+1])
		case r <= 0xffff && !unicode.IsPrint(r):
			fmt.Fprintf(&quoted, `\u%04x`, r)
		default:
			quoted.WriteRune(r)
		}
	}
	return `"` + quoted.String() + `"`
}

var (
	yamlPlain = regexp.MustCompile(`^[\pL\d_/]([\pL\d_/.@=;+ -]*[\pL\d_/.=])?$`)
	// yamlNumeric matches what some YAML reader would read as a number or a date.
	yamlNumeric = regexp.MustCompile(`^(?i:[\d_]*\.?[\d_]*(e[-+]?\d+)?|0[xob][\da-f_]+|\d{4}-\d.*)$`)
)

// quoteYAML keeps the given kind of quote if it can, and uses none where that is safe.
func quoteYAML(text string, quote byte) string {
	switch {
	case quote == '\'' && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	case quote != '"' && yamlPlain.MatchString(text) && !yamlWord.MatchString(text) && !yamlNumeric.MatchString(text):
		return text
	}
	return doubleQuote(text)
}
