package diagnose

import (
	"regexp"
	"regexp/syntax"
	"strings"
)

// pattern is a regular expression, with a literal that every match contains. Searching for that first keeps long logs fast.
type pattern struct {
	*regexp.Regexp
	// words is in lower case, and empty when the pattern has no fixed part.
	words string
}

func compilePattern(expr string) pattern {
	compiled := regexp.MustCompile(expr)
	tree, _ := syntax.Parse(expr, syntax.Perl)
	return pattern{Regexp: compiled, words: strings.ToLower(longestLiteral(tree))}
}

func longestLiteral(tree *syntax.Regexp) (longest string) {
	if tree.Op == syntax.OpLiteral {
		return string(tree.Rune)
	}
	if tree.Op == syntax.OpConcat || tree.Op == syntax.OpCapture {
		for _, part := range tree.Sub {
			if literal := longestLiteral(part); len(literal) > len(longest) {
				longest = literal
			}
		}
	}
	return longest
}
