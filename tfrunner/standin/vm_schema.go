package standin

import (
	"context"
	"regexp"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/customdiff"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/validation"
)

var dnsNameOrNone = regexp.MustCompile(`^(?i)([a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*)?$`)

func vmResource() *schema.Resource {
	addressesMayChange := func(_ context.Context, d *schema.ResourceDiff, _ any) bool {
		return d.HasChanges("started", "network_device")
	}
	return &schema.Resource{
		Schema:               vmFields(),
		CreateWithoutTimeout: withoutContext(createVM),
		ReadWithoutTimeout:   withoutContext(readVM),
		UpdateWithoutTimeout: withoutContext(updateVM),
		DeleteWithoutTimeout: withoutContext(deleteVM),
		Importer:             guestImporter(),
		CustomizeDiff: customdiff.All(
			replaceOnNewVMID,
			customdiff.ForceNewIf("node_name", func(_ context.Context, d *schema.ResourceDiff, _ any) bool {
				return d.HasChange("node_name") && !values(d.Get).flag("migrate")
			}),
			customdiff.ComputedIf("ipv4_addresses", addressesMayChange),
			customdiff.ComputedIf("ipv6_addresses", addressesMayChange),
			customdiff.ComputedIf("network_interface_names", addressesMayChange),
		),
	}
}

func vmFields() fields {
	name := text("")
	name.ValidateFunc = validation.StringMatch(dnsNameOrNone, "must be a valid DNS name")
	devices := filledIn(blocks(32, fields{
		"bridge": text("vmbr0"), "enabled": toggle(true), "firewall": toggle(false),
		"mac_address": filledIn(text("")), "model": text("virtio"), "vlan_id": whole(0),
	}))
	devices.ConfigMode = schema.SchemaConfigModeAttr
	return fields{
		"name": name, "description": text(""), "tags": tagsField(),
		"vm_id": filledIn(whole(0)), "node_name": required(text("")), "migrate": toggle(false),
		"template": toggle(false), "started": startedField(), "on_boot": toggle(true), "protection": toggle(false),
		"stop_on_destroy": toggle(false), "reboot_after_update": toggle(true),
		"bios": text("seabios"), "machine": text(""), "scsi_hardware": text("virtio-scsi-pci"),
		"boot_order": filledIn(texts()), "hotplug": filledIn(text("")),

		"clone": blocks(1, fields{
			"vm_id": replacing(required(whole(0))), "node_name": replacing(text("")), "full": replacing(toggle(true)),
			"datastore_id": replacing(text("")), "retries": replacing(whole(1)),
		}),
		"cpu":    blocks(1, fields{"cores": whole(1), "sockets": whole(1), "type": text("qemu64")}),
		"memory": blocks(1, fields{"dedicated": whole(512), "floating": whole(0)}),
		"agent": blocks(1, fields{
			"enabled": toggle(false), "timeout": text("15m"),
			"wait_for_ip": blocks(1, fields{"disabled": toggle(false)}),
		}),
		"disk": blocks(31, fields{
			"interface": required(text("")), "datastore_id": text("local-lvm"), "size": filledIn(whole(0)),
			"import_from": text(""), "path_in_datastore": filledIn(text("")), "file_format": filledIn(text("")),
		}),
		"network_device":   devices,
		"operating_system": blocks(1, fields{"type": text("other")}),
		"serial_device":    blocks(4, fields{"device": text("socket")}),
		"initialization": blocks(1, fields{
			"datastore_id":        text("local-lvm"),
			"interface":           unless(text(""), func(_, after string, _ *schema.ResourceData) bool { return after == "" }),
			"vendor_data_file_id": replacing(filledIn(text(""))),
			"ip_config":           ipConfigField(32),
			"dns":                 dnsField(),
			"user_account":        blocks(1, fields{"username": text(""), "password": passwordField(), "keys": texts()}),
		}),

		"ipv4_addresses": readOnly(listOf(texts())), "ipv6_addresses": readOnly(listOf(texts())),
		"network_interface_names": readOnly(texts()), "mac_addresses": filledIn(texts()),

		"cdrom": ignorable(), "efi_disk": ignorable(), "hostpci": ignorable(), "startup": ignorable(),
		"tpm_state": ignorable(), "usb": ignorable(), "vga": ignorable(),
	}
}
