package watching

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"pvefleet/model"
	"pvefleet/model/roots"
)

// RootCensus is one root's part of the result of CensusOfAll.
type RootCensus struct {
	Name    string
	Cluster roots.Cluster
	// Census is nil if Err is set. Each live guest is a member of only one RootCensus.
	*Census
	Err error
}

// RootDirectory is what CensusOfAll needs of a root.
type RootDirectory struct {
	Name string
	// Open returns the root's directory and connection. Roots that share a client share one survey.
	Open func() (*Directory, model.Connection, error)
}

type statusReader interface {
	ClusterStatus(ctx context.Context) (model.ClusterStatus, error)
}

// sharedSurvey returns the same survey to every root on one connection.
type sharedSurvey struct {
	Surveyor
	survey func() (*model.Survey, error)
	status func() *model.ClusterStatus
}

func (s sharedSurvey) Survey(context.Context, model.SurveyRequest) (*model.Survey, error) {
	survey, err := s.survey()
	if err != nil {
		return nil, err
	}
	own := *survey
	own.Guests = slices.Clone(survey.Guests)
	return &own, nil
}

func share(ctx context.Context, cluster Surveyor) sharedSurvey {
	return sharedSurvey{
		Surveyor: cluster,
		survey:   sync.OnceValues(func() (*model.Survey, error) { return cluster.Survey(ctx, model.SurveyRequest{AllAddresses: true}) }),
		status: sync.OnceValue(func() *model.ClusterStatus {
			if reader, reads := cluster.(statusReader); reads {
				if status, err := reader.ClusterStatus(ctx); err == nil {
					return &status
				}
			}
			return nil
		}),
	}
}

// CensusOfAll reads every root's cluster. A root that fails does not affect the others.
func CensusOfAll(ctx context.Context, directories []RootDirectory) []RootCensus {
	var shared sync.Map
	parts := roots.InParallel(directories, func(root RootDirectory) RootCensus {
		directory, connection, err := root.Open()
		part := RootCensus{Name: root.Name, Cluster: roots.ClusterAt(connection, nil), Err: err}
		if err != nil {
			return part
		}
		found, _ := shared.LoadOrStore(directory.cluster, share(ctx, directory.cluster))
		cluster := found.(sharedSurvey)
		if part.Census, part.Err = NewDirectory(cluster, directory.written).Census(ctx); part.Err == nil {
			part.Cluster = roots.ClusterAt(connection, cluster.status())
		}
		return part
	})
	views := make([]roots.View, len(parts))
	for i, part := range parts {
		views[i] = roots.View{Name: part.Name, Cluster: part.Cluster}
		if part.Census != nil {
			views[i].Members, part.Members = part.Members, nil
		}
	}
	listed := map[[2]int]bool{}
	for _, place := range roots.Combine(views, 0) {
		member, part := views[place.View].Members[place.Member], &parts[place.View]
		if at := [2]int{place.Cluster, member.VMID()}; !place.Namesake && !listed[at] {
			listed[at], part.Members = true, append(part.Members, member)
		}
	}
	for i, first := range roots.Clusters(views) {
		parts[i].Cluster = parts[first].Cluster
	}
	return parts
}

// RootOf returns the path of a member's root, or "" if no root has it.
func (c RootCensus) RootOf(member model.Member) string {
	if c.owns(member) {
		return c.Name
	}
	return member.OtherRoot
}

var plainPath = regexp.MustCompile(`^[A-Za-z0-9_.][A-Za-z0-9_./+-]*$`)

// hostOfRoot is a host with the data that determines its name and groups under --all-roots.
type hostOfRoot struct {
	Host
	cluster string
	managed bool
}

// InventoryOfAll lists the guests of every part. Hosts also get the groups root_ROOT and cluster_HOST.
func InventoryOfAll(parts []RootCensus, managedOnly bool) Inventory {
	all := Inventory{Groups: map[string][]string{}, Absent: map[string][]string{}, Reserved: map[string]string{}}
	var hosts []hostOfRoot
	for _, part := range parts {
		if part.Census == nil {
			continue
		}
		own := part.Inventory(managedOnly)
		for _, host := range own.Hosts {
			at := slices.IndexFunc(part.Members, func(m model.Member) bool { return m.VMID() == host.VMID })
			host.Root = part.RootOf(part.Members[at])
			hosts = append(hosts, hostOfRoot{host, part.Cluster.Name(), part.owns(part.Members[at])})
		}
		for group, names := range own.Absent {
			all.Absent[group] = append(all.Absent[group], names...)
		}
		for name, address := range own.Reserved {
			if earlier, seen := all.Reserved[name]; seen && earlier != address {
				address = ""
			}
			all.Reserved[name] = address
		}
		all.Skipped = append(all.Skipped, own.Skipped...)
	}
	// A name that two roots give to different addresses would be wrong for one of them.
	maps.DeleteFunc(all.Reserved, func(_, address string) bool { return address == "" })
	makeNamesUnique(hosts)
	for _, host := range hosts {
		all.add(host)
	}
	return all
}

func (i *Inventory) add(host hostOfRoot) {
	host.addToGroups(i.Groups, host.managed)
	groups := []string{groupName("cluster", host.cluster)}
	if host.Root != "" {
		groups = append(groups, groupName("root", host.Root))
	}
	for _, group := range groups {
		i.Groups[group] = append(i.Groups[group], host.Name)
	}
	if !plainPath.MatchString(host.Root) {
		host.Root = ""
	}
	i.Hosts = append(i.Hosts, host.Host)
}

// makeNamesUnique makes duplicate host names unique. It appends the root (or the VMID), then the cluster, then the VMID.
func makeNamesUnique(hosts []hostOfRoot) {
	for round := range 3 {
		clashes := clashing(hosts, func(h hostOfRoot) string { return h.Name }, func(h hostOfRoot) bool { return h.Root != "" })
		for i, host := range hosts {
			if clashes(host) {
				vmid := strconv.Itoa(host.VMID)
				hosts[i].Name = groupName(host.Name, []string{cmp.Or(host.Root, vmid), host.cluster, vmid}[round])
			}
		}
	}
}
