package watching

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
)

// ListedBackup is a backup and its guest.
type ListedBackup struct {
	model.Backup
	// Name is "" if it is not in the cluster, the files or the backup's notes.
	Name string
	// Gone is set when its guest no longer exists. Another one may have the VMID.
	Gone bool
}

// BackupList is the backups that the caller may see, newest first.
type BackupList struct {
	Backups []ListedBackup
	// Unknown is the reason why the list may be incomplete.
	Unknown string
}

// Backups lists the backups of the named guests, or of all. A deleted guest is found by its VMID or by the name in its backups.
func (d *Directory) Backups(ctx context.Context, names []string) (BackupList, error) {
	written := d.startReading(ctx)
	survey, err := d.cluster.Survey(ctx, model.SurveyRequest{Backups: true})
	if err != nil {
		return BackupList{}, err
	}
	if survey.Cover == nil {
		return BackupList{}, errors.New("the storages did not list their backups in time: try again")
	}
	views := <-written
	views.Snapshot = &survey.Snapshot
	members := model.Join(views.Views)
	all := nameBackups(survey, members)
	if len(names) == 0 {
		return BackupList{Backups: all, Unknown: survey.Cover.Unseen(0, "")}, nil
	}
	var list BackupList
	chosen := map[int]bool{}
	for _, name := range names {
		name = strings.TrimSpace(name)
		member, err := find(members, name)
		found := err == nil
		for i, backup := range all {
			named := name != "" && strings.EqualFold(backup.Name, name)
			if err == nil && member.VMID() == backup.VMID || named && (backup.Gone || err != nil) || name == strconv.Itoa(backup.VMID) {
				chosen[i], found = true, true
			}
		}
		unseen := survey.Cover.Unseen(member.VMID(), member.Node())
		if list.Unknown = cmp.Or(list.Unknown, unseen); !found && unseen == "" && !errors.Is(err, model.ErrUsage) {
			return BackupList{}, fmt.Errorf("no guest and no backup is called %q: `pvefleet backups` lists all backups", name)
		}
	}
	for i, backup := range all {
		if chosen[i] {
			list.Backups = append(list.Backups, backup)
		}
	}
	return list, nil
}

func nameBackups(survey *model.Survey, members []model.Member) (listed []ListedBackup) {
	names, current, live := map[int]string{}, map[string]bool{}, map[int]bool{}
	for _, member := range members {
		if member.Live == nil {
			names[member.VMID()] = cmp.Or(names[member.VMID()], member.Name())
			continue
		}
		names[member.VMID()], live[member.VMID()] = member.Name(), true
		for _, backup := range survey.Cover.Of(*member.Live).Backups {
			current[backup.VolID] = true
		}
	}
	for _, backup := range survey.Cover.Backups {
		entry := ListedBackup{Backup: backup, Name: names[backup.VMID]}
		if !current[backup.VolID] {
			entry.Gone = live[backup.VMID] || survey.Permissions.Sees(backup.VMID)
			if entry.Name = backup.GuestName(); !live[backup.VMID] {
				entry.Name = cmp.Or(entry.Name, names[backup.VMID])
			}
		}
		listed = append(listed, entry)
	}
	return listed
}

// Deletable returns the backups with these volume ids. It refuses them all if any was not created by pvefleet.
func (l BackupList) Deletable(volids []string) (chosen []ListedBackup, err error) {
	for _, volid := range volids {
		volid = strings.TrimSpace(volid)
		has := func(backup ListedBackup) bool { return backup.VolID == volid }
		switch at := slices.IndexFunc(l.Backups, has); {
		case at < 0 && l.Unknown != "":
			return nil, fmt.Errorf("cannot tell whether there is a backup %q, so nothing was deleted: %s", volid, l.Unknown)
		case at < 0:
			return nil, fmt.Errorf("there is no backup %q, so nothing was deleted: `pvefleet backups` lists the volume ids", volid)
		case !l.Backups[at].Own():
			return nil, model.Errorf(model.ErrRefused, "pvefleet did not create %s, so nothing was deleted: delete that one in Proxmox", volid)
		case !slices.ContainsFunc(chosen, has):
			chosen = append(chosen, l.Backups[at])
		}
	}
	return chosen, nil
}
