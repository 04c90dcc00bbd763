package edit

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// templateMarks matches directives, trim markers and escapes, which make a template's output differ from its text.
var templateMarks = regexp.MustCompile(`%\{|~|\$\$`)

// templateText is the plain text between two interpolations.
type templateText struct {
	Span
	text string
}

// Reword changes a quoted template that evaluates to current so that it evaluates to wanted. It edits only the text around
// the interpolations. It returns nil unless wanted contains each interpolated value, with the same characters on both
// sides.
func (n *Node) Reword(current, wanted string) (splices []Splice) {
	texts := n.templateTexts()
	if len(texts) < 2 {
		return nil
	}
	patterns := make([]string, len(texts))
	for i, part := range texts {
		patterns[i] = regexp.QuoteMeta(part.text)
	}
	values := onlyMatch(strings.Join(patterns, "(.+?)"), current)
	if len(values) != len(texts)-1 {
		return nil
	}
	var pattern strings.Builder
	for i, part := range texts {
		pattern.WriteString("(" + part.variations(i > 0, i < len(values)) + ")")
		if i < len(values) {
			pattern.WriteString(regexp.QuoteMeta(values[i]))
		}
	}
	for i, text := range onlyMatch(pattern.String(), wanted) {
		if quoted := quoteHCL(text); text != texts[i].text {
			splices = append(splices, n.doc.splice(texts[i].Start, texts[i].End, quoted[1:len(quoted)-1]))
		}
	}
	return splices
}

// variations matches what the text may become. The characters that touch an interpolation
// stay, so that the 2 of 10.0.0.2 is not found again in 10.0.0.23.
func (t templateText) variations(follows, precedes bool) string {
	runes := []rune(t.text)
	if len(runes) == 0 || len(runes) == 1 && follows && precedes {
		return regexp.QuoteMeta(t.text)
	}
	pattern := ".*?"
	if follows {
		pattern = regexp.QuoteMeta(string(runes[0])) + pattern
	}
	if precedes {
		pattern += regexp.QuoteMeta(string(runes[len(runes)-1]))
	}
	return pattern
}

// onlyMatch returns the groups of a pattern that matches the whole text in one way only.
func onlyMatch(pattern, text string) []string {
	lazy, err := regexp.Compile("(?s)^" + pattern + "$")
	if err != nil {
		return nil
	}
	match := lazy.FindStringSubmatch(text)
	if match == nil || !slices.Equal(match, regexp.MustCompile("(?sU)^"+pattern+"$").FindStringSubmatch(text)) {
		return nil
	}
	return match[1:]
}

// templateTexts returns the texts before, between and after the interpolations of a quoted HCL template.
func (n *Node) templateTexts() []templateText {
	if n.Kind != Expression || n.doc.Syntax != HCL || n.doc.byteAt(n.Start) != '"' || templateMarks.MatchString(n.Text()) {
		return nil
	}
	expression, _ := hclsyntax.ParseExpression(n.doc.Source[n.Start:n.End], n.doc.File, hcl.Pos{Byte: n.Start, Line: 1, Column: 1})
	template, isTemplate := expression.(*hclsyntax.TemplateExpr)
	if !isTemplate {
		return nil
	}
	texts := []templateText{{}}
	for _, part := range template.Parts {
		literal, isText := part.(*hclsyntax.LiteralValueExpr)
		if isText && !strings.HasSuffix(n.doc.text(Span{n.Start, n.doc.skipSpacesBack(part.Range().Start.Byte)}), "${") {
			texts[len(texts)-1] = templateText{spanOf(part.Range()), literal.Val.AsString()}
		} else {
			texts = append(texts, templateText{})
		}
	}
	return texts
}

// Spell changes an HCL expression that evaluates to current so that it evaluates to wanted. If needed, it replaces an
// interpolation with plain text.
func (n *Node) Spell(current, wanted string) []Splice {
	d := n.doc
	if splices := n.Reword(current, wanted); splices != nil {
		return splices
	}
	if n.Start >= 2 && d.hasPrefix(n.Start-2, "${") && d.byteAt(n.End) == '}' && quoteHCL(wanted) == `"`+wanted+`"` {
		return []Splice{d.splice(n.Start-2, n.End+1, wanted)}
	}
	return n.rewrite(String(wanted))
}
