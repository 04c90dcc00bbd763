package standin

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"pvefleet/model"
)

const defaultRootGB = 4

func containerResource() *schema.Resource {
	addresses := func() *schema.Schema {
		return &schema.Schema{Type: schema.TypeMap, Computed: true, Elem: &schema.Schema{Type: schema.TypeString}}
	}
	// The state holds the whole volume id, where the root names only the datastore.
	volume := unless(replacing(required(text(""))), func(before, after string, _ *schema.ResourceData) bool {
		return strings.HasPrefix(before, after+":")
	})
	rootDisk := fields{"datastore_id": replacing(text("local")), "size": whole(defaultRootGB), "path_in_datastore": readOnly(text(""))}
	mountPoint := fields{"path": required(text("")), "volume": volume, "size": replacing(text("")), "backup": toggle(false)}
	return &schema.Resource{
		Schema: fields{
			"vm_id": filledIn(whole(0)), "node_name": replacing(required(text(""))),
			"description": text(""), "tags": tagsField(), "protection": toggle(false),
			"template": replacing(toggle(false)), "unprivileged": replacing(toggle(false)),
			"started": startedField(), "start_on_boot": toggle(true),

			"operating_system": replacing(blocks(1, fields{"template_file_id": replacing(required(text(""))), "type": text("unmanaged")})),
			"cpu":              blocks(1, fields{"cores": whole(1)}),
			"memory":           blocks(1, fields{"dedicated": whole(512), "swap": whole(0)}),
			"features":         blocks(1, fields{"nesting": toggle(false)}),
			"disk":             blocks(1, rootDisk),
			"mount_point":      replacing(blocks(256, mountPoint)),
			"network_interface": blocks(10, fields{
				"name": required(text("")), "bridge": text("vmbr0"), "firewall": toggle(false),
				"mac_address": filledIn(text("")), "vlan_id": whole(0),
			}),
			"initialization": blocks(1, fields{
				"hostname": text(""), "ip_config": ipConfigField(10), "dns": dnsField(),
				"user_account": replacing(blocks(1, fields{"password": replacing(passwordField()), "keys": replacing(texts())})),
			}),

			"ipv4": addresses(), "ipv6": addresses(), "startup": ignorable(), "console": ignorable(),
		},
		CreateWithoutTimeout: withoutContext(createContainer),
		ReadWithoutTimeout:   withoutContext(readContainer),
		UpdateWithoutTimeout: withoutContext(updateContainer),
		DeleteWithoutTimeout: withoutContext(func(c *client, d *schema.ResourceData) error {
			return container(c, d).destroy("shutdown", "container")
		}),
		Importer:      guestImporter(),
		CustomizeDiff: replaceOnNewVMID,
	}
}

func container(c *client, d *schema.ResourceData) guest {
	return guest{client: c, kind: "lxc", node: planned(d).text("node_name"), id: d.Id()}
}

// containerSettings is a container's configuration in the terms of the API, without its root disk.
func containerSettings(v values) params {
	initialization := v.in("initialization")
	settings := params{
		"hostname": initialization.text("hostname"), "description": v.text("description"), "tags": strings.Join(v.texts("tags"), ";"),
		"onboot": v.bit("start_on_boot"), "protection": v.bit("protection"), "ostype": v.text("operating_system.0.type"),
		"cores":  strconv.Itoa(cmp.Or(v.whole("cpu.0.cores"), 1)),
		"memory": strconv.Itoa(cmp.Or(v.whole("memory.0.dedicated"), 512)), "swap": v.digits("memory.0.swap"),
	}
	maps.Copy(settings, dnsSettings(initialization))
	if v.has("features") {
		settings["features"] = "nesting=" + v.bit("features.0.nesting")
	}
	for i, device := range v.each("network_interface") {
		properties := addressProperties(initialization.at("ip_config", i))
		maps.Copy(properties, params{
			"name": device.text("name"), "bridge": device.text("bridge"), "firewall": device.bit("firewall"),
			"hwaddr": device.text("mac_address"), "tag": vlanTag(device),
		})
		settings["net"+strconv.Itoa(i)] = properties.String()
	}
	for i, mount := range v.each("mount_point") {
		volume := mount.text("volume")
		if size, _ := model.ParseSize(mount.text("size"), model.GiB); !strings.Contains(volume, ":") {
			volume = fmt.Sprintf("%s:%g", volume, size.In(model.GiB))
		}
		settings["mp"+strconv.Itoa(i)] = params{"volume": volume, "mp": mount.text("path"), "backup": mount.bit("backup")}.String()
	}
	return settings
}

func createContainer(c *client, d *schema.ResourceData) error {
	v, account := planned(d), planned(d).in("initialization").in("user_account")
	settings := containerSettings(v)
	maps.Copy(settings, params{
		"ostemplate": v.text("operating_system.0.template_file_id"), "unprivileged": v.bit("unprivileged"), "start": v.bit("started"),
		"password": account.text("password"), "ssh-public-keys": strings.Join(account.texts("keys"), "\n"),
		"rootfs": fmt.Sprintf("%s:%d", cmp.Or(v.text("disk.0.datastore_id"), "local"), cmp.Or(v.whole("disk.0.size"), defaultRootGB)),
	})
	id, err := c.spawn(v, "nodes/"+v.text("node_name")+"/lxc", "vmid", settings)
	if d.SetId(id); err != nil {
		return during("Container create", err)
	}
	return readContainer(c, d)
}

func updateContainer(c *client, d *schema.ResourceData) error {
	ct, before, after := container(c, d), prior(d), planned(d)
	had, wants := before.whole("disk.0.size"), after.whole("disk.0.size")
	if wants < had {
		return fmt.Errorf("new disk size (%dG) has to be greater than the current disk (%dG)", wants, had)
	}
	if wants > had {
		if err := ct.resize("rootfs", wants); err != nil {
			return err
		}
	}
	err := during("Container update", ct.write(containerSettings(before), containerSettings(after)))
	switch wasOn, wantsOn := before.flag("started"), after.flag("started"); {
	case err != nil:
	case wantsOn && !wasOn:
		err = ct.power("start")
	case wasOn && !wantsOn:
		err = ct.power("shutdown")
	case wasOn && d.HasChanges("memory", "network_interface", "initialization", "mount_point", "operating_system"):
		err = ct.power("reboot")
	}
	if err != nil {
		return err
	}
	return readContainer(c, d)
}

// readContainer looks on the recorded node only, so a container that was migrated by hand reads as deleted.
func readContainer(c *client, d *schema.ResourceData) error {
	ct := container(c, d)
	config, err := ct.config()
	if isGone(err) {
		d.SetId("")
		return nil
	}
	running, statusErr := ct.running()
	if err = cmp.Or(err, statusErr); err != nil {
		return fmt.Errorf("error retrieving container: %w", err)
	}
	attributes := containerAttributes(planned(d), config)
	attributes["started"], attributes["vm_id"] = running, number(ct.id)
	ipv4, ipv6 := block{}, block{}
	devices, _ := get[[]guestInterface](c, ct.path("interfaces"), nil)
	for _, device := range devices {
		four, six := device.byFamily()
		if device.Name != "lo" && len(four) > 0 {
			ipv4[device.Name] = four[0]
		}
		if device.Name != "lo" && len(six) > 0 {
			ipv6[device.Name] = six[0]
		}
	}
	attributes["ipv4"], attributes["ipv6"] = ipv4, ipv6
	return record(d, attributes)
}

func containerAttributes(v values, config model.GuestConfig) block {
	var devices, ipConfigs, mounts []block
	for _, slot := range slots(config, "net") {
		device := model.Properties(config[slot])
		devices = append(devices, block{
			"name": device["name"], "bridge": device["bridge"], "firewall": device["firewall"] == "1",
			"mac_address": device["hwaddr"], "vlan_id": number(device["tag"]),
		})
		ipConfigs = append(ipConfigs, blockIf(device["ip"]+device["ip6"] != "", ipConfigBlock(device))...)
	}
	for _, slot := range slots(config, "mp") {
		mount := model.Properties(config[slot])
		mounts = append(mounts, block{
			"path": mount["mp"], "volume": model.VolumeIn(config[slot]), "size": mount["size"], "backup": mount["backup"] == "1",
		})
	}
	root, nesting := liveDisk(config["rootfs"]), model.Properties(config["features"])["nesting"] == "1"
	cores, memory, swap := max(number(config["cores"]), 1), number(config["memory"]), number(config["swap"])
	return block{
		"description": config["description"], "tags": model.SplitTags(config["tags"]), "template": config["template"] == "1",
		"start_on_boot": config["onboot"] == "1", "protection": config["protection"] == "1", "unprivileged": config["unprivileged"] == "1",
		"network_interface": devices, "mount_point": mounts,
		"cpu":              blockIf(v.has("cpu") || cores > 1, block{"cores": cores}),
		"memory":           blockIf(v.has("memory") || memory != 512 || swap != 0, block{"dedicated": memory, "swap": swap}),
		"features":         blockIf(v.has("features") || nesting, block{"nesting": nesting}),
		"disk":             []block{{"datastore_id": root.datastore, "size": root.size, "path_in_datastore": model.VolumeIn(config["rootfs"])}},
		"operating_system": []block{{"template_file_id": v.text("operating_system.0.template_file_id"), "type": config["ostype"]}},
		"initialization": []block{{
			"hostname": config["hostname"], "ip_config": ipConfigs, "dns": dnsBlocks(config),
			// The cluster does not keep the account.
			"user_account": v("initialization.0.user_account"),
		}},
	}
}
