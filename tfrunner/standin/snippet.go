package standin

import (
	"cmp"
	"fmt"
	"net"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"golang.org/x/crypto/ssh"
)

func snippetResource() *schema.Resource {
	return &schema.Resource{
		Schema: fields{
			"node_name": replacing(required(text(""))), "datastore_id": replacing(required(text(""))),
			"content_type": replacing(filledIn(text(""))), "file_name": readOnly(text("")),
			"source_raw": replacing(blocks(1, fields{"data": replacing(required(text(""))), "file_name": replacing(required(text("")))})),
		},
		CreateWithoutTimeout: withoutContext(createSnippet),
		ReadWithoutTimeout:   withoutContext(readSnippet),
		DeleteWithoutTimeout: withoutContext(deleteVolume),
	}
}

func createSnippet(c *client, d *schema.ResourceData) error {
	v, source := planned(d), planned(d).in("source_raw")
	store, err := get[struct{ Path string }](c, "storage/"+v.text("datastore_id"), nil)
	if err != nil {
		return fmt.Errorf("failed to get datastore: %w", err)
	}
	target := store.Path + "/" + v.text("content_type") + "/" + source.text("file_name")
	if err := c.upload(v.text("node_name"), target, source.text("data")); err != nil {
		return err
	}
	id := volumeID(v, source.text("file_name"))
	d.SetId(id)
	if err := readSnippet(c, d); err != nil || d.Id() != "" {
		return err
	}
	return fmt.Errorf("the datastore %q does not support content type %q; failed to read file from %q",
		v.text("datastore_id"), v.text("content_type"), id)
}

func readSnippet(c *client, d *schema.ResourceData) error {
	_, err := readVolume(c, d)
	return err
}

func (c *client) sshAddress(node string) (string, error) {
	for _, entry := range c.ssh.each("node") {
		if entry.text("name") == node && isLoopback(entry.text("address")) {
			return net.JoinHostPort(entry.text("address"), entry.digits("port")), nil
		}
	}
	return "", fmt.Errorf("the stand-in provider needs a loopback address for node %q in its ssh block", node)
}

func (c *client) upload(node, target, content string) error {
	address, err := c.sshAddress(node)
	if err != nil {
		return err
	}
	config := &ssh.ClientConfig{
		User: cmp.Or(c.ssh.text("username"), "root"), Timeout: requestTimeout,
		Auth: []ssh.AuthMethod{ssh.Password(c.ssh.text("password"))},
		// The host is on loopback, and has a new key at every start.
		HostKeyCallback: ssh.InsecureIgnoreHostKey(),
	}
	if key, err := ssh.ParsePrivateKey([]byte(c.ssh.text("private_key"))); err == nil {
		config.Auth = []ssh.AuthMethod{ssh.PublicKeys(key)}
	}
	connection, err := ssh.Dial("tcp", address, config)
	if err != nil {
		return fmt.Errorf("failed to open SSH client: unable to authenticate user %q over SSH to %q: %w", config.User, address, err)
	}
	defer connection.Close()
	session, err := connection.NewSession()
	if err != nil {
		return fmt.Errorf("failed to open SSH session: %w", err)
	}
	session.Stdin = strings.NewReader(content)
	if output, err := session.CombinedOutput("/bin/bash -c '/usr/bin/tee " + target + "'"); err != nil {
		return fmt.Errorf("error transferring file: %w (output: %s)", err, output)
	}
	return nil
}
