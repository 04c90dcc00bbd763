package model

import (
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

const apiPort = "8006"

// Endpoints returns the cluster's addresses in the order they are tried, each
// as https://host:port with no trailing slash or API path.
func (c Connection) Endpoints() ([]string, error) {
	var endpoints []string
	for _, written := range strings.Fields(strings.ReplaceAll(c.Endpoint+" "+c.Failover, ",", " ")) {
		endpoint, err := canonicalEndpoint(written)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(endpoints, endpoint) {
			endpoints = append(endpoints, endpoint)
		}
	}
	return endpoints, nil
}

// SameEndpoint reports whether two addresses are one cluster's, however each is written.
func SameEndpoint(a, b string) bool {
	first, err := canonicalEndpoint(a)
	second, _ := canonicalEndpoint(b)
	return a == b || err == nil && first == second
}

// canonicalEndpoint takes a cluster's address as people write it: a bare host,
// the provider's URL with or without /api2/json, or the web interface's.
func canonicalEndpoint(written string) (string, error) {
	written = strings.TrimSpace(written)
	if strings.Contains(written, "@") {
		return "", Errorf(ErrUsage,
			"the endpoint contains a login: write it as https://HOST:8006/ and put the credentials in PROXMOX_VE_API_TOKEN")
	}
	full := written
	if ip, err := netip.ParseAddr(written); err == nil {
		full = net.JoinHostPort(ip.String(), apiPort)
	}
	bare := !strings.Contains(full, "://")
	if bare {
		full = "https://" + full
	}
	address, err := url.Parse(full)
	if err != nil || address.Hostname() == "" {
		return "", Errorf(ErrUsage, "the endpoint %q is not an address: write it as https://HOST:8006/", written)
	}
	if address.Scheme != "https" {
		return "", Errorf(ErrUsage, "the endpoint %q would send credentials unencrypted: write it as https://%s/", written, address.Host)
	}
	host := strings.TrimSuffix(strings.ToLower(address.Host), ":443")
	if bare && address.Port() == "" {
		host = net.JoinHostPort(strings.ToLower(address.Hostname()), apiPort)
	}
	prefix, _, _ := strings.Cut(address.EscapedPath(), "/api2")
	return "https://" + host + strings.TrimRight(prefix, "/"), nil
}
