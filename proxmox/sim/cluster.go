// Package sim is a simulated Proxmox VE cluster on loopback, for the demo and the tests.
// It keeps state, serves the real API over HTTPS, and can inject faults.
package sim

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"sync"
	"time"

	"pvefleet/model"
)

// The credentials that the cluster accepts.
const (
	TokenID     = "terraform@pve!fleet"
	TokenSecret = "5eed0000-0000-4000-8000-00000051a1ed"
	Token       = TokenID + "=" + TokenSecret
	Username    = "root@pam"
	Password    = "simulated-root-password"
)

const nodeCores = 32

var (
	nodeNames = []string{"pve1", "pve2", "pve3"}
	bridges   = []string{"vmbr0", "vmbr1"}
)

// Options configures a new cluster. The zero value is an empty, healthy cluster.
type Options struct {
	// Guests is the number of unmanaged guests to begin with: VMIDs 500 to 599, then 10100 upwards.
	Guests int
	Faults Faults
}

// Cluster is a running simulator with the nodes pve1, pve2 and pve3. Each has the bridges
// vmbr0 and vmbr1, the datastores local and local-lvm, and the shared ones ceph and nfs.
type Cluster struct {
	server      *http.Server
	certificate []byte
	endpoint    string
	nodes       map[string]nodeAddresses
	sshKey      []byte
	listeners   []net.Listener
	closed      chan struct{}
	closeOnce   sync.Once
	startedAt   time.Time
	nodeMemory  model.Size

	mu       sync.Mutex
	faults   Faults
	guests   map[int]*Guest
	files    map[fileKey]file
	tasks    []*task
	tickets  map[string]bool
	counters counters
	// pools holds each pool's comment.
	pools           map[string]string
	backupJobs      []BackupJob
	replicationJobs []ReplicationJob
	backups         []*Backup
	retention       map[string]Retention
	hasPBS          bool
	consoles        []*console
}

type nodeAddresses struct{ api, ssh *net.TCPAddr }

// Start opens a cluster on free loopback ports. The caller must Close it.
func Start(options Options) (*Cluster, error) {
	c := &Cluster{
		nodes:     map[string]nodeAddresses{},
		closed:    make(chan struct{}),
		startedAt: time.Now(),
		// Node memory grows with the number of guests, so that one more always fits.
		nodeMemory: 128 * model.GiB * model.Size(1+options.Guests/60),
		faults:     options.Faults,
		guests:     make(map[int]*Guest, options.Guests),
		files:      map[fileKey]file{},
		tickets:    map[string]bool{},
		counters:   newCounters(),
		pools:      map[string]string{},
		retention:  map[string]Retention{},
	}
	c.seed(options.Guests)
	if err := c.listen(); err != nil {
		c.Close()
		return nil, fmt.Errorf("start the simulated cluster: %w", err)
	}
	return c, nil
}

func (c *Cluster) listen() error {
	certificate, certificatePEM, tlsErr := newCertificate()
	sshConfig, sshErr := c.newSSHConfig()
	if err := errors.Join(tlsErr, sshErr); err != nil {
		return err
	}
	c.certificate = certificatePEM
	c.server = &http.Server{
		Handler:           c.router(),
		ReadHeaderTimeout: time.Minute,
		// Clients that distrust the certificate must not cause output on the console's terminal.
		ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
	}
	serveAPI := func(listener net.Listener) {
		_ = c.server.Serve(tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}}))
	}
	front, err := c.serve(serveAPI)
	if err != nil {
		return err
	}
	c.endpoint = endpointAt(front)
	for _, node := range nodeNames {
		api, apiErr := c.serve(serveAPI)
		ssh, sshErr := c.serve(func(listener net.Listener) { c.serveSSH(listener, node, sshConfig) })
		if err := errors.Join(apiErr, sshErr); err != nil {
			return err
		}
		c.mu.Lock()
		c.nodes[node] = nodeAddresses{api: api, ssh: ssh}
		c.mu.Unlock()
	}
	return nil
}

func (c *Cluster) serve(accept func(net.Listener)) (*net.TCPAddr, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	c.listeners = append(c.listeners, listener)
	go accept(listener)
	return listener.Addr().(*net.TCPAddr), nil
}

// Close stops the cluster and drops its connections.
func (c *Cluster) Close() {
	c.closeOnce.Do(func() {
		close(c.closed)
		if c.server != nil {
			c.server.Close()
		}
		for _, listener := range c.listeners {
			listener.Close()
		}
	})
}

// Endpoint is the URL of the API. It responds even if nodes are offline.
func (c *Cluster) Endpoint() string { return c.endpoint }

// NodeEndpoint is the URL of the API on one node. It is dead while that node is offline.
func (c *Cluster) NodeEndpoint(node string) string { return endpointAt(c.nodes[node].api) }

func endpointAt(address *net.TCPAddr) string { return "https://" + address.String() + "/" }

// Connection reaches the cluster with the token, without verifying its certificate.
func (c *Cluster) Connection() model.Connection {
	return model.Connection{Endpoint: c.endpoint, Token: Token, Insecure: true}
}

// Certificate is the cluster's self-signed certificate as PEM, for use as a CA file.
func (c *Cluster) Certificate() []byte { return c.certificate }

// SSHPorts returns each node's SSH port on 127.0.0.1.
func (c *Cluster) SSHPorts() map[string]int {
	ports := map[string]int{}
	for node, addresses := range c.nodes {
		ports[node] = addresses.ssh.Port
	}
	return ports
}

// SSHPrivateKey is the PEM key that the nodes accept. They also accept Password.
func (c *Cluster) SSHPrivateKey() []byte { return c.sshKey }

// lock takes the cluster's lock and brings its tasks up to date. It returns the unlock.
func (c *Cluster) lock() func() {
	c.mu.Lock()
	c.finishDueTasks()
	return c.mu.Unlock
}

// CopyFrom adds copies of another cluster's guests and files.
func (c *Cluster) CopyFrom(other *Cluster) {
	c.Add(other.Guests()...)
	unlock := other.lock()
	files := maps.Clone(other.files)
	unlock()
	defer c.lock()()
	maps.Copy(c.files, files)
}
