package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"pvefleet/model"
	"pvefleet/model/diagnose"
	"pvefleet/model/lists"
)

const (
	// explainLimit is far larger than any real log. It stops a wrong file from filling memory.
	explainLimit    = 64 * model.MiB
	versionDeadline = 5 * time.Second
)

func (a *app) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "explain [FILE]",
		Short: "Show the cause and the fix of an error",
		Long: `Read Terraform, OpenTofu or Proxmox output from FILE or stdin, and show the cause and the
fix of each known error. The input can be plain or coloured text, a plan, or -json output.

Run it in a root to get fixes that name that root's API token.`,
		Example: `  terraform apply 2>&1 | pvefleet explain
  pvefleet explain ci.log`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := a.readErrorText(append(args, "-")[0])
			if err != nil {
				return err
			}
			// The root is optional: it only makes the fixes more specific, and it may be what is broken.
			_, _ = a.session.LoadRoot()
			findings := a.session.Diagnose(text)
			if slices.ContainsFunc(findings, diagnose.DependsOnVersion) && a.learnVersion(cmd.Context()) {
				findings = a.session.Diagnose(text)
			}
			return a.printExplanation(findings, diagnose.Unknown(text))
		},
	}
}

// printExplanation prints each cause and fix under its error.
func (a *app) printExplanation(findings []model.Finding, unknown []string) error {
	for i := range findings {
		findings[i].Subject = a.session.Redactor.Text(findings[i].Subject)
	}
	for i := range unknown {
		unknown[i] = a.session.Redactor.Text(unknown[i])
	}
	if a.json {
		return printJSON(a, struct {
			Findings []model.Finding `json:"findings"`
			Unknown  []string        `json:"unknown_errors"`
		}{lists.OrEmpty(findings), lists.OrEmpty(unknown)})
	}
	var parts []string
	for i, finding := range findings {
		part := findingsText([]model.Finding{finding})
		if finding.Subject != "" && (i == 0 || finding.Subject != findings[i-1].Subject) {
			part = quoted(finding.Subject) + part
		}
		parts = append(parts, part)
	}
	for _, heading := range unknown {
		parts = append(parts, quoted(heading)+"pvefleet does not recognize this error.\n")
	}
	a.print(cmp.Or(strings.Join(parts, "\n"), "This text contains no error that pvefleet recognizes."))
	return nil
}

func quoted(original string) string {
	return "│ " + strings.ReplaceAll(original, "\n", "\n│ ") + "\n"
}

func (a *app) readErrorText(name string) (string, error) {
	source := a.In
	if name != "-" {
		file, err := a.openArgument(name)
		if err != nil {
			return "", fmt.Errorf("cannot read %s: %w", name, err)
		}
		defer file.Close()
		source = file
	} else if name = "stdin"; a.canAsk() {
		a.note("Paste the error, then press Ctrl-D.")
	}
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), int64(explainLimit)+1))
	switch {
	case err != nil:
		return "", fmt.Errorf("cannot read %s: %w", name, err)
	case len(content) > int(explainLimit):
		return "", fmt.Errorf("%s is larger than %s: pass only its end, as with tail", name, explainLimit)
	case strings.TrimSpace(string(content)) == "":
		return "", model.Errorf(model.ErrUsage, "%s is empty. Terraform writes its errors to stderr, so pipe them with 2>&1", name)
	}
	return string(content), nil
}

func (a *app) learnVersion(ctx context.Context) bool {
	cluster, err := a.session.Cluster()
	if err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, versionDeadline)
	defer cancel()
	version, err := cluster.Version(ctx)
	a.session.NoteVersion(version)
	return err == nil
}
