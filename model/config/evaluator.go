package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"pvefleet/model"
)

// evaluator is the state of one evaluation of a root.
type evaluator struct {
	files     *fileSet
	env       environment
	workspace string
	tofu      bool
	modules   map[string]*module
	installed map[string]string
	// decoded caches the value of each YAML or JSON document, and of each YAML anchor.
	decoded map[*Node]*value
	// These are caches.
	cachedExprs map[exprKey]*cachedExpr
	loops       map[*hclsyntax.ForExpr]*loopPlan
	worked      map[workKey]lastResult
	positions   map[*data]map[scalar]int
	passed      map[[2]*block]*lastResult
	costly      map[*Node]bool
	kinds       map[*module][]model.Kind

	resources []*instance
	// guestLoops lists each for_each and count that declares guests.
	guestLoops []guestLoop
	findings   []model.Finding
	reported   map[model.Finding]bool
	secrets    map[string]bool
	// secretNames remembers which names look like those of secrets.
	secretNames map[string]bool
	// namesRead contains every attribute name that an expression or a type has read.
	namesRead map[string]bool

	// pending names the locals, variables, outputs and resources that are being evaluated, outermost first.
	pending          []*memo
	depth, instances int
	budget
	deferral
	// fatal ends the evaluation: a cycle, a limit, or a file that cannot be parsed.
	fatal error
}

func (e *evaluator) report(finding model.Finding) {
	e.effects++
	if !e.reported[finding] {
		e.reported[finding] = true
		e.findings = append(e.findings, finding)
	}
}

func (e *evaluator) stop(err error) error {
	if e.fatal == nil {
		e.fatal = err
	}
	return e.fatal
}

// memo is something that is evaluated once, on first use.
type memo struct {
	name    string
	at      *Node
	running bool
	value   *value
}

// once evaluates a memo, or stops the evaluation if the memo depends on itself.
func (e *evaluator) once(m *memo, evaluate func() *value) *value {
	if m.value != nil {
		return m.value
	}
	if m.running {
		var names []string
		for _, link := range e.pending[slices.Index(e.pending, m):] {
			names = append(names, link.name)
		}
		cycle := strings.Join(append(names, m.name), " → ")
		cause := "these refer to each other in a cycle: " + cycle
		return unknown(e.stop(&FileError{Location: m.at.Location, Cause: cause, Fix: "Remove one of the references."}).Error())
	}
	m.running, e.pending = true, append(e.pending, m)
	spent, effects := e.spentHere, e.effects
	e.spentHere = 0
	m.value = evaluate()
	e.spentHere, e.effects = spent, effects
	m.running, e.pending = false, e.pending[:len(e.pending)-1]
	return m.value
}

// failed reports a failure at n, and returns the unknown that replaces the value.
// The line is in the fix, so that the message stays the same when an edit moves it.
func (e *evaluator) failed(n *Node, err error) *value {
	severity := model.Warning
	result := unknown(fmt.Sprintf("%s: %s", n.Location, err))
	if cause, ok := errors.AsType[*failure](err); ok {
		result.absent = cause.absent
		if cause.certain {
			severity = model.Blocker
		}
	}
	e.report(model.Finding{
		Code: "invalid-expression", Severity: severity, Subject: n.stableID(),
		Message: fmt.Sprintf("%s cannot be evaluated: %s", n.Name(), err),
		Fix:     fmt.Sprintf("Correct the expression at %s, or the value that it reads.", n.Location),
	})
	return result
}

func (e *evaluator) duplicate(later *Node, earlier []*Node) {
	first := slices.IndexFunc(earlier, func(n *Node) bool { return n.Key == later.Key })
	if first < 0 || later.file.readOnly {
		return
	}
	e.report(model.Finding{
		Code: "duplicate-key", Severity: model.Blocker, Subject: later.Key,
		Message: fmt.Sprintf("%s is written twice in %s, and Terraform silently keeps only the last", later.Name(), later.File),
		Fix:     fmt.Sprintf("Rename or delete one of %s and %s.", earlier[first].Location, later.Location),
	})
}

func newEvaluator(files *fileSet, env environment) *evaluator {
	return &evaluator{
		files: files, env: env, modules: map[string]*module{}, decoded: map[*Node]*value{}, reported: map[model.Finding]bool{},
		secrets: map[string]bool{}, secretNames: map[string]bool{}, namesRead: map[string]bool{},
		cachedExprs: map[exprKey]*cachedExpr{}, loops: map[*hclsyntax.ForExpr]*loopPlan{}, worked: map[workKey]lastResult{},
		positions: map[*data]map[scalar]int{}, passed: map[[2]*block]*lastResult{}, kinds: map[*module][]model.Kind{},
		costly:   map[*Node]bool{},
		deferral: deferral{impure: map[*block]bool{}, blockReads: map[*block]*reads{}, compared: map[[2]*data]bool{}},
	}
}
