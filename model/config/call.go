package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
)

// builtin is one of Terraform's functions.
type builtin struct {
	// minArgs and maxArgs bound the number of arguments. A negative maxArgs means no limit.
	minArgs, maxArgs int
	call             func(s scope, arguments []*value) (*value, error)
}

// runTimeFunctions return a different result on each run.
var runTimeFunctions = []string{"timestamp", "plantimestamp", "uuid", "bcrypt"}

func (s scope) call(expr *hclsyntax.FunctionCallExpr, at *Node) (*value, error) {
	name := strings.TrimPrefix(expr.Name, "core::")
	switch {
	case name == "try" && !expr.ExpandFinal:
		return s.try(expr.Args, at)
	case name == "can" && len(expr.Args) == 1:
		return s.can(expr.Args[0], at)
	}
	arguments, err := s.expressions(at, expr.Args...)
	if err != nil {
		return nil, err
	}
	if last := len(arguments) - 1; expr.ExpandFinal {
		expanded := arguments[last]
		if !expanded.known() {
			return unknownFrom(arguments...), nil
		}
		if !expanded.isList() && !expanded.isSet() {
			return nil, invalid("only a list can be expanded with ..., and this is %s", describe(expanded))
		}
		arguments = append(arguments[:last], expanded.items...)
	}
	f, implemented := builtins[name]
	if !implemented {
		result := unknownFrom(arguments...)
		if result.why = "pvefleet does not evaluate " + name + "()"; slices.Contains(runTimeFunctions, name) {
			result.why = onlyAtRunTime(name + "()")
		}
		return result, nil
	}
	if len(arguments) < f.minArgs || (f.maxArgs >= 0 && len(arguments) > f.maxArgs) {
		return nil, invalid("%s() does not take %d arguments", name, len(arguments))
	}
	if readsFiles(name) {
		s.effects++
	}
	result, err := s.applyOnce(name, f, arguments)
	switch {
	case errors.Is(err, errTooLong):
		return nil, s.stop(tooMuchData(at))
	case err != nil:
		return nil, callFailure(name, arguments, err)
	}
	return result, nil
}

func (s scope) apply(name string, f builtin, arguments []*value) (*value, error) {
	if err := s.spend(len(arguments) + callCost(name, arguments)); err != nil {
		return nil, err
	}
	return f.call(s, arguments)
}

// callFailure builds the error for a failed call. It hides the cause if that may quote a sensitive argument.
func callFailure(name string, arguments []*value, err error) error {
	cause := &failure{cause: err.Error()}
	if inner, ok := errors.AsType[*failure](err); ok {
		*cause = *inner
	} else if slices.ContainsFunc(arguments, func(v *value) bool { return v.secret }) {
		cause.cause = "a sensitive argument is invalid"
	} else if _, panicked := errors.AsType[function.PanicError](err); panicked {
		cause.cause = "its arguments are invalid"
	}
	for _, argument := range arguments {
		if cause.absent == nil && argument.null() {
			cause.absent = absenceOf(argument)
		}
	}
	cause.cause = name + "(): " + cause.cause
	return cause
}

func (s scope) try(alternatives []hclsyntax.Expression, at *Node) (*value, error) {
	s.trying = true
	var absences []*absence
	for _, alternative := range alternatives {
		v, err := s.expression(alternative, at)
		if err == nil {
			for _, absent := range slices.Backward(absences) {
				v = v.wrap()
				v.absent = absent
			}
			return v, nil
		}
		if cause, ok := errors.AsType[*failure](err); ok && cause.absent != nil {
			absences = append(absences, cause.absent)
		}
	}
	return nil, invalid("try(): every alternative fails")
}

func (s scope) can(expr hclsyntax.Expression, at *Node) (*value, error) {
	s.trying = true
	v, err := s.expression(expr, at)
	if err != nil {
		result := primitive(cty.False)
		if cause, ok := errors.AsType[*failure](err); ok {
			result.absent = cause.absent
		}
		return result, s.fatal
	}
	if !v.known() {
		return unknownFrom(v), nil
	}
	return computed(cty.True, v), nil
}

// callPlain calls a cty function as HCL would. The result is unknown if any part of an argument is.
func callPlain(f function.Function, arguments []*value) (cty.Value, error) {
	parameters := f.Params()
	plain := make([]cty.Value, len(arguments))
	for i, argument := range arguments {
		if argument.partial {
			return cty.DynamicVal, nil
		}
		parameter := f.VarParam()
		if i < len(parameters) {
			parameter = &parameters[i]
		}
		var err error
		if plain[i], err = convert.Convert(asCollection(argument, parameter.Type).cty, parameter.Type); err != nil {
			return cty.NilVal, fmt.Errorf("argument %d: %w", i+1, err)
		}
		if isHuge(plain[i]) {
			return cty.NilVal, errHugeNumber
		}
	}
	result, err := f.Call(plain)
	switch {
	case err != nil:
		return cty.NilVal, err
	case isHuge(result):
		return cty.NilVal, errHugeNumber
	case result.Type() == cty.String && len(textOf(result)) > int(maxFileSize):
		return cty.NilVal, errTooLong
	}
	return result, nil
}

// asCollection converts a long tuple to a list or set, since cty takes quadratic time for that. A tuple that cannot be
// converted is left for cty to reject.
func asCollection(v *value, wanted cty.Type) *value {
	if len(v.items) >= manyItems && v.cty.Type().IsTupleType() && (wanted.IsListType() || wanted.IsSetType()) {
		if converted, err := retype(v, wanted); err == nil {
			return converted
		}
	}
	return v
}

var errTooLong = errors.New("the result is larger than pvefleet evaluates")

// computing adapts a cty function whose result depends on all of its arguments.
func computing(f function.Function) builtin { return adapt(f, computed) }

// rearranging adapts a cty function that only picks and orders the members of its arguments.
func rearranging(f function.Function) builtin { return adapt(f, rearranged) }

func adapt(f function.Function, wrap func(cty.Value, ...*value) *value) builtin {
	adapted := builtin{minArgs: len(f.Params()), maxArgs: len(f.Params())}
	if f.VarParam() != nil {
		adapted.maxArgs = -1
	}
	adapted.call = func(s scope, arguments []*value) (*value, error) {
		result, err := callPlain(f, arguments)
		if err != nil {
			return nil, err
		}
		wrapped := wrap(result, arguments...)
		return wrapped, s.spend(2 * wrapped.weight())
	}
	return adapted
}

// withKnownArgs wraps a function so that it returns unknown if an argument is unknown. Members of an argument may still be unknown.
func withKnownArgs(minArgs, maxArgs int, f func(s scope, arguments []*value) (*value, error)) builtin {
	return builtin{minArgs, maxArgs, func(s scope, arguments []*value) (_ *value, err error) {
		for i := range arguments {
			if arguments[i], err = arguments[i].closed(); err != nil {
				return nil, err
			}
			if !arguments[i].known() {
				return unknownFrom(arguments...), nil
			}
		}
		return f(s, arguments)
	}}
}

// withStringArgs wraps a function that takes n strings.
func withStringArgs(n int, f func(s scope, texts []string) (cty.Value, error)) builtin {
	return withKnownArgs(n, n, func(s scope, arguments []*value) (*value, error) {
		texts := make([]string, n)
		for i, argument := range arguments {
			if !argument.isPrimitive() {
				return nil, wrongArgument("a string", argument)
			}
			texts[i] = textOf(argument.cty)
		}
		result, err := f(s, texts)
		if err != nil {
			return nil, err
		}
		text := computed(result, arguments...)
		return text, s.spend(text.weight())
	})
}

func wrongArgument(wanted string, got *value) error {
	return invalid("it needs %s, not %s", wanted, describe(got))
}
