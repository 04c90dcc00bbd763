package group

import (
	"fmt"
	"slices"
	"testing"
)

func TestStem(t *testing.T) {
	for name, want := range map[string]string{
		"web-01": "web-*", "Web02": "web*", "k8s-1-gpu": "k8s-*-gpu", "dns-a": "dns-*", "web1.dc2.example.invalid": "web*",
		"k8s-worker-12": "k8s-worker-*", "k8s-master": "", "nas": "", "101": "", "": "",
	} {
		if got := stem(name); got != want {
			t.Errorf("stem(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestGroupsByTagStemAndResource(t *testing.T) {
	var got []string
	for _, g := range Of([]Guest{
		{Name: "web-01", Address: `vm.all["web-01"]`, Tags: []string{"Role-Web", "env-prod"}},
		{Name: "web-02", Address: `vm.all["web-02"]`, Tags: []string{"role-web", "env-prod"}},
		{Name: "db-01", Address: `vm.all["db-01"]`, Tags: []string{"role-db", "env-prod"}},
		{Name: "ant", Address: `module.k8s[0].vm.control_plane`},
		{Name: "bee", Address: `module.k8s[1].vm.control_plane`},
		{Name: "k3s-server-1"}, {Name: "k3s-server-2"},
		{Name: "dhcp-1"}, {Name: "dhcp-2"},
		{Name: "oak", Tags: []string{"etcd"}}, {Name: "elm", Tags: []string{"etcd"}},
	}) {
		got = append(got, fmt.Sprint(g.Label(), " ", g.Members, " ", g.ControlPlane))
	}
	want := []string{
		"tagged etcd [9 10] true", "tagged role-web [0 1] false", "named dhcp-* [7 8] false", "named k3s-server-* [5 6] true",
		"of module.k8s.vm.control_plane [3 4] true", "of vm.all [0 1 2] false",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}
