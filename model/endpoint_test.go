package model

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestEndpointsAsPeopleWriteThem(t *testing.T) {
	for written, want := range map[string]string{
		"pve.lab":                              "https://pve.lab:8006",
		"https://PVE.lab:8006/\n":              "https://pve.lab:8006",
		"https://pve.lab:8006/api2/json/":      "https://pve.lab:8006",
		"https://pve.lab:8006/#v1:0:18:4:::::": "https://pve.lab:8006",
		"https://pve.lab:443/proxmox/":         "https://pve.lab/proxmox",
		"pve.lab:443":                          "https://pve.lab",
		"192.0.2.1:8007":                       "https://192.0.2.1:8007",
		"2001:db8::1":                          "https://[2001:db8::1]:8006",
	} {
		if got, err := canonicalEndpoint(written); got != want || err != nil {
			t.Errorf("%q: got %q, %v", written, got, err)
		}
	}
	for _, written := range []string{"http://pve.lab:8006", "https://", "https://pve.lab:port", "https://root:hunter2@pve.lab"} {
		if _, err := canonicalEndpoint(written); !errors.Is(err, ErrUsage) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v", written, err)
		}
	}
	got, err := Connection{Endpoint: "a, b", Failover: "https://a:8006/,c"}.Endpoints()
	if want := []string{"https://a:8006", "https://b:8006", "https://c:8006"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}
