package configuring

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"pvefleet/model"
)

// HostResult is what a playbook did on one host.
type HostResult struct {
	Name        string `json:"name"`
	Changed     int    `json:"changed"`
	Failed      bool   `json:"failed"`
	Unreachable bool   `json:"unreachable"`
}

// Play runs the playbook, and passes on each line that Ansible prints. Its error names each host that failed, and where.
func (c Configurer) Play(ctx context.Context, run *Run, stdin io.Reader, onLine func(string)) ([]HostResult, error) {
	transcript := transcript{failedAt: map[string]string{}, refusals: map[string]string{}}
	err := c.Ansible.Play(ctx, run.invocation, stdin, func(line string) {
		transcript.read(line)
		onLine(line)
	})
	switch {
	case err == nil:
		return transcript.hosts, nil
	case ctx.Err() != nil:
		return transcript.hosts, fmt.Errorf("%s was interrupted, and may be half done: run it again", run.Playbook)
	default:
		return transcript.hosts, transcript.explain(run.Playbook, err)
	}
}

// These match Ansible's default output. With another callback, only the exit status is available.
var (
	taskLine    = regexp.MustCompile(`^(?:TASK|RUNNING HANDLER) \[(.*)\]`)
	failureLine = regexp.MustCompile(`^(?:fatal|failed): \[([^\] ]+)`)
	recapLine   = regexp.MustCompile(`^(\S+)\s+: ok=\d+\s+changed=(\d+)\s+unreachable=(\d+)\s+failed=(\d+)`)
)

// sshFixes pairs ssh's errors with their fixes.
var sshFixes = [][2]string{
	{"HOST IDENTIFICATION HAS CHANGED", "its host key has changed; if the guest was recreated, remove the old one with ssh-keygen -R ADDRESS"},
	{"Host key verification failed", "its host key is not known; accept it once with pvefleet ssh"},
	{
		"Permission denied",
		"it refused the login; add the private key to ssh-agent, and note that only new guests get a key added to the root later",
	},
}

// transcript is the parsed output of Ansible.
type transcript struct {
	task string
	// failedAt has each host's last failed task, and refusals each host's SSH error.
	failedAt, refusals map[string]string
	hosts              []HostResult
}

func (t *transcript) read(line string) {
	if match := taskLine.FindStringSubmatch(line); match != nil {
		t.task = match[1]
	}
	if match := failureLine.FindStringSubmatch(line); match != nil {
		t.failedAt[match[1]] = t.task
		for _, fix := range sshFixes {
			if strings.Contains(line, fix[0]) {
				t.refusals[match[1]] = fix[1]
				break
			}
		}
	}
	if match := recapLine.FindStringSubmatch(line); match != nil {
		changed, _ := strconv.Atoi(match[2])
		t.hosts = append(t.hosts, HostResult{Name: match[1], Changed: changed, Unreachable: match[3] != "0", Failed: match[4] != "0"})
	}
}

func (t *transcript) explain(playbook string, err error) error {
	lines := []string{playbook + " did not finish:"}
	for _, host := range t.hosts {
		switch {
		case host.Unreachable:
			lines = append(lines, fmt.Sprintf("  %s is unreachable: %s", host.Name, cmp.Or(t.refusals[host.Name], "try pvefleet ssh "+host.Name)))
		case host.Failed && t.failedAt[host.Name] != "":
			lines = append(lines, fmt.Sprintf("  %s failed at the task %q", host.Name, t.failedAt[host.Name]))
		case host.Failed:
			lines = append(lines, fmt.Sprintf("  %s failed at a task", host.Name))
		}
	}
	if len(lines) == 1 {
		return fmt.Errorf("ansible-playbook could not run %s (%w): its output says why", playbook, err)
	}
	return errors.New(strings.Join(append(lines, "Ansible's output has the details. Fix the problem, and run the playbook again."), "\n"))
}

// Summary describes a finished playbook in one line.
func Summary(playbook string, hosts []HostResult) string {
	changed := 0
	for _, host := range hosts {
		changed += min(host.Changed, 1)
	}
	if len(hosts) == 0 {
		return playbook + " finished."
	}
	return fmt.Sprintf("%s finished on %s, and changed %d.", playbook, model.Count(len(hosts), "host"), changed)
}
