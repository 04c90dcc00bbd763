package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/lists"
	"pvefleet/model/roots"
)

// listedGuest is one entry of `list --json`.
type listedGuest struct {
	Name     *string    `json:"name"`
	Key      string     `json:"key"`
	Address  string     `json:"address"`
	Kind     model.Kind `json:"kind"`
	Template bool       `json:"template"`
	File     string     `json:"file"`
	Line     *int       `json:"line"`
	VMID     *int       `json:"vmid"`
	Node     *string    `json:"node"`
	Cores    *int       `json:"cores"`
	VCPUs    *int       `json:"vcpus"`
	MemoryMB *int       `json:"memory_mb"`
	DiskGB   *float64   `json:"disk_gb"`
	IP       *string    `json:"ip"`
	Tags     []string   `json:"tags"`
	// Root is the root's relative path. VarFile is set with --all-roots, which lists a root once per variable file.
	Root    string `json:"root"`
	VarFile string `json:"var_file,omitempty"`
	// Unknown has the reason for each value that is null because it is unknown, not unset.
	Unknown map[model.Fact]string `json:"unknown,omitempty"`
}

func (a *app) listCommand() *cobra.Command {
	return a.withAllRoots(a.listAll, &cobra.Command{
		Use:   "list",
		Short: "List the guests declared in the files",
		Long: `List the VMs, containers and templates that the root declares. Only the files are read.

"-" means that Proxmox or a template sets the value. "?" means that the value is unknown
until a plan; the reason is printed below the table.

CORES is the total over all sockets. In JSON, that total is vcpus and cores is per socket.`,
		Example: `  pvefleet list
  pvefleet list -C infra --var-file envs/live.tfvars --json
  pvefleet list --all-roots`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			root, err := a.session.LoadRoot()
			if err != nil {
				return err
			}
			return a.list(root)
		},
	})
}

func (a *app) list(root *config.Root) error {
	guests, findings := lists.Map(root.Guests(), listed), root.Findings()
	gaps := lists.Keep(findings, config.HidesGuests)
	advice := varFileAdvice(root)
	if len(guests) == 0 && len(gaps) > 0 && model.HasBlocker(findings) {
		if advice != "" {
			return errors.New(gaps[0].Message) // withVarFiles adds the advice.
		}
		return fmt.Errorf("%s\n%s", gaps[0].Message, findingsText(model.Blockers(findings)))
	}
	switch {
	case a.json:
		if err := printJSON(a, struct {
			Guests    []listedGuest   `json:"guests"`
			Workspace string          `json:"workspace"`
			Findings  []model.Finding `json:"findings"`
		}{guests, root.Workspace(), lists.OrEmpty(findings)}); err != nil {
			return err
		}
	case len(guests) > 0:
		a.printGuests(guests)
	case len(gaps) == 0:
		a.note("%s declares no Proxmox guests.%s", root.Dir(), rootsBelow(root.Dir()))
	}
	a.note("%s", findingsText(gaps)+advice)
	if others := len(findings) - len(gaps); others > 0 && advice == "" {
		a.note("`pvefleet check` has %s about these files.", model.Count(others, "finding"))
	}
	return nil
}

func listed(guest model.Guest) listedGuest {
	entry := listedGuest{
		Key: guest.Key, Address: guest.Address, Kind: guest.Kind, Template: guest.Template, Root: ".",
		File: guest.Location.File, Line: orNull(guest.Location.Line), Unknown: map[model.Fact]string{},
	}
	shown := func(fact model.Fact) bool {
		if why := guest.Unknowns[fact]; why != "" {
			entry.Unknown[fact] = why
		} else if guest.Attributes[guest.FactPath(fact)].Sensitive {
			entry.Unknown[fact] = "it is sensitive"
		}
		return entry.Unknown[fact] == ""
	}
	entry.Name = ifShown(shown(model.FactName), guest.Name)
	entry.VMID = ifShown(shown(model.FactVMID), guest.VMID)
	entry.Node = ifShown(shown(model.FactNode), guest.Node)
	entry.Cores = ifShown(shown(model.FactCores), guest.Cores)
	entry.VCPUs = ifShown(shown(model.FactCores), guest.VCPUs())
	entry.MemoryMB = ifShown(shown(model.FactMemory), guest.MemoryMB)
	entry.DiskGB = ifShown(shown(model.FactDisk), guest.DiskGB())
	entry.IP = ifShown(shown(model.FactIP), guest.IP())
	if shown(model.FactTags) {
		entry.Tags = lists.OrEmpty(guest.Tags)
	}
	return entry
}

func ifShown[T comparable](shown bool, value T) *T {
	if !shown {
		return nil
	}
	return orNull(value)
}

func formatOrEmpty[T any](value *T, format func(T) string) string {
	if value == nil {
		return ""
	}
	return format(*value)
}

func (a *app) printGuests(guests []listedGuest) {
	rows := [][]string{{"NAME", "KIND", "VMID", "NODE", "CORES", "MEMORY", "DISK", "IP", "TAGS", "FILE"}}
	var reasons []string
	for _, g := range guests {
		cell := func(fact model.Fact, text string) string {
			why := g.Unknown[fact]
			if why == "" {
				return text
			}
			if reason := fmt.Sprintf("? %s: %s", fact, why); !slices.Contains(reasons, reason) {
				reasons = append(reasons, reason)
			}
			return "?"
		}
		name, kind := cell(model.FactName, formatOrEmpty(g.Name, strings.Clone)), string(g.Kind)
		if g.Name == nil {
			name = strings.TrimSpace(name + " (" + g.Key + ")")
		}
		if g.Template {
			kind += " template"
		}
		rows = append(rows, []string{
			name, kind,
			cell(model.FactVMID, formatOrEmpty(g.VMID, strconv.Itoa)),
			cell(model.FactNode, formatOrEmpty(g.Node, strings.Clone)),
			cell(model.FactCores, formatOrEmpty(g.VCPUs, strconv.Itoa)),
			cell(model.FactMemory, formatOrEmpty(g.MemoryMB, func(mb int) string { return (model.Size(mb) * model.MiB).String() })),
			cell(model.FactDisk, formatOrEmpty(g.DiskGB, func(gb float64) string { return model.Gigabytes(gb).String() })),
			cell(model.FactIP, formatOrEmpty(g.IP, strings.Clone)),
			cell(model.FactTags, strings.Join(g.Tags, ",")),
			strings.TrimSuffix(g.File+":"+formatOrEmpty(g.Line, strconv.Itoa), ":"),
		})
	}
	if a.session.AllRoots {
		rows[0] = slices.Insert(rows[0], 0, "ROOT")
		for i, g := range guests {
			rows[i+1] = slices.Insert(rows[i+1], 0, roots.Declaration{Name: g.Root, VarFile: g.VarFile}.Label())
		}
	}
	a.printTable(rows)
	a.note("%s", strings.Join(reasons, "\n"))
}
