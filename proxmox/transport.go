package proxmox

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"pvefleet/model"
)

const (
	connectTimeout = 4 * time.Second
	// answerTimeout is well above the 3 s for which Proxmox delays a 401,
	// and above agentTimeout, so that a slow agent causes no failover.
	answerTimeout = 12 * time.Second

	// A node answers with these statuses when it cannot pass a request on to another node.
	firstRelayStatus, lastRelayStatus = 595, 599

	passTheCA = "copy /etc/pve/pve-root-ca.pem from a node and pass it with --ca-file"
)

// transport carries requests to whichever endpoint go-proxmox has chosen.
type transport struct {
	*http.Transport
	answering atomic.Pointer[string]
}

func newTransport(connection model.Connection) (*transport, error) {
	config, err := tlsConfig(connection)
	if err != nil {
		return nil, err
	}
	return &transport{Transport: &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSClientConfig:       config,
		TLSHandshakeTimeout:   connectTimeout,
		ResponseHeaderTimeout: answerTimeout,
		MaxConnsPerHost:       maxConnections,
		MaxIdleConnsPerHost:   maxConnections,
		IdleConnTimeout:       time.Minute,
	}}, nil
}

// tlsConfig verifies the certificate unless the user turned that off. Naming a CA turns it on again.
func tlsConfig(connection model.Connection) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ClientSessionCache: tls.NewLRUClientSessionCache(0)}
	if connection.CAFile == "" {
		config.InsecureSkipVerify = connection.Insecure
		return config, nil
	}
	pem, err := os.ReadFile(connection.CAFile)
	if err != nil {
		return nil, fmt.Errorf("cannot read the CA file: %w; %s", err, passTheCA)
	}
	config.RootCAs = x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s contains no PEM certificate: %s", connection.CAFile, passTheCA)
	}
	return config, nil
}

// httpClient follows no redirect, which could take the credentials to another host.
func httpClient(t http.RoundTripper) *http.Client {
	return &http.Client{Transport: t, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// RoundTrip implements http.RoundTripper.
func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.Transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if seen, recorded := request.Context().Value(exchangeKey{}).(*exchange); recorded {
		if err := seen.keep(request, response); err != nil {
			return nil, err
		}
	}
	// An offline node is offline from every endpoint. On 595 and 596, go-proxmox would try
	// them all and then lose the status; it treats 599 as a final response.
	if response.StatusCode >= firstRelayStatus {
		response.StatusCode = lastRelayStatus
	}
	if response.StatusCode == http.StatusOK {
		t.answering.Store(&request.URL.Host)
	}
	return response, nil
}
