package standin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

func downloadResource() *schema.Resource {
	return &schema.Resource{
		Schema: fields{
			"node_name": replacing(required(text(""))), "datastore_id": replacing(required(text(""))),
			"content_type": replacing(required(text(""))), "url": replacing(required(text(""))),
			"file_name": replacing(filledIn(text(""))), "size": readOnly(whole(0)),
			"checksum":           {Type: schema.TypeString, Optional: true, ForceNew: true},
			"checksum_algorithm": {Type: schema.TypeString, Optional: true, ForceNew: true},
			"overwrite":          toggle(true),
		},
		CreateWithoutTimeout: withoutContext(createDownload),
		ReadWithoutTimeout:   withoutContext(readDownload),
		UpdateWithoutTimeout: withoutContext(readDownload),
		DeleteWithoutTimeout: withoutContext(deleteVolume),
		CustomizeDiff:        replaceOnNewUpstreamSize,
	}
}

func (c *client) upstreamSize(v values) (int, error) {
	metadata, err := get[struct{ Size int }](c, "nodes/"+v.text("node_name")+"/query-url-metadata", params{"url": v.text("url")})
	if err != nil {
		return 0, fmt.Errorf("error retrieving URL metadata for %q: %w", v.text("url"), err)
	}
	return metadata.Size, nil
}

func replaceOnNewUpstreamSize(_ context.Context, d *schema.ResourceDiff, meta any) error {
	v := values(d.Get)
	if d.Id() == "" || !v.flag("overwrite") {
		return nil
	}
	// An upstream that cannot be read leaves the file as it is.
	if size, _ := meta.(*client).upstreamSize(v); size != 0 && size != v.whole("size") {
		return errors.Join(d.SetNew("size", size), d.ForceNew("size"))
	}
	return nil
}

func createDownload(c *client, d *schema.ResourceData) error {
	v := planned(d)
	if _, err := c.upstreamSize(v); err != nil {
		return during("Error initiating file download", failure("Could not get file metadata, unexpected error: %v", err))
	}
	name := cmp.Or(v.text("file_name"), path.Base(v.text("url")))
	request := params{"url": v.text("url"), "content": v.text("content_type"), "filename": name}
	if err := c.do(http.MethodPost, storagePath(v)+"/download-url", request); err != nil {
		cause := failure("Could not download file '%s', unexpected error: error download file by URL: %v", name, err)
		return during("Error downloading file from url", cause)
	}
	d.SetId(volumeID(v, name))
	return readDownload(c, d)
}

func readDownload(c *client, d *schema.ResourceData) error {
	size, err := readVolume(c, d)
	if err != nil || d.Id() == "" {
		return err
	}
	return d.Set("size", size)
}

func storagePath(v values) string {
	return "nodes/" + v.text("node_name") + "/storage/" + v.text("datastore_id")
}

func volumeID(v values, name string) string {
	return v.text("datastore_id") + ":" + v.text("content_type") + "/" + name
}

// readVolume records the name of the resource's file and returns its size. It clears the ID if the file is gone.
func readVolume(c *client, d *schema.ResourceData) (int, error) {
	v := planned(d)
	volumes, err := get[[]struct {
		VolID string
		Size  int
	}](c, storagePath(v)+"/content", params{"content": v.text("content_type")})
	if err != nil {
		return 0, fmt.Errorf("error listing files from datastore %s: %w", v.text("datastore_id"), err)
	}
	for _, volume := range volumes {
		if volume.VolID == d.Id() {
			return volume.Size, d.Set("file_name", path.Base(volume.VolID))
		}
	}
	d.SetId("")
	return 0, nil
}

func deleteVolume(c *client, d *schema.ResourceData) error {
	return ignoreGone(c.do(http.MethodDelete, storagePath(planned(d))+"/content/"+d.Id(), nil))
}
