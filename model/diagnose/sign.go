package diagnose

import (
	"regexp"
	"regexp/syntax"
	"strings"
)

// sign is a pattern, with words that every match holds. Looking for those first keeps a long log quick.
type sign struct {
	*regexp.Regexp
	// words is in lower case, and empty when the pattern has no fixed part.
	words string
}

func compileSign(pattern string) sign {
	compiled := regexp.MustCompile(pattern)
	tree, _ := syntax.Parse(pattern, syntax.Perl)
	return sign{Regexp: compiled, words: strings.ToLower(longestLiteral(tree))}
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
