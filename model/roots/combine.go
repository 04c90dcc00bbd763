package roots

import (
	"pvefleet/model"
	"pvefleet/model/lists"
)

// View is the fleet as one root sees it: its own guests, and all others on its cluster.
type View struct {
	Name    string
	Cluster Cluster
	Members []model.Member
}

// Place is where a row of the combined fleet comes from.
type Place struct {
	// View and Member are positions. Cluster is the position of the first view on the same cluster.
	View, Member, Cluster int
	// Namesake is set if a guest that is only declared was matched by name to a live guest in another root's state.
	Namesake bool
}

// Clusters returns, for each view, the position of the first view on the same cluster.
func Clusters(views []View) []int {
	return firstOfCluster(lists.Map(views, func(view View) Cluster { return view.Cluster }))
}

type slot struct{ cluster, vmid int }

// Combine lists each root's own guests, and every other guest once per cluster. Such a guest is assigned to a root
// whose connection can see it: its owner, then the preferred root, then the first.
func Combine(views []View, preferred int) (places []Place) {
	clusters := Clusters(views)
	recorded, claimed := claims(views, clusters)
	others := map[slot]int{}
	for v, view := range views {
		for m := range view.Members {
			member, place := &view.Members[m], Place{View: v, Member: m, Cluster: clusters[v]}
			at := slot{clusters[v], member.VMID()}
			switch earlier, listed := others[at]; {
			case member.Declared != nil || member.Recorded != nil:
				place.Namesake = member.Recorded == nil && member.Live != nil && recorded[at] && member.Declared.ImportID == ""
				places = append(places, place)
			case claimed[at]:
			case !listed:
				others[at], places = len(places), append(places, place)
			case member.OtherRoot == view.Name, v == preferred && member.OtherRoot == "":
				places[earlier] = place
			}
		}
	}
	return places
}

func claims(views []View, clusters []int) (recorded, claimed map[slot]bool) {
	recorded, claimed = map[slot]bool{}, map[slot]bool{}
	for v, view := range views {
		for m := range view.Members {
			member := &view.Members[m]
			if member.Recorded != nil || member.Declared != nil && member.Live != nil {
				at := slot{clusters[v], member.VMID()}
				claimed[at], recorded[at] = true, recorded[at] || member.Recorded != nil
			}
		}
	}
	return recorded, claimed
}
