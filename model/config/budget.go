package config

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// Work is counted in steps, not time, so that the limits are the same on every machine. A step builds about one value. The
// limits grow with the size of the files and the number of guests: a small file that expands a lot is rejected early, and
// a large fleet is not.
const (
	expressionSteps        = 1_100_000
	expressionStepsPerByte = 4

	rootSteps         = 1_400_000
	rootStepsPerByte  = 50
	rootStepsPerGuest = 2_000
	maxSteps          = 25_000_000

	bytesPerStep = 64
	maxValueSize = 2_000_000
	maxDepth     = 50_000
)

// budget counts the steps of the whole root, and those of the argument or local that is being evaluated.
type budget struct{ spent, spentHere, guests int }

// spend counts work before it is done, and stops the evaluation if it exceeds a limit.
func (s scope) spend(steps int) error {
	// Rejected work is not done, so it does not count towards the root's total.
	if s.spentHere += steps; !s.overspentHere() {
		s.spent += steps
	}
	switch {
	case s.fatal != nil:
	case s.overspentHere() && s.checking:
		return errLimit
	case s.overspentHere():
		return s.stop(tooMuchData(s.at))
	case s.spent > min(rootSteps+rootStepsPerByte*s.files.bytesUsed+rootStepsPerGuest*s.guests, maxSteps):
		return s.stop(limitError(s.at.Location, "at this expression, the root exceeds pvefleet's limit on evaluated data",
			"Look for a loop over a whole collection that runs for each instance, or split the root."))
	}
	return s.fatal
}

func (e *evaluator) overspentHere() bool {
	return e.spentHere > expressionSteps+expressionStepsPerByte*e.files.bytesUsed
}

func tooMuchData(n *Node) error {
	if n.Syntax == YAML {
		return limitError(n.Location, "this value expands to more data than pvefleet evaluates", "Use fewer aliases inside aliases.")
	}
	return limitError(n.Location, "this expression builds more data than pvefleet evaluates", "Make its loops or values smaller.")
}

// weight is the number of steps that it takes to read all of a value.
func (v *value) weight() int {
	if v.items == nil && v.cty.Type() == cty.String && v.present() {
		return len(v.cty.AsString()) / bytesPerStep
	}
	return v.size
}

// callCost estimates a call's steps before it is made.
func callCost(name string, arguments []*value) (steps int) {
	switch name {
	case "coalescelist", "contains", "element", "index", "issensitive", "lookup", "one", "templatefile":
		return 0
	case "length":
		if arguments[0].items != nil {
			return 0
		}
	case "concat", "flatten", "keys", "merge", "values", "zipmap":
		for _, argument := range arguments {
			steps += len(argument.items)
		}
		return steps
	}
	for _, argument := range arguments {
		steps += argument.weight()
	}
	return steps + growth(name, arguments)
}

// growth estimates the result of a function that can return far more data than it is given.
func growth(name string, arguments []*value) int {
	text := func(i int) string { return textOf(arguments[i].cty) }
	switch name {
	case "setproduct":
		return productCost(arguments)
	case "format", "formatlist":
		return formatCost(name == "formatlist", arguments)
	case "join":
		parts := 0
		for _, list := range arguments[1:] {
			parts += len(list.items)
		}
		return parts * len(text(0)) / bytesPerStep
	case "indent":
		spaces, _ := wholeNumber(arguments[0])
		return min(max(spaces, 0), int(maxFileSize)*bytesPerStep) * (strings.Count(text(1), "\n") + 1) / bytesPerStep
	case "replace":
		if isPattern(text(1)) {
			// The number of matches is unknown until the pattern runs, so allow the call if the worst case fits in memory.
			return len(text(0)) * len(text(2)) / (16 * int(maxFileSize)) * maxSteps
		}
		return strings.Count(text(0), text(1)) * len(text(2)) / bytesPerStep
	case "split":
		return strings.Count(text(1), text(0))
	case "regexall":
		return max(len(text(1))-64*1024, 0)
	case "csvdecode":
		return strings.Count(text(0), ",") + strings.Count(text(0), "\n")
	case "templatestring":
		return len(text(0)) / 4
	}
	return 0
}

func productCost(arguments []*value) int {
	product, width := 1, 4
	for _, argument := range arguments {
		product = min(product*len(argument.items), maxSteps)
		width += 2 * argument.size / max(len(argument.items), 1)
	}
	return product * width
}

var formatVerb = regexp.MustCompile(`%[-+# 0]*(\d*)(?:\.(\d*))?`)

func formatCost(eachElement bool, arguments []*value) int {
	rounds, widest := 1, 0
	for _, argument := range arguments[1:] {
		if eachElement && len(argument.items) > 0 {
			rounds, widest = max(rounds, len(argument.items)), max(widest, argument.size/len(argument.items)-1)
		} else {
			widest = max(widest, argument.weight())
		}
	}
	steps := arguments[0].weight()
	for _, verb := range formatVerb.FindAllStringSubmatch(textOf(arguments[0].cty), -1) {
		// A number that is out of range is read as the largest.
		width, _ := strconv.ParseInt(verb[1], 10, 32)
		precision, _ := strconv.ParseInt(verb[2], 10, 32)
		steps = min(steps+widest+int(width+precision)/bytesPerStep, maxSteps)
	}
	return rounds * steps
}
