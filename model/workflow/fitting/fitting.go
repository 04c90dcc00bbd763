// Package fitting calculates where more guests would fit, from the cluster and the pending edits.
package fitting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/capacity"
	"pvefleet/model/config"
	"pvefleet/model/workflow/overview"
)

// MaxCount is the most guests that one request places.
const MaxCount = 1000

// Request describes the guests. A zero field defaults to the value of Like, or to that of a small VM with no disk.
type Request struct {
	// Like names a declared guest.
	Like              string
	Memory, Disk      model.Size
	Cores, Count      int
	Datastore, Bridge string
}

// Node is the answer for one node.
type Node struct {
	Name string
	capacity.Fit
	// Free is the free memory without these guests, if Measured. Placed is how many of them the node gets.
	Free     model.Size
	Measured bool
	Placed   int
}

// Answer is where the guests fit.
type Answer struct {
	Guest capacity.Guest
	Nodes []Node
	// Placed is how many fit at once. Nodes may share a datastore, so it can be less than the sum of their counts.
	Placed int
	// Losses is nil when it is not known whether the cluster could lose a node.
	Losses []capacity.Loss
	// Findings lists what was not counted, and the risks that the new guests add.
	Findings []model.Finding
}

// Fitter reads what the answer needs. It works without a root or a state.
type Fitter struct {
	Root   func() (*config.Root, error)
	State  func(context.Context, *config.Root) (*model.State, error)
	Survey func(context.Context, model.SurveyRequest) (*model.Survey, error)
}

// Fit answers a request.
func (f Fitter) Fit(ctx context.Context, request Request) (Answer, error) {
	var answer Answer
	var state *model.State
	root, rootErr := f.Root()
	unread := rootErr
	if rootErr == nil {
		state, unread = f.State(ctx, root)
	} else if root = nil; request.Like != "" {
		return answer, rootErr
	}
	if unread != nil && !errors.Is(unread, config.ErrNoRoot) {
		answer.Findings = []model.Finding{{
			Code: "not-checked", Severity: model.Warning, Message: fmt.Sprintf("pending edits may be counted wrongly: %v", unread),
		}}
	}
	survey, err := f.Survey(ctx, model.SurveyRequest{AllConfigs: true})
	if err != nil {
		return answer, err
	}
	views := overview.Paired(root, state)
	views.Snapshot, views.Permissions = &survey.Snapshot, survey.Permissions
	members := model.Join(views)
	before := capacity.Of(survey, members)
	if answer.Guest, err = request.guest(root, before); err == nil {
		err = request.checkNames(survey)
	}
	if err == nil {
		answer.place(before, capacity.Of(survey, members), max(request.Count, 1))
	}
	return answer, err
}

func (r Request) guest(root *config.Root, cluster *capacity.Cluster) (capacity.Guest, error) {
	guest := capacity.Guest{Spec: model.Spec{Kind: model.KindVM, Cores: 1, MemoryMB: 2048}}
	if r.Like != "" {
		like, err := root.Find(r.Like)
		if err != nil {
			return guest, err
		}
		found, runs := cluster.Guest(like.Address)
		if guest = found; !runs {
			guest = capacity.Guest{Spec: like.Spec}
		}
		// A copy gets none of the original's devices.
		guest.Address, guest.Node, guest.Devices, guest.Disks = "", "", nil, slices.Clone(guest.Disks)
	}
	guest.Started, guest.MemoryMB = true, cmp.Or(int(r.Memory/model.MiB), guest.MemoryMB)
	if r.Cores > 0 {
		guest.Cores, guest.Sockets = r.Cores, 1
	}
	if len(guest.Disks) == 0 && (r.Disk > 0 || r.Datastore != "") {
		guest.Disks = []model.Disk{{Datastore: capacity.AnyDatastore}}
	}
	if len(guest.Disks) > 0 {
		disk := &guest.Disks[0]
		disk.Datastore, disk.SizeGB = cmp.Or(r.Datastore, disk.Datastore), cmp.Or(r.Disk.In(model.GiB), disk.SizeGB)
	}
	if r.Bridge != "" {
		guest.NICs = []model.NIC{{Bridge: r.Bridge}}
	}
	return guest, nil
}

// checkNames rejects a datastore or bridge that no node lists. The calculation would assume it is hidden from the token.
func (r Request) checkNames(survey *model.Survey) error {
	var datastores []string
	for _, storage := range survey.Storages {
		datastores = append(datastores, storage.Name)
	}
	bridges := slices.Concat(slices.Collect(maps.Values(survey.Bridges))...)
	return errors.Join(checkName("datastore", r.Datastore, datastores), checkName("bridge", r.Bridge, bridges))
}

func checkName(kind, name string, known []string) error {
	if name == "" || slices.Contains(known, name) {
		return nil
	}
	slices.Sort(known)
	return model.Errorf(model.ErrUsage, "no node has a %s %q. Available: %s",
		kind, name, cmp.Or(strings.Join(slices.Compact(known), ", "), "none that this token can see"))
}

func (a *Answer) place(before, after *capacity.Cluster, count int) {
	a.Losses, _ = before.Losses()
	guests := make([]capacity.Guest, count)
	for i := range guests {
		guests[i] = a.Guest
		if a.Guest.Name == "" {
			guests[i].Name = "new guest " + strconv.Itoa(i+1)
		}
	}
	shares := map[string]int{}
	for _, node := range after.Add(guests...) {
		shares[node]++
	}
	for _, host := range before.Nodes() {
		node := Node{Name: host.Name, Fit: before.Fit(a.Guest, host.Name), Placed: shares[host.Name]}
		if node.Free, node.Measured = before.Free(host.Name); !node.Measured && !node.Unsuited {
			node.Reason = "its memory is not known without Sys.Audit on /nodes/" + host.Name
		}
		a.Nodes = append(a.Nodes, node)
	}
	if a.Placed = count - shares[""]; a.Placed == count {
		a.Findings = append(a.Findings, capacity.Risks(before, after)...)
	}
}
