package tfrunner

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"

	"pvefleet/model"
	"pvefleet/model/journal"
)

// Workspaces lists the backend's workspaces. It never runs init.
func (r *Runner) Workspaces(ctx context.Context) ([]string, error) {
	reply, err := r.call(ctx, job{Task: taskWorkspaces}, nil)
	if needsInit(err) {
		return nil, ErrNotInitialized
	}
	return strings.Fields(string(reply.Output)), err
}

// SelectWorkspace selects an existing workspace. The selection also applies to Terraform on the command line.
func (r *Runner) SelectWorkspace(ctx context.Context, name string) error {
	folder, err := journal.FolderFor(r.options.Dir)
	if err != nil {
		return err
	}
	if _, running := folder.RunningApply(); running {
		return model.Errorf(model.ErrRefused, "an apply is running in this root: switch the workspace once it has ended")
	}
	_, err = r.call(ctx, job{Task: taskSelect, Argument: name}, nil)
	return err
}

func (c *child) listWorkspaces(ctx context.Context) (names []byte, err error) {
	err = c.run(taskWorkspaces, func(tf *tfexec.Terraform) error {
		listed, _, err := tf.WorkspaceList(ctx)
		names = []byte(strings.Join(listed, "\n"))
		return err
	})
	return names, err
}
