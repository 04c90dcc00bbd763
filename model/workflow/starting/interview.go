// Package starting turns the answers to init's questions, and the cluster's
// resources, into the settings of a new root.
package starting

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/check"
	"pvefleet/model/diagnose"
	"pvefleet/model/lists"
)

// Step says where the form asks a question.
type Step int

// The connection comes first, since the other choices are read from the cluster.
const (
	ConnectionStep Step = iota + 1
	SettingsStep
	// FlagOnly questions are left out of the form to keep it short.
	FlagOnly
)

// The keys of the answers that do not come from a flag of their own.
const (
	EndpointKey = "endpoint"
	TokenKey    = "token"
	InsecureKey = "insecure"
	StarterKey  = "starter"
)

// Topic is what a question is about. Its Key names both its answer and its flag.
type Topic struct {
	Key, Label, Help string
	Step             Step
}

// Choice is one possible answer.
type Choice struct{ Value, Detail string }

// Question is a topic with the choices and the default that follow from earlier answers.
type Question struct {
	Topic
	Choices []Choice
	// Default applies if there is no answer.
	Default string
	Problem error
}

// Interview is one run of init.
type Interview struct {
	// Dir is the new root, and Home the user's own directory.
	Dir, Home string
	// Inherited is the connection from the environment and the global flags.
	Inherited model.Connection
	// Survey is nil when the cluster was not read.
	Survey  *model.Survey
	Answers map[string]string
}

// Outcome is the result of the answers.
type Outcome struct {
	Questions []Question
	Blueprint Blueprint
	// Connection reaches the cluster with the answers of the first step.
	Connection model.Connection
	// Findings list what must be done before the first apply.
	Findings []model.Finding
}

// rule defines how a topic is asked, and how its answer is used.
type rule struct {
	Topic
	// when is unset for a question that is always asked.
	when condition
	// choices lists the best first. Unless open is set, the answer must be one of them, if there are any.
	choices func(*draft) []Choice
	open    bool
	// suggest returns the default if there are no choices.
	suggest func(*draft) string
	accept  func(d *draft, answer string) error
}

// condition decides whether a question is asked. otherwise completes "--flag has no effect ...".
type condition struct {
	holds     func(*draft) bool
	otherwise string
}

var (
	forLinux      = condition{isLinux, "with the windows starter"}
	forKubernetes = condition{isKubernetes, "without --starter kubernetes"}
	withImage     = condition{func(d *draft) bool { return d.Blueprint.CloneTemplate == 0 }, "with an existing template"}
	withNodeLogin = condition{func(d *draft) bool { return d.Blueprint.SSH != nil }, "without --node-ssh"}
	withNetwork   = condition{func(d *draft) bool { return d.network.IsValid() }, forKubernetes.otherwise}
	withIPv6      = condition{func(d *draft) bool { return d.network6.IsValid() }, "without --ipv6"}
	withBucket    = condition{func(d *draft) bool { return d.Blueprint.S3 != nil }, "without --s3-endpoint"}
)

// draft is the outcome under construction.
type draft struct {
	Interview
	Outcome
	// cluster is the survey, or an empty one.
	cluster   *model.Survey
	allocator *check.Allocator
	// These hold the Kubernetes network: the virtual address and the first IPv6 address, with their prefixes.
	network, network6 netip.Prefix
	gateway, gateway6 string
}

var rules = slices.Concat(connectionRules, placeRules, loginRules, networkRules, backendRules)

// Topics lists every possible question.
func Topics() []Topic {
	return lists.Map(rules, func(rule rule) Topic { return rule.Topic })
}

// Outcome goes through the questions in order, since each can depend on those before it.
func (i Interview) Outcome() Outcome {
	d := &draft{Interview: i, cluster: cmp.Or(i.Survey, &model.Survey{}), allocator: check.NewAllocator(check.Fleet{}, nil, i.Survey)}
	d.Connection = i.Inherited
	for _, rule := range rules {
		if rule.when.holds == nil || rule.when.holds(d) {
			d.Questions = append(d.Questions, d.ask(rule))
		}
	}
	if d.Problem() == nil {
		d.addTemplates()
		d.addGuests()
		d.addFindings()
	}
	return d.Outcome
}

func (d *draft) ask(rule rule) Question {
	question := Question{Topic: rule.Topic}
	if rule.choices != nil {
		question.Choices = rule.choices(d)
	}
	if len(question.Choices) > 0 {
		question.Default = question.Choices[0].Value
	} else if rule.suggest != nil {
		question.Default = rule.suggest(d)
	}
	answer := cmp.Or(strings.TrimSpace(d.Answers[rule.Key]), question.Default)
	if !rule.open && len(question.Choices) > 0 {
		answer, question.Problem = choose(question.Choices, answer)
	}
	question.Problem = cmp.Or(question.Problem, rule.accept(d, answer))
	return question
}

// choose matches an answer, ignoring case. A wrong answer returns the default too, so that later questions still work.
func choose(choices []Choice, answer string) (string, error) {
	values := make([]string, len(choices))
	for i, choice := range choices {
		if strings.EqualFold(choice.Value, answer) {
			return choice.Value, nil
		}
		values[i] = choice.Value
	}
	return values[0], fmt.Errorf("%q is not available: choose from %s", answer, strings.Join(values, ", "))
}

// Problem reports each invalid answer, by its flag.
func (o Outcome) Problem() error {
	var problems []error
	for _, question := range o.Questions {
		if question.Problem != nil {
			problems = append(problems, model.Errorf(model.ErrUsage, "--%s: %w", question.Key, question.Problem))
		}
	}
	return errors.Join(problems...)
}

// ReadCluster surveys the cluster behind a connection. It is nil with --offline.
type ReadCluster func(model.Connection) (*model.Survey, error)

// Unattended reads the cluster, if there is one, for a run without the form.
// It rejects a flag that has no effect with the other answers, instead of ignoring it silently.
func (i Interview) Unattended(read ReadCluster) (Interview, error) {
	if outcome := i.Outcome(); read != nil && outcome.CanConnect() {
		var err error
		if i.Survey, err = read(outcome.Connection); err != nil {
			hint := "To continue without the cluster, pass --offline"
			if errors.Is(err, model.ErrUntrusted) {
				hint = "To skip certificate verification, pass --insecure"
			}
			return i, fmt.Errorf("%w\nNothing was written. %s", err, hint)
		}
	}
	outcome := i.Outcome()
	if err := outcome.Problem(); err != nil {
		return i, err
	}
	for _, rule := range rules {
		if i.Answers[rule.Key] != "" && !slices.ContainsFunc(outcome.Questions, func(q Question) bool { return q.Key == rule.Key }) {
			return i, model.Errorf(model.ErrUsage, "--%s has no effect %s: remove it", rule.Key, rule.when.otherwise)
		}
	}
	return i, nil
}

// CanConnect reports whether there is a cluster to read, and credentials to read it with.
func (o Outcome) CanConnect() bool {
	return o.Connection.Endpoint != "" && o.HasCredentials()
}

// HasCredentials reports whether a token was entered, or the environment has any login.
func (o Outcome) HasCredentials() bool {
	return cmp.Or(o.Connection.Token, o.Connection.Ticket, o.Connection.Password) != ""
}

// TokenCommands returns the pveum commands that create a token with only the privileges that the root needs.
func (i Interview) TokenCommands() string {
	if i.Survey != nil && i.Survey.Version != "" {
		return diagnose.NewToken(diagnose.Context{PVEVersion: i.Survey.Version})
	}
	return fmt.Sprintf("# On Proxmox VE 8, use %s instead of %s.\n%s",
		diagnose.AgentPrivilege("8"), diagnose.AgentPrivilege("9"), diagnose.NewToken(diagnose.Context{}))
}

func fixed(choices ...Choice) func(*draft) []Choice {
	return func(*draft) []Choice { return choices }
}

func always(text string) func(*draft) string {
	return func(*draft) string { return text }
}

func splitList(text string) []string {
	return strings.Fields(strings.ReplaceAll(text, ",", " "))
}
