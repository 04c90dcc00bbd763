package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/roots"
	"pvefleet/model/workflow/watching"
	"pvefleet/ui/session"
)

// withAllRoots adds the --all-roots flag to a command. With the flag, all runs instead of the command's RunE.
func (a *app) withAllRoots(all func(context.Context, *session.Roots) error, command *cobra.Command) *cobra.Command {
	a.addAllRootsFlag(command)
	one := command.RunE
	command.RunE = func(cmd *cobra.Command, args []string) error {
		if !a.session.AllRoots {
			return one(cmd, args)
		}
		ctx, stop := interruptible(cmd)
		defer stop()
		opened, err := a.session.OpenRoots()
		if err != nil {
			return err
		}
		return all(ctx, opened)
	}
	return command
}

func (a *app) addAllRootsFlag(command *cobra.Command) {
	command.Flags().BoolVar(&a.session.AllRoots, "all-roots", false, "include every root in and below the directory")
}

// rootOutcome is the JSON result of reading one root.
type rootOutcome struct {
	Root    string  `json:"root"`
	VarFile *string `json:"var_file"`
	Cluster *string `json:"cluster"`
	Error   *string `json:"error"`
}

func outcomeOf(s *session.Session, err error) rootOutcome {
	return rootOutcome{
		Root: s.RootName(), VarFile: orNull(roots.LastOf(s.VarFiles)),
		Cluster: orNull(roots.ClusterAt(s.Connection(), nil).Name()), Error: errorOrNull(err),
	}
}

func labelOf(s *session.Session) string {
	return roots.Declaration{Name: s.RootName(), VarFile: roots.LastOf(s.VarFiles)}.Label()
}

// rootFinding is a finding and its root.
type rootFinding struct {
	model.Finding
	Root    string  `json:"root"`
	VarFile *string `json:"var_file"`
}

func findingsOf(s *session.Session, findings []model.Finding) (all []rootFinding) {
	for _, finding := range findings {
		all = append(all, rootFinding{finding, s.RootName(), orNull(roots.LastOf(s.VarFiles))})
	}
	return all
}

func prefixWithRoot(s *session.Session, findings []model.Finding) []model.Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].Message = labelOf(s) + ": " + findings[i].Message
	}
	return findings
}

// incomplete fails a command after it has printed the other roots, so that a script does not take the missing guests for gone.
func incomplete(failed []string) error {
	if len(failed) == 0 {
		return nil
	}
	return fmt.Errorf("the output is incomplete: the guests of %s could not be read", strings.Join(failed, ", "))
}

// failedRoots names the roots whose cluster could not be read, or whose guests could not be identified.
func failedRoots(parts []watching.RootCensus) (failed []string) {
	for _, part := range parts {
		if hasFailed(part) {
			failed = append(failed, part.Name)
		}
	}
	return failed
}

// hasFailed accepts an unreadable state as long as the files name the guests.
func hasFailed(part watching.RootCensus) bool {
	return part.Err != nil || part.Written.RootErr != nil || part.Written.StateErr != nil && len(part.Written.Declared) == 0
}

// scanAllRoots fails only if no cluster could be read. notes has one line for each root that failed.
func scanAllRoots(ctx context.Context, opened *session.Roots) (parts []watching.RootCensus, notes []string, err error) {
	var directories []watching.RootDirectory
	for _, s := range opened.Sessions() {
		open := func() (*watching.Directory, model.Connection, error) {
			directory, err := s.Directory()
			return directory, s.Connection(), err
		}
		directories = append(directories, watching.RootDirectory{Name: s.RootName(), Open: open})
	}
	parts = watching.CensusOfAll(ctx, directories)
	for i, s := range opened.Sessions() {
		if err := problemOf(s, parts[i]); errors.Is(err, session.ErrOffline) {
			return nil, nil, err
		} else if err != nil {
			notes = append(notes, fmt.Sprintf("%s: %v", s.RootName(), err))
		}
	}
	if !slices.ContainsFunc(parts, func(part watching.RootCensus) bool { return part.Err == nil }) {
		return nil, nil, fmt.Errorf("no cluster could be read\n%s", strings.Join(notes, "\n"))
	}
	return parts, notes, ctx.Err()
}

func problemOf(s *session.Session, part watching.RootCensus) error {
	switch choices := s.VarFileChoices(); {
	case errors.Is(part.Err, session.ErrOffline):
		return part.Err
	case len(choices) > 0:
		return fmt.Errorf("it needs one of its variable files: --var-file %s", strings.Join(choices, " or "))
	case part.Err != nil:
		_, err := s.LoadRoot()
		return cmp.Or(err, part.Err)
	case part.Written.RootErr != nil:
		return part.Written.RootErr
	case part.Written.StateErr != nil:
		return fmt.Errorf("its state was not read, so its guests are identified from the files: %w", part.Written.StateErr)
	}
	return nil
}
