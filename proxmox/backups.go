package proxmox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/redact"
)

// backupName finds the kind and the VMID in a volume id, in the directory form and in Proxmox Backup Server's.
var backupName = regexp.MustCompile(`:backup/(?:vzdump-(qemu|lxc|openvz)-|(vm|ct)/)(\d+)[-/]`)

func contentPath(node, storage string) string {
	return nodePath(node) + "/storage/" + url.PathEscape(storage) + "/content"
}

// Backups lists the backups on a storage, newest first. Proxmox silently omits those that the caller cannot see.
func (c *Client) Backups(ctx context.Context, store model.Datastore) ([]model.Backup, error) {
	type record struct {
		VolID, Subtype, Notes, Encrypted text
		VMID, CTime, Size, Protected     number
		Verification                     struct{ State text }
	}
	what := "the backups on " + store.Name + " of " + store.Node
	records, err := readList[record](ctx, c, what, contentPath(store.Node, store.Name)+"?content=backup")
	var backups []model.Backup
	for _, r := range records {
		backup := model.Backup{
			VolID: string(r.VolID), Storage: store.Name, Node: store.Node, VMID: int(r.VMID), Kind: model.KindVM,
			Created: r.CTime.time(), Size: r.Size.size(), Notes: string(r.Notes), Protected: r.Protected != 0,
			Encrypted: r.Encrypted != "" && r.Encrypted != "0", Verification: string(r.Verification.State),
		}
		kind := string(r.Subtype)
		if parts := backupName.FindStringSubmatch(backup.VolID); parts != nil {
			kind = cmp.Or(parts[1], parts[2])
			backup.VMID, _ = strconv.Atoi(parts[3])
		}
		if kind != "qemu" && kind != "vm" {
			backup.Kind = model.KindLXC
		}
		// A renamed archive or a host's backup belongs to no guest.
		if backup.VolID != "" && backup.VMID != 0 && kind != "" {
			backups = append(backups, backup)
		}
	}
	model.SortBackups(backups)
	return backups, err
}

// StartBackup starts a task that backs up a guest without stopping it. The backup is protected, and prunes no other.
func (c *Client) StartBackup(ctx context.Context, request model.BackupRequest) (model.Task, error) {
	action := "back up " + nameOf(request.Guest)
	if request.Storage == "" {
		return model.Task{}, fmt.Errorf("cannot %s: no storage is named", action)
	}
	// Omitted parameters come from the node's vzdump.conf, and remove defaults to on.
	return c.startTask(ctx, action, http.MethodPost, nodePath(request.Guest.Node)+"/vzdump", parameters{
		"vmid": strconv.Itoa(request.Guest.VMID), "storage": request.Storage, "mode": "snapshot", "compress": "zstd",
		"remove": "0", "protected": "1", "notes-template": request.NotesTemplate(),
	})
}

// DeleteBackup deletes a backup, even a protected one, and waits for the task. If that fails, it restores the protection.
func (c *Client) DeleteBackup(ctx context.Context, backup model.Backup) error {
	path, action := contentPath(backup.Node, backup.Storage)+"/"+url.PathEscape(backup.VolID), "delete "+backup.VolID
	if backup.Protected {
		if _, err := c.write(ctx, action, http.MethodPut, path, parameters{"protected": "0"}); err != nil {
			return err
		}
	}
	task, err := c.startTask(ctx, action, http.MethodDelete, path, nil)
	if err == nil {
		err = c.AwaitTask(ctx, task)
	}
	if err != nil && backup.Protected && !errors.Is(err, model.ErrOutcomeUnknown) {
		_, again := c.write(context.WithoutCancel(ctx), "protect it again", http.MethodPut, path, parameters{"protected": "1"})
		err = errors.Join(err, again)
	}
	return err
}

// BackupConfig reads the guest configuration stored in a backup, with the volumes of that time.
func (c *Client) BackupConfig(ctx context.Context, backup model.Backup) (model.GuestConfig, error) {
	what := "the configuration in " + backup.VolID
	saved, err := read[string](ctx, c, what, nodePath(backup.Node)+"/vzdump/extractconfig?volume="+url.QueryEscape(backup.VolID))
	if err != nil {
		return nil, err
	}
	config := model.GuestConfig{}
	for line := range strings.Lines(saved) {
		// Snapshots and pending changes follow in sections.
		if strings.HasPrefix(line, "[") {
			break
		}
		if key, value, isSetting := strings.Cut(redact.Printable(strings.TrimSpace(line)), ":"); isSetting && !strings.HasPrefix(key, "#") {
			config[key] = maskPassword(key, text(strings.TrimSpace(value)))
		}
	}
	if len(config) == 0 {
		return nil, c.notProxmox(what, "its response is empty")
	}
	return config, nil
}

// Restore starts a task that restores a guest from a backup, with its old MAC addresses. It leaves the guest stopped.
func (c *Client) Restore(ctx context.Context, request model.RestoreRequest) (model.Task, error) {
	backup := request.Backup
	action, path := "restore "+backup.VolID, nodePath(cmp.Or(request.Node, backup.Node))
	params := parameters{"vmid": strconv.Itoa(cmp.Or(request.VMID, backup.VMID)), "storage": request.Storage, "pool": request.Pool}
	if request.Force {
		params["force"] = "1"
	}
	if backup.Kind == model.KindVM {
		params["archive"] = backup.VolID
		return c.startTask(ctx, action, http.MethodPost, path+"/qemu", params)
	}
	// Proxmox would put the container on the storage "local", wherever it was.
	if request.Storage == "" && request.Volumes["rootfs"] == "" {
		return model.Task{}, fmt.Errorf("cannot %s: no storage is named for the container", action)
	}
	maps.Copy(params, request.Volumes)
	params["ostemplate"], params["restore"] = backup.VolID, "1"
	return c.startTask(ctx, action, http.MethodPost, path+"/lxc", params)
}
