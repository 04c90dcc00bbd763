package tfrunner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/hashicorp/terraform-exec/tfexec"

	"pvefleet/model"
	"pvefleet/model/paths"
)

// push uploads the job's state file. OpenTofu encrypts errored.tfstate and then refuses to push it,
// so an encrypted file is decrypted first and passed through a named pipe.
func (c *child) push(ctx context.Context) error {
	path := c.inRoot(c.Argument)
	// Terraform reports a file that cannot be read.
	if content, _ := os.ReadFile(path); isEncrypted(content) {
		plain, err := c.decrypt(ctx, content)
		if err != nil {
			return err
		}
		path = c.Folder.Path("scratch", "state")
		if err := syscall.Mkfifo(path, 0o600); err != nil {
			return err
		}
		// If Terraform fails before it reads, the writer ends with this process.
		go writeToPipe(path, plain)
	}
	push := func(tf *tfexec.Terraform) error { return tf.StatePush(ctx, path, tfexec.Lock(true)) }
	err := c.run(taskPush, push)
	// A local state is read without init, so a restore can get this far with no providers. A pipe can be read only once.
	if !needsInit(err) || path != c.inRoot(c.Argument) {
		return err
	}
	if err := c.initialize(ctx); err != nil {
		return err
	}
	return c.run(taskPush, push)
}

// writeToPipe ignores errors, because Terraform rejects a truncated state.
func writeToPipe(path string, content []byte) {
	if pipe, err := os.OpenFile(path, os.O_WRONLY, 0); err == nil {
		_, _ = pipe.Write(content)
		pipe.Close()
	}
}

func isEncrypted(state []byte) bool {
	var envelope struct {
		Version string `json:"encryption_version"`
	}
	return json.Unmarshal(state, &envelope) == nil && envelope.Version != ""
}

func (j job) inRoot(path string) string { return paths.In(j.Dir, path) }

// decrypt makes OpenTofu read the state in a temporary copy of the root that uses a
// local backend. OpenTofu has no command that decrypts a single file.
func (c *child) decrypt(ctx context.Context, encrypted []byte) ([]byte, error) {
	reader := &child{job: c.job, stream: c.stream}
	reader.Dir, reader.BackendConfig, reader.VarFiles = c.Folder.Path("scratch", "root"), nil, nil
	defer unsetEnv("TF_DATA_DIR", "TF_CLI_ARGS_init")()
	// Overrides are read in the order of their names, and this one has to be the last.
	override := filepath.Join(reader.Dir, "~local_override.tf")
	err := errors.Join(os.Mkdir(reader.Dir, 0o700), os.WriteFile(override, []byte("terraform {\n  backend \"local\" {}\n}\n"), 0o600))
	if err == nil {
		// The root's files are not linked yet, so init installs nothing.
		err = reader.run(taskInit, func(tf *tfexec.Terraform) error { return tf.Init(ctx) })
	}
	if err == nil {
		err = errors.Join(linkRoot(c.Dir, reader.Dir), os.WriteFile(filepath.Join(reader.Dir, "terraform.tfstate"), encrypted, 0o600))
	}
	if err != nil {
		return nil, fmt.Errorf("decrypting %s: %w", c.Argument, err)
	}
	for _, file := range c.VarFiles {
		reader.VarFiles = append(reader.VarFiles, c.inRoot(file))
	}
	return reader.pull(ctx)
}

// linkRoot symlinks a root's files into another folder, except for its state and the files that init creates.
func linkRoot(root, into string) error {
	entries, err := os.ReadDir(root)
	for _, entry := range entries {
		name := entry.Name()
		if !slices.Contains([]string{".terraform", model.LockFile}, name) && !strings.Contains(name, "terraform.tfstate") {
			err = errors.Join(err, os.Symlink(filepath.Join(root, name), filepath.Join(into, name)))
		}
	}
	return err
}

func unsetEnv(names ...string) (restore func()) {
	before := map[string]string{}
	for _, name := range names {
		before[name] = os.Getenv(name)
		_ = os.Unsetenv(name)
	}
	return func() {
		for name, text := range before {
			_ = os.Setenv(name, text)
		}
	}
}
