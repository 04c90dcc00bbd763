package starting

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/check"
)

// buildTemplate is the answer that builds a template from a cloud image.
const buildTemplate = "build"

var (
	identifier    = regexp.MustCompile(`^[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?$`)
	notIdentifier = regexp.MustCompile(`[^a-z0-9]+`)
)

var placeRules = []rule{
	{
		Topic: Topic{StarterKey, "Starter", "the `KIND` of root: cloud, windows or kubernetes", SettingsStep},
		choices: fixed(
			Choice{Cloud, "Linux VMs and containers"},
			Choice{Windows, "linked clones of a Windows template"},
			Choice{Kubernetes, "six nodes, with playbooks"},
		),
		accept: setName(func(b *Blueprint) *string { return &b.Starter }),
	},
	{
		Topic: Topic{"project", "Project", "a `NAME` that tags every guest as this root's; by default the directory name", SettingsStep},
		suggest: func(d *draft) string {
			return cmp.Or(strings.Trim(notIdentifier.ReplaceAllString(strings.ToLower(filepath.Base(d.Dir)), "-"), "-"), d.Blueprint.Starter)
		},
		accept: setName(func(b *Blueprint) *string { return &b.Project }),
	},
	{
		Topic:   Topic{"environment", "Environment", "a `NAME` such as dev or prod, which tags every guest too", SettingsStep},
		suggest: always("dev"),
		accept:  setName(func(b *Blueprint) *string { return &b.Environment }),
	},
	{
		Topic: Topic{
			"template", "Template", "the `VMID` or name of an existing template to clone, or build to make one from a cloud image", SettingsStep,
		},
		choices: templateChoices,
		open:    true,
		suggest: always("9000"),
		accept:  acceptTemplate,
	},
	{
		Topic: Topic{"image-url", "Cloud image", "the `URL` of the cloud image to build the template from", FlagOnly},
		when:  withImage,
		accept: func(d *draft, answer string) error {
			if d.Blueprint.ImageURL = answer; answer == "" {
				return nil
			}
			return checkURL(answer, debianImage)
		},
	},
	{
		Topic:   Topic{"node", "Node", "the default `NODE` for guests", SettingsStep},
		choices: nodeChoices,
		suggest: always("pve"),
		accept:  setName(func(b *Blueprint) *string { return &b.Node }),
	},
	{
		Topic:   Topic{"datastore", "Disks on", "the `DATASTORE` for the guests' disks", SettingsStep},
		choices: diskChoices,
		suggest: always("local-lvm"),
		accept:  setName(func(b *Blueprint) *string { return &b.Datastore }),
	},
	{
		Topic: Topic{
			"file-datastore", "Images and snippets on", "the `DATASTORE` for cloud images, container templates and snippets", SettingsStep,
		},
		when:    forLinux,
		choices: fileChoices,
		suggest: always("local"),
		accept:  setName(func(b *Blueprint) *string { return &b.FileDatastore }),
	},
	{
		Topic: Topic{"bridge", "Bridge", "the `BRIDGE` or SDN network that the guests join", SettingsStep},
		choices: func(d *draft) (choices []Choice) {
			for _, bridge := range d.cluster.Bridges[d.Blueprint.Node] {
				choices = append(choices, Choice{Value: bridge})
			}
			return preferring(choices, func(c Choice) bool { return c.Value == "vmbr0" })
		},
		suggest: always("vmbr0"),
		accept:  setName(func(b *Blueprint) *string { return &b.Bridge }),
	},
}

func isLinux(d *draft) bool { return d.Blueprint.Starter != Windows }

func setName(field func(*Blueprint) *string) func(*draft, string) error {
	return func(d *draft, answer string) error {
		if *field(&d.Blueprint) = answer; !identifier.MatchString(answer) {
			return fmt.Errorf("%q is not a name: use letters and digits, with - _ or . between them", answer)
		}
		return nil
	}
}

// preferring moves the items that pass a test to the front, and keeps their order.
func preferring[T any](items []T, test func(T) bool) []T {
	return append(
		slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !test(item) }),
		slices.DeleteFunc(slices.Clone(items), test)...)
}

func (d *draft) templates() []model.LiveGuest {
	return slices.DeleteFunc(slices.Clone(d.cluster.Guests), func(g model.LiveGuest) bool { return !g.Template || g.Kind != model.KindVM })
}

func templateChoices(d *draft) (choices []Choice) {
	if isLinux(d) {
		choices = []Choice{{buildTemplate, "from a cloud image"}}
	}
	suitsStarter := func(g model.LiveGuest) bool { return d.cluster.Configs[g.VMID].RunsWindows() != isLinux(d) }
	for _, template := range preferring(d.templates(), suitsStarter) {
		choices = append(choices, Choice{strconv.Itoa(template.VMID), template.Name + " on " + template.Node})
	}
	return choices
}

func acceptTemplate(d *draft, answer string) error {
	if strings.EqualFold(answer, buildTemplate) && isLinux(d) {
		return nil
	}
	if len(d.cluster.Guests) == 0 && !d.cluster.Permissions.SeesAll() {
		vmid, err := strconv.Atoi(answer)
		if d.Blueprint.CloneTemplate = vmid; err != nil || vmid <= 0 {
			return fmt.Errorf("%q cannot be looked up because the cluster's guests could not be listed: give the template's VMID", answer)
		}
		return check.VMID(vmid)
	}
	if len(d.templates()) == 0 && !isLinux(d) {
		return errors.New("the cluster has no template: install Windows and the guest agent in a VM, run sysprep, and convert it to one")
	}
	matches := slices.DeleteFunc(d.templates(), func(g model.LiveGuest) bool {
		return strconv.Itoa(g.VMID) != answer && !strings.EqualFold(g.Name, answer)
	})
	switch len(matches) {
	case 0:
		_, err := choose(templateChoices(d), answer)
		return err
	case 1:
		d.Blueprint.CloneTemplate = matches[0].VMID
		return nil
	default:
		return fmt.Errorf("%d templates are named %s: give the VMID of one", len(matches), answer)
	}
}

// nodeChoices starts with the template's node, where a clone is fastest.
func nodeChoices(d *draft) (choices []Choice) {
	for _, node := range d.cluster.Nodes {
		if node.Online() {
			choices = append(choices, Choice{node.Name, free(node.Memory, node.MemoryUsed, "memory free")})
		}
	}
	template, _ := d.cluster.Guest(d.Blueprint.CloneTemplate)
	return preferring(choices, func(c Choice) bool { return c.Value == template.Node })
}

func free(total, used model.Size, what string) string {
	if total == 0 {
		return ""
	}
	return (total - used).String() + " " + what
}

// storages lists the node's active datastores that allow any of these kinds of content.
func (d *draft) storages(content ...string) []model.Storage {
	return slices.DeleteFunc(slices.Clone(d.cluster.Storages), func(s model.Storage) bool {
		allowed := func(kind string) bool { return slices.Contains(s.Content, kind) }
		return s.Node != d.Blueprint.Node || !s.Active || !slices.ContainsFunc(content, allowed)
	})
}

func storageChoices(storages []model.Storage) (choices []Choice) {
	for _, storage := range storages {
		detail := storage.Type + ", " + free(storage.Total, storage.Used, "free")
		if storage.Shared {
			detail += ", shared"
		}
		choices = append(choices, Choice{storage.Name, detail})
	}
	return choices
}

// diskChoices lists the template's datastore first, since a linked clone must stay on it, then Proxmox's default datastores.
func diskChoices(d *draft) []Choice {
	storages := preferring(d.storages("images"), func(s model.Storage) bool { return strings.HasPrefix(s.Name, "local-") })
	if disks := d.templateSpec().Disks; len(disks) > 0 {
		storages = preferring(storages, func(s model.Storage) bool { return s.Name == disks[0].Datastore })
	}
	return storageChoices(storages)
}

func fileChoices(d *draft) []Choice {
	storages := preferring(d.storages("import", "vztmpl", "snippets", "iso"), func(s model.Storage) bool { return s.Name == "local" })
	return storageChoices(preferring(storages, func(s model.Storage) bool { return slices.Contains(s.Content, "import") }))
}

// templateSpec describes the existing template, as far as the cluster has shown it.
func (d *draft) templateSpec() model.Spec {
	template, _ := d.cluster.Guest(d.Blueprint.CloneTemplate)
	return d.cluster.Configs[template.VMID].Spec(template)
}
