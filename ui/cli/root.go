// Package cli is the command line: it parses arguments, calls a use case, and prints the result.
package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/ui/session"
)

// Streams are the standard streams of one run.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// app is shared by all commands. The global flags are parsed into its session.
type app struct {
	Streams
	session *session.Session
	// json is the --json flag. printedJSON is set once the JSON document has been printed.
	json, printedJSON bool
}

// Run runs one command line, and returns the exit status.
func Run(version string, args []string, streams Streams) int {
	a := &app{Streams: streams, session: session.New(session.Options{})}
	root := a.rootCommand(version)
	root.SetArgs(args)
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := cmd.ValidateFlagGroups(); err != nil {
			return err
		}
		started = true
		return a.checkOptions()
	}
	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	if !started {
		err = model.Errorf(model.ErrUsage, "%w\nUsage: %s\nSee: %s --help", err, cmd.UseLine(), cmd.CommandPath())
	}
	a.printError(a.withVarFiles(a.withRootsBelow(err)))
	return exitStatus(err)
}

// silentExit exits with this status and prints no error, because one has already been printed.
type silentExit int

func (silentExit) Error() string { return "the program failed" }

func exitStatus(err error) int {
	var passed silentExit
	switch {
	case errors.As(err, &passed):
		return int(passed)
	case errors.Is(err, model.ErrUsage):
		return 2
	case errors.Is(err, model.ErrRefused):
		return 3
	case errors.Is(err, model.ErrTimedOut):
		return 4
	default:
		return 1
	}
}

func (a *app) rootCommand(version string) *cobra.Command {
	root := &cobra.Command{
		Use:   "pvefleet",
		Short: "A terminal console for a Proxmox VE fleet that is declared in Terraform",
		Long: `Edit, review, apply and watch a Proxmox VE fleet that is declared in Terraform.

Without a command, pvefleet opens the console for the Terraform root in the current
directory. To try it on a simulated cluster first, run: pvefleet demo

Exit status: 0 done, 1 failed, 2 wrong usage, 3 refused, 4 timed out.`,
		Example: `  pvefleet demo
  pvefleet -C infra --read-only
  pvefleet --all-roots`,
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE:          a.openConsole,
	}
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	a.addGlobalFlags(root)
	a.addAllRootsFlag(root)
	addGroup(root, "Start:",
		a.demoCommand(),
		a.initCommand(),
		a.doctorCommand(),
	)
	addGroup(root, "Edit the files:",
		a.listCommand(),
		a.fitCommand(),
		a.setCommand(),
		a.addCommand(),
		a.renameCommand(),
		a.removeCommand(),
		a.adoptCommand(),
		a.releaseCommand(),
		a.acceptCommand(),
		a.drainCommand(),
		a.undoCommand(),
		a.checkCommand(),
	)
	addGroup(root, "Plan and apply:",
		a.planCommand(),
		a.reviewCommand(),
		a.applyCommand(),
		a.attachCommand(),
		a.historyCommand(),
		a.recoverCommand(),
		a.unlockCommand(),
		a.terraformPathCommand(),
		a.explainCommand(),
	)
	addGroup(root, "Reach the guests:",
		a.statusCommand(),
		a.waitCommand(),
		a.sshCommand(),
		a.consoleCommand(),
		a.inventoryCommand(),
		a.configureCommand(),
	)
	addGroup(root, "Power and snapshots:", append(a.powerCommands(), a.snapshotCommand())...)
	addGroup(root, "Back up and restore:",
		a.backupCommand(),
		a.backupsCommand(),
		a.restoreCommand(),
	)
	root.AddCommand(manualCommand())
	a.addCompletions(root)
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

func (a *app) addGlobalFlags(root *cobra.Command) {
	options, flags := &a.session.Options, root.PersistentFlags()
	flags.StringVarP(&options.Dir, "chdir", "C", ".", "the Terraform root's `DIR`")
	flags.StringArrayVar(&options.VarFiles, "var-file", nil, "a variable `FILE`, relative to the root; repeatable")
	flags.StringVar(&options.Terraform, "terraform", "", "`PATH` of Terraform or OpenTofu (PVEFLEET_TERRAFORM)")
	flags.StringVar(&options.Endpoint, "endpoint", "", "the cluster's `URL`, for pvefleet's own requests")
	flags.StringVar(&options.CAFile, "ca-file", "", "the `FILE` of the CA that signed the cluster's certificate")
	flags.BoolVar(&options.Offline, "offline", false, "do not contact the cluster; a remote state is still read")
	flags.StringArrayVar(&options.BackendConfig, "backend-config", nil, "pass `VALUE` to terraform init as -backend-config; repeatable")
	flags.IntVar(&options.Parallelism, "parallelism", 0, "run at most `N` Terraform operations at once")
	flags.BoolVar(&options.Force, "force", false, "override blockers")
	flags.BoolVar(&options.ReadOnly, "read-only", false, "disable edits, applies and all writes to the cluster")
	flags.BoolVar(&a.json, "json", false, "print one JSON document; messages go to stderr")
}

func (a *app) checkOptions() error {
	options := &a.session.Options
	if options.Parallelism < 0 {
		return model.Errorf(model.ErrUsage, "--parallelism takes a number of 1 or more, not %d", options.Parallelism)
	}
	options.Terraform = cmp.Or(options.Terraform, os.Getenv("PVEFLEET_TERRAFORM"))
	if info, err := os.Stat(options.Dir); err != nil || !info.IsDir() {
		return model.Errorf(model.ErrUsage, "%s is not a directory: point -C at the folder that contains the .tf files", options.Dir)
	}
	var err error
	options.Dir, err = filepath.Abs(options.Dir)
	return err
}

// requireClusterWrite refuses a command that changes the cluster if a global flag forbids that.
func (a *app) requireClusterWrite() error {
	switch {
	case a.session.ReadOnly:
		return model.ErrReadOnly
	case a.session.Offline:
		return model.Errorf(model.ErrRefused, "this command needs the cluster: run it without --offline")
	}
	return nil
}

// interruptible returns a context that the first Ctrl-C, SIGTERM or SIGHUP cancels.
// Later signals are ignored until stop is called, so that the command can clean up.
func interruptible(cmd *cobra.Command) (ctx context.Context, stop func()) {
	return signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}
