package cli

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/capacity"
	"pvefleet/model/lists"
	"pvefleet/model/workflow/fitting"
	"pvefleet/ui/report"
)

type fitDocument struct {
	Nodes  []nodeFit `json:"nodes"`
	Count  int       `json:"count"`
	Placed int       `json:"placed"`
	// CanLoseNode describes the cluster without the new guests.
	CanLoseNode *bool           `json:"can_lose_node"`
	Findings    []model.Finding `json:"findings"`
}

type nodeFit struct {
	Name         string  `json:"name"`
	Fits         *int    `json:"fits"`
	FreeMemoryMB *int64  `json:"free_memory_mb"`
	Reason       *string `json:"reason"`
	Placed       int     `json:"placed"`
}

func (a *app) fitCommand() *cobra.Command {
	var request fitting.Request
	var memory, disk string
	cmd := &cobra.Command{
		Use:   "fit",
		Short: "Show which nodes have room for more guests",
		Long: `Show how many guests of a given size fit on each node, and where --count of them would go.
Free memory is calculated as if the pending edits were applied.

Exits 1 if the guests do not all fit.`,
		Example: `  pvefleet fit --memory 32G --cores 8 --disk 100G --count 3
  pvefleet fit --like web-01 --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if request.Memory, err = sizeFlag(cmd, "memory", memory, model.MiB); err != nil {
				return err
			}
			if request.Disk, err = sizeFlag(cmd, "disk", disk, model.GiB); err != nil {
				return err
			}
			switch {
			case request.Count < 1 || request.Count > fitting.MaxCount:
				return model.Errorf(model.ErrUsage, "--count takes a number from 1 to %d, not %d", fitting.MaxCount, request.Count)
			case request.Cores < 1 && cmd.Flags().Changed("cores"):
				return model.Errorf(model.ErrUsage, "--cores takes a number of 1 or more, not %d", request.Cores)
			}
			ctx, stop := interruptible(cmd)
			defer stop()
			answer, err := a.session.Fitter().Fit(ctx, request)
			if err != nil {
				return err
			}
			return a.printFit(answer, request.Count)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&memory, "memory", "", "each guest's memory: a `SIZE` such as 32G, or a number of MiB (default 2G)")
	flags.IntVar(&request.Cores, "cores", 0, "`N` cores for each guest (default 1)")
	flags.StringVar(&disk, "disk", "", "each guest's disk: a `SIZE` such as 100G, or a number of GiB")
	flags.IntVar(&request.Count, "count", 1, "place `N` guests")
	flags.StringVar(&request.Datastore, "datastore", "", "the disk's datastore `ID` (default: each node's emptiest)")
	flags.StringVar(&request.Bridge, "bridge", "", "a `BRIDGE` that the guests need")
	flags.StringVar(&request.Like, "like", "", "use the values of the guest `NAME` as defaults")
	return cmd
}

func sizeFlag(cmd *cobra.Command, flag, text string, bareUnit model.Size) (model.Size, error) {
	if !cmd.Flags().Changed(flag) {
		return 0, nil
	}
	size, err := model.ParseSize(text, bareUnit)
	switch {
	case err != nil:
		return 0, model.Errorf(model.ErrUsage, "--%s: %w", flag, err)
	case size < model.MiB:
		return 0, model.Errorf(model.ErrUsage, "--%s takes a size of 1M or more, not %s", flag, text)
	}
	return size, nil
}

func (a *app) printFit(answer fitting.Answer, count int) error {
	reserve, canLoseNode := report.Reserve(answer.Losses)
	document := fitDocument{Nodes: []nodeFit{}, Count: count, Placed: answer.Placed, Findings: lists.OrEmpty(answer.Findings)}
	if answer.Losses != nil {
		document.CanLoseNode = &canLoseNode
	}
	rows := [][]string{{"NODE", "FREE", "FITS", "GETS", "LIMIT"}}
	for _, node := range answer.Nodes {
		entry, free, fits := nodeFit{Name: node.Name, Reason: orNull(node.Reason), Placed: node.Placed}, "", "?"
		if node.Measured {
			entry.FreeMemoryMB, free = new(int64(max(node.Free, 0)/model.MiB)), node.Free.String()
		}
		if node.Count == 0 || node.Measured && node.Count != capacity.Unlimited {
			entry.Fits, fits = new(node.Count), strconv.Itoa(node.Count)
		}
		document.Nodes = append(document.Nodes, entry)
		rows = append(rows, []string{node.Name, free, fits, strconv.Itoa(node.Placed), node.Reason})
	}
	guest := answer.Guest
	what := fmt.Sprintf("%s of %s and %s", model.Count(count, "guest"), guest.Memory(), model.Count(guest.VCPUs(), "core"))
	if guest.DiskGB() > 0 {
		what += fmt.Sprintf(", with a %s disk", model.Gigabytes(guest.DiskGB()))
	}
	var err error
	if a.json {
		err = printJSON(a, document)
	} else {
		a.print("For " + what + ":")
		a.printTable(rows)
		a.print("\nThe cluster, without them:\n  " + reserve + ".\n" + findingsText(answer.Findings))
	}
	if answer.Placed < count {
		return cmp.Or(err, fmt.Errorf("there is no room for %s: %d would fit", what, answer.Placed))
	}
	return err
}
