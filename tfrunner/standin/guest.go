package standin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"pvefleet/model"
)

const statusNodeUnreachable = 595

// guest is a VM ("qemu") or container ("lxc") on a node.
type guest struct {
	*client
	kind, node, id string
}

func (g guest) path(rest string) string {
	return strings.TrimSuffix(fmt.Sprintf("nodes/%s/%s/%s/%s", g.node, g.kind, g.id, rest), "/")
}

func (g guest) config() (model.GuestConfig, error) {
	raw, err := get[map[string]json.RawMessage](g.client, g.path("config"), nil)
	config := model.GuestConfig{}
	for key, value := range raw {
		// A number stays as it is written.
		text := string(value)
		_ = json.Unmarshal(value, &text)
		config[key] = text
	}
	return config, err
}

func (g guest) running() (bool, error) {
	current, err := get[struct{ Status string }](g.client, g.path("status/current"), nil)
	return current.Status == "running", err
}

func (g guest) power(action string) error {
	noun := map[string]string{"qemu": "VM", "lxc": "Container"}[g.kind]
	return during(noun+" "+action, g.do(http.MethodPost, g.path("status/"+action), nil))
}

// write sends the settings that differ from those before, and deletes the ones that are gone.
func (g guest) write(before, after params) error {
	changes := params{}
	var gone []string
	for key, value := range after {
		if value != "" && value != before[key] {
			changes[key] = value
		}
	}
	for _, key := range slices.Sorted(maps.Keys(before)) {
		if before[key] != "" && after[key] == "" {
			gone = append(gone, key)
		}
	}
	if len(gone) > 0 {
		changes["delete"] = strings.Join(gone, ",")
	}
	if len(changes) == 0 {
		return nil
	}
	return g.do(http.MethodPut, g.path("config"), changes)
}

func (g guest) resize(slot string, gibibytes int) error {
	return g.do(http.MethodPut, g.path("resize"), params{"disk": slot, "size": fmt.Sprintf("%dG", gibibytes)})
}

// destroy powers the guest off in the given way and deletes it.
func (g guest) destroy(powerOff, noun string) error {
	running, err := g.running()
	if running {
		err = g.power(powerOff)
	}
	if err != nil {
		return ignoreGone(err)
	}
	// As the real provider does by default, it takes a VM out of its backup jobs, HA and replication.
	path := g.path("")
	if g.kind == "qemu" {
		path += "?purge=1"
	}
	if err := g.do(http.MethodDelete, path, nil); err != nil {
		return during(noun+" delete", failure("All attempts fail:\n#1: error deleting %s: %v", noun, err))
	}
	return nil
}

func ignoreGone(err error) error {
	if isGone(err) {
		return nil
	}
	return err
}

// spawn makes the call that creates a guest, with the planned VMID or a free one as the named parameter.
func (c *client) spawn(v values, path, parameter string, parameters params) (id string, err error) {
	maps.DeleteFunc(parameters, func(_, value string) bool { return value == "" })
	c.allocating.Lock()
	if id = v.digits("vm_id"); id == "0" {
		id, err = get[string](c, "cluster/nextid", nil)
	}
	var upid string
	if parameters[parameter] = id; err == nil {
		upid, err = call[string](c, http.MethodPost, path, parameters)
	}
	c.allocating.Unlock()
	if err != nil {
		return "", err
	}
	return id, c.await(upid)
}

func guestImporter() *schema.ResourceImporter {
	return &schema.ResourceImporter{StateContext: func(_ context.Context, d *schema.ResourceData, _ any) ([]*schema.ResourceData, error) {
		node, id, found := strings.Cut(d.Id(), "/")
		if !found || node == "" || id == "" {
			return nil, fmt.Errorf("unexpected format of ID (%s), expected node/id", d.Id())
		}
		d.SetId(id)
		return []*schema.ResourceData{d}, d.Set("node_name", node)
	}}
}

func replaceOnNewVMID(_ context.Context, d *schema.ResourceDiff, _ any) error {
	if d.HasChange("vm_id") && values(d.Get).digits("vm_id") != d.Id() {
		return d.ForceNew("vm_id")
	}
	return nil
}

// guestList is the data source that lists every VM, or every container.
func guestList(attribute, kind, noun string) *schema.Resource {
	row := fields{
		"name": readOnly(text("")), "node_name": readOnly(text("")), "status": readOnly(text("")),
		"tags": readOnly(texts()), "template": readOnly(toggle(false)), "vm_id": readOnly(whole(0)),
	}
	return &schema.Resource{
		Schema: fields{attribute: readOnly(blocks(0, row))},
		ReadWithoutTimeout: withoutContext(func(c *client, d *schema.ResourceData) error {
			nodes, err := get[[]struct{ Node string }](c, "nodes", nil)
			if err != nil {
				return fmt.Errorf("error listing nodes: failed to get nodes: %w", err)
			}
			var rows []block
			var problems []error
			for _, node := range nodes {
				guests, err := get[[]struct {
					Name, Status, Tags string
					VMID, Template     int
				}](c, "nodes/"+node.Node+"/"+kind, nil)
				if r, ok := errors.AsType[refusal](err); ok && r.status == statusNodeUnreachable {
					err = warning("node %q is not available - %s list may be incomplete", node.Node, noun)
				}
				problems = append(problems, err)
				for _, g := range guests {
					rows = append(rows, block{
						"name": g.Name, "node_name": node.Node, "status": g.Status,
						"tags": model.SplitTags(g.Tags), "template": g.Template == 1, "vm_id": g.VMID,
					})
				}
			}
			d.SetId(attribute)
			return errors.Join(append(problems, d.Set(attribute, rows))...)
		}),
	}
}
