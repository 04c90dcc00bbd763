package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/lists"
	"pvefleet/model/roots"
	"pvefleet/model/workflow/watching"
	"pvefleet/ui/report"
)

func (a *app) statusCommand() *cobra.Command {
	return a.withAllRoots(a.statusAll, &cobra.Command{
		Use:   "status",
		Short: "Show the live cluster, with each guest's address",
		Long: `List the nodes and all guests visible to your credentials, with the address of each running
guest. No Terraform root is required.`,
		Example: `  pvefleet status
  pvefleet status --all-roots --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			overview, err := a.scanCluster(cmd)
			if err != nil {
				return err
			}
			if err := cmp.Or(overview.Written.RootErr, overview.Written.StateErr); err != nil {
				a.note("Cannot tell which guests Terraform manages: %v", err)
			}
			a.noteUnreadSiblings(overview)
			if overview.Cover, err = a.readBackups(cmd, overview.Snapshot); err != nil {
				return err
			}
			if a.json {
				return printJSON(a, statusDocumentOf(overview))
			}
			a.printStatus(overview)
			return nil
		},
	})
}

func (a *app) scanCluster(cmd *cobra.Command) (*watching.Census, error) {
	ctx, stop := interruptible(cmd)
	defer stop()
	directory, err := a.directory(ctx)
	if err != nil {
		return nil, err
	}
	overview, err := directory.Census(ctx)
	if err == nil && overview.Blind() {
		a.note("The cluster may have guests that these credentials cannot see: grant VM.Audit on /vms to the token and its user.")
	}
	return overview, err
}

func (a *app) readBackups(cmd *cobra.Command, snapshot model.Snapshot) (*model.Cover, error) {
	cluster, err := a.session.Cluster()
	if err != nil {
		return nil, err
	}
	return cluster.Cover(cmd.Context(), snapshot)
}

type statusDocument struct {
	Nodes  []nodeStatus  `json:"nodes"`
	Guests []guestStatus `json:"guests"`
	// Roots and the Cluster fields are set only with --all-roots.
	Roots []rootOutcome `json:"roots,omitempty"`
}

type nodeStatus struct {
	Name    string `json:"name"`
	Status  string `json:"status"`
	Cluster string `json:"cluster,omitempty"`
}

type guestStatus struct {
	VMID     int                `json:"vmid"`
	Name     *string            `json:"name"`
	Node     *string            `json:"node"`
	Kind     model.Kind         `json:"kind"`
	Template bool               `json:"template"`
	Status   string             `json:"status"`
	Tags     []string           `json:"tags"`
	IP       *string            `json:"ip"`
	IPState  model.AddressState `json:"ip_state"`
	// IPDiffers is set if the guest reports a different address from the configured one.
	IPDiffers bool    `json:"ip_differs"`
	Managed   *bool   `json:"managed"`
	Address   *string `json:"address"`
	// Root is the relative path of the guest's root.
	Root    *string `json:"root"`
	Cluster string  `json:"cluster,omitempty"`
	// Backup is the newest backup. Unprotected is null if unknown.
	Backup      *newestBackup `json:"backup"`
	Unprotected *bool         `json:"unprotected"`
	guestDrift
}

type newestBackup struct {
	VolID   string    `json:"volid"`
	Created time.Time `json:"created"`
}

func statusDocumentOf(overview *watching.Census) statusDocument {
	document := statusDocument{Nodes: []nodeStatus{}, Guests: []guestStatus{}}
	for _, node := range overview.Nodes {
		document.Nodes = append(document.Nodes, nodeStatus{Name: node.Name, Status: node.Status})
	}
	for _, member := range overview.Members {
		live, address := member.Live, overview.Addresses[member.VMID()]
		guest := guestStatus{
			VMID: live.VMID, Name: orNull(cmp.Or(live.Name, member.Name())), Node: orNull(live.Node), Kind: live.Kind, Template: live.Template,
			Status: live.Status, Tags: lists.OrEmpty(live.Tags), Address: orNull(member.Address()),
			IP: orNull(address.IP), IPState: cmp.Or(address.State, model.AddressNotAsked), IPDiffers: member.Strays(address),
			Root: orNull(watching.RootCensus{Name: ".", Census: overview}.RootOf(member)),
		}
		if overview.StateKnown {
			guest.Managed = new(member.Recorded != nil)
		}
		guest.guestDrift = driftOf(member, overview.Configs[live.VMID])
		cover := overview.Cover.Of(*live)
		if newest, found := cover.Newest(); found {
			guest.Backup = &newestBackup{newest.VolID, newest.Created.UTC()}
		}
		if cover.Unknown == "" {
			guest.Unprotected = new(cover.Unprotected() && !live.Template)
		}
		document.Guests = append(document.Guests, guest)
	}
	return document
}

var (
	nodeTitles  = []string{"NODE", "STATUS", "CPU", "MEMORY", "GUESTS"}
	guestTitles = []string{"NAME", "ID", "NODE", "KIND", "STATUS", "ADDRESS", "TERRAFORM", "BACKUP", "TAGS"}
)

func (a *app) printStatus(overview *watching.Census) {
	nodes, guests := [][]string{slices.Clone(nodeTitles)}, [][]string{slices.Clone(guestTitles)}
	for _, node := range overview.Nodes {
		nodes = append(nodes, nodeRow(overview, node))
	}
	for _, member := range overview.Members {
		guests = append(guests, guestRow(overview, member))
	}
	a.printStatusTables(nodes, guests)
}

func (a *app) printStatusTables(nodes, guests [][]string) {
	a.printTable(nodes)
	if len(guests) > 1 {
		a.print("\n")
		a.printTable(guests)
	}
}

func nodeRow(overview *watching.Census, node model.Node) []string {
	row := []string{node.Name, node.Status, "", "", strconv.Itoa(overview.Allocated(node.Name).Guests)}
	if node.Online() && node.Memory > 0 {
		row[2], row[3] = fmt.Sprintf("%.0f%%", node.CPU*100), fmt.Sprintf("%s/%s", node.MemoryUsed, node.Memory)
	}
	return row
}

func guestRow(overview *watching.Census, member model.Member) []string {
	live, address := member.Live, overview.Addresses[member.VMID()]
	status, where, sync := live.Status, address.String(), syncText(member, overview.Configs[live.VMID])
	if live.Template {
		status, where = "template", ""
	}
	if member.Strays(address) {
		where += " (not " + member.DeclaredIP() + ")"
	}
	if member.Sync == model.InOtherRoot {
		sync = "in " + roots.Declaration{Name: member.OtherRoot, VarFile: member.OtherVarFile}.Label()
	} else if !overview.StateKnown {
		sync = ""
	}
	return []string{
		cmp.Or(live.Name, member.Name()), strconv.Itoa(live.VMID), live.Node, string(live.Kind), status, where, sync,
		report.BackupCell(overview.Cover.Of(*live), time.Now()), strings.Join(live.Tags, ","),
	}
}
