package sim

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"pvefleet/model"
)

const usualUpstreamSize = 600 * model.MiB

var downloadNames = map[string]*regexp.Regexp{
	"import": regexp.MustCompile(`\.(ova|ovf|qcow2|raw|vmdk)$`),
	"iso":    regexp.MustCompile(`(?i)\.(iso|img)$`),
	"vztmpl": regexp.MustCompile(`\.tar\.(gz|xz|zst|bz2)$`),
}

// fileKey locates a volume ID such as "local:snippets/a.yaml". The node is empty on shared storage.
type fileKey struct{ node, id string }

// file is an image, template or snippet. Only what was uploaded has data.
type file struct {
	size model.Size
	data string
}

func (c *Cluster) fileKey(node, id string) fileKey {
	name, _, _ := strings.Cut(id, ":")
	if store, _ := c.datastore(name); store.shared {
		node = ""
	}
	return fileKey{node: node, id: id}
}

func (c *Cluster) hasFile(node, id string) bool {
	_, found := c.files[c.fileKey(node, id)]
	return found
}

// File returns the content of a volume such as "local:snippets/a.yaml", as a node sees it.
func (c *Cluster) File(node, id string) (string, bool) {
	defer c.lock()()
	f, found := c.files[c.fileKey(node, id)]
	return f.data, found
}

// Files lists every image, template and snippet as "node/id", or by its id alone on shared storage.
func (c *Cluster) Files() []string {
	defer c.lock()()
	var names []string
	for key := range c.files {
		names = append(names, path.Join(key.node, key.id))
	}
	slices.Sort(names)
	return names
}

// PutFile stores a volume directly, without the API.
func (c *Cluster) PutFile(node, id, content string) {
	defer c.lock()()
	c.files[c.fileKey(node, id)] = file{size: model.Size(len(content)), data: content}
}

func (f file) record(id string) object {
	_, name, _ := strings.Cut(id, ":")
	content, format := path.Dir(name), strings.TrimPrefix(path.Ext(name), ".")
	if content == "snippets" {
		format = "snippet"
	}
	return object{"volid": id, "content": content, "format": format, "size": f.size}
}

func (c *Cluster) storageContent(r *request) (any, error) {
	store, err := c.requestedDatastore(r, "Datastore.Audit", "Datastore.AllocateSpace")
	if err != nil {
		return nil, err
	}
	if slices.Contains(c.faults.UnreadableStorages, store.name) {
		return nil, fmt.Errorf("storage '%s' is not online", store.name)
	}
	list := c.backupRecords(r, store)
	for key, f := range c.files {
		if strings.HasPrefix(key.id, store.name+":") && key == c.fileKey(r.node, key.id) {
			list = append(list, f.record(key.id))
		}
	}
	for _, guest := range c.guests {
		if (guest.Node != r.node && !store.shared) || !c.sees(guest) {
			continue
		}
		content := map[model.Kind]string{model.KindVM: "images", model.KindLXC: "rootdir"}[guest.Kind]
		for _, d := range guest.drives {
			if d.datastore == store.name {
				list = append(list, object{"volid": d.id(), "content": content, "format": "raw", "size": d.size, "vmid": guest.VMID})
			}
		}
	}
	list = slices.DeleteFunc(list, func(record object) bool {
		content := record["content"].(string)
		return !slices.Contains(store.content, content) || cmp.Or(r.params["content"], content) != content
	})
	slices.SortFunc(list, func(a, b object) int { return cmp.Compare(a["volid"].(string), b["volid"].(string)) })
	return list, nil
}

// requestedVolume is the volume ID in a request, which may omit the datastore.
func requestedVolume(r *request) string {
	prefix := r.PathValue("storage") + ":"
	return prefix + strings.TrimPrefix(r.PathValue("volume"), prefix)
}

func (c *Cluster) volume(r *request) (any, error) {
	if _, err := c.requestedDatastore(r, "Datastore.Audit", "Datastore.AllocateSpace"); err != nil {
		return nil, err
	}
	id := requestedVolume(r)
	if f, found := c.files[c.fileKey(r.node, id)]; found {
		return object{"format": f.record(id)["format"], "size": f.size, "used": f.size, "path": "/" + strings.Replace(id, ":", "/", 1)}, nil
	}
	for _, guest := range c.guests {
		if !strings.Contains(id, "-"+guest.id()+"-") {
			continue
		}
		for _, d := range guest.drives {
			if d.id() == id {
				return object{"format": "raw", "size": d.size, "used": d.size / 4, "path": "/dev/" + d.datastore + "/" + d.volume}, nil
			}
		}
	}
	return nil, fmt.Errorf("volume '%s' does not exist", id)
}

func (c *Cluster) deleteVolume(r *request) (any, error) {
	if strings.Contains(requestedVolume(r), ":backup/") {
		return c.deleteBackup(r)
	}
	store, err := c.requestedDatastore(r, "Datastore.Allocate")
	if err != nil {
		return nil, err
	}
	id := requestedVolume(r)
	if !c.hasFile(r.node, id) {
		return nil, fmt.Errorf("volume '%s' does not exist", id)
	}
	delete(c.files, c.fileKey(r.node, id))
	return c.startTask(r.actor, "imgdel", store.name, func() error { return nil }, "Removed volume '"+id+"'"), nil
}

// mayFetch checks the privilege to download a URL on a node. Proxmox's error names no privilege.
func (c *Cluster) mayFetch() error {
	if c.hasPrivilege("Sys.AccessNetwork") {
		return nil
	}
	return &apiError{status: http.StatusForbidden, reason: "Permission check failed"}
}

// urlMetadata describes a URL without opening it: the cluster never makes a connection.
func (c *Cluster) urlMetadata(r *request) (any, error) {
	if err := c.mayFetch(); err != nil {
		return nil, err
	}
	if c.faults.UpstreamGone {
		return nil, errors.New("invalid server response: '404 Not Found'")
	}
	size := cmp.Or(c.faults.UpstreamSize, usualUpstreamSize)
	return object{"filename": path.Base(r.params["url"]), "size": size, "mimetype": "application/octet-stream"}, nil
}

func (c *Cluster) download(r *request) (any, error) {
	store, err := c.requestedDatastore(r, "Datastore.AllocateTemplate")
	if err = cmp.Or(err, c.mayFetch()); err != nil {
		return nil, err
	}
	content, name := r.params["content"], r.params["filename"]
	if !slices.Contains(store.content, content) {
		return nil, fmt.Errorf("storage '%s' is not configured for content-type '%s'", store.name, content)
	}
	if pattern := downloadNames[content]; pattern == nil || !pattern.MatchString(name) {
		return nil, badParameter("filename", "invalid filename or wrong extension")
	}
	id, target := store.name+":"+content+"/"+name, path.Join(store.path, content, name)
	return c.startTask(r.actor, "download", name, func() error {
		switch {
		case c.faults.UpstreamGone:
			return errors.New("download failed: exit code 8")
		case c.hasFile(r.node, id):
			return fmt.Errorf("refusing to override existing file '%s'", target)
		}
		c.files[c.fileKey(r.node, id)] = file{size: cmp.Or(c.faults.UpstreamSize, usualUpstreamSize)}
		return nil
	}, "downloading "+r.params["url"]+" to "+target), nil
}
