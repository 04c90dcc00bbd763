package config

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"pvefleet/model"
)

const (
	// maxOperators bounds one expression, since the parser recurses on operators as it does on brackets.
	maxOperators = 10_000
	// harmlessRecursion is a depth that always fits on the parser's stack.
	harmlessRecursion = 30_000
)

type lexer func([]byte, string, hcl.Pos) (hclsyntax.Tokens, hcl.Diagnostics)

// checkNesting rejects input that would overflow the parser's stack, which recover cannot catch.
func checkNesting(f *file, lex lexer) error {
	suspect := firstSuspect(f.source)
	if suspect < 0 {
		return nil
	}
	// Lexing is slow and uses a lot of memory, so check the part up to the suspect offset first.
	if err := checkTokens(f.name, f.source[:suspect+1], lex); err != nil {
		return err
	}
	return checkTokens(f.name, f.source, lex)
}

// firstSuspect counts brackets and operators, including those in strings and comments. It returns the first offset at
// which the source may be too deeply nested to parse safely, or -1.
func firstSuspect(source []byte) int {
	depth, recursing := 0, 0
	for offset, char := range source {
		switch char {
		case '{', '[', '(':
			depth++
			recursing++
		case '}', ']', ')':
			depth = max(depth-1, 0)
		case '!', '-', '+', '*', '/', '%', '?', '&', '|', '<', '>':
			recursing++
		}
		if depth > maxNesting || recursing > harmlessRecursion {
			return offset
		}
	}
	return -1
}

func checkTokens(name string, source []byte, lex lexer) error {
	tokens, _ := lex(source, name, hcl.InitialPos)
	operators := []int{0}
	for _, token := range tokens {
		depth := len(operators) - 1
		switch token.Type {
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			if token.Type == hclsyntax.TokenOBrack || token.Type == hclsyntax.TokenTemplateControl {
				operators[depth]++
			}
			operators = append(operators, operators[depth])
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
			operators = operators[:max(depth, 1)]
		case hclsyntax.TokenComma, hclsyntax.TokenEqual:
			operators[depth] = operators[max(depth-1, 0)] * min(depth, 1)
		case hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenPlus, hclsyntax.TokenStar, hclsyntax.TokenSlash, hclsyntax.TokenPercent,
			hclsyntax.TokenQuestion, hclsyntax.TokenAnd, hclsyntax.TokenOr, hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual,
			hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq, hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
			operators[depth]++
		}
		at := model.Location{File: name, Line: token.Range.Start.Line}
		if len(operators) > maxNesting+1 {
			return tooDeep(at)
		}
		if operators[len(operators)-1] > maxOperators {
			return limitError(at, "one expression has more than 10,000 operators", "Split it into locals.")
		}
	}
	return nil
}
