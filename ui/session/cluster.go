package session

import (
	"cmp"
	"errors"
	"os"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/roots"
	"pvefleet/model/workflow/watching"
	"pvefleet/proxmox"
)

// ErrOffline is returned for any use of the cluster with --offline.
var ErrOffline = errors.New("--offline allows no request to the cluster")

// link is the session's connection. It is updated each time the root is loaded.
type link struct {
	// loading is read-locked during each load, so that LoadedRoot can wait for them all.
	loading sync.RWMutex

	mutex   sync.Mutex
	loaded  bool
	root    *config.Root
	rootErr error
	// grant is the part of the environment and flags that the root may use, with --all-roots.
	grant roots.Grant
	// first, if set, returns the root that was loaded at startup.
	first atomic.Pointer[func() (*config.Root, error)]
	// typed holds the credentials that the user entered, and the endpoint they are for.
	typed model.Connection

	connection model.Connection
	client     *proxmox.Client
	monitor    *watching.Monitor
}

// followRoot keeps the last root that could be read, so that a syntax error does not stop the live views.
func (s *Session) followRoot(root *config.Root, grant roots.Grant, err error) {
	s.link.mutex.Lock()
	defer s.link.mutex.Unlock()
	s.link.loaded, s.link.root, s.link.rootErr = true, cmp.Or(root, s.link.root), err
	if root != nil {
		s.link.grant = grant
	}
	s.reconnect()
}

// lastRoot returns the root as it was last loaded, and loads it if it never was.
func (s *Session) lastRoot() (*config.Root, error) {
	s.link.mutex.Lock()
	loaded, root, err := s.link.loaded, s.link.root, s.link.rootErr
	s.link.mutex.Unlock()
	if !loaded {
		return s.LoadRoot()
	}
	return root, err
}

// reconnect drops the client if the connection settings changed. The caller holds the lock.
func (s *Session) reconnect() {
	l := &s.link
	var connection model.Connection
	if l.root != nil {
		connection = l.root.Connection()
		connection.Floating = floatingAddresses(l.root)
	} else {
		connection = config.ConnectionFrom(os.Environ())
		if l.rootErr != nil && !errors.Is(l.rootErr, config.ErrNoRoot) {
			connection.Unreadable = "the files cannot be read: " + strings.SplitN(l.rootErr.Error(), "\n", 2)[0]
		}
	}
	connection.Endpoint = cmp.Or(s.Endpoint, connection.Endpoint)
	connection.ReadOnly = s.ReadOnly
	connection.Failover = os.Getenv("PVEFLEET_FAILOVER")
	connection.CAFile = cmp.Or(s.CAFile, os.Getenv("PVEFLEET_CA_FILE"))
	if s.among != nil {
		connection = s.among.restrict(connection, l.root, l.grant)
	}
	if typed := l.typed; typed.Endpoint != "" && typed.Endpoint == connection.Endpoint {
		connection.Token, connection.Ticket, connection.Username, connection.Password = typed.Token, "", typed.Username, typed.Password
	}
	s.Redactor.Add(connection.Token, connection.Ticket, connection.CSRFToken, connection.Password)
	if reflect.DeepEqual(connection, l.connection) {
		return
	}
	if l.client != nil && s.among == nil {
		l.client.Close()
	}
	l.connection, l.client = connection, nil
	if l.monitor != nil {
		l.monitor.Refresh()
	}
}

// Connection returns the settings for pvefleet's own requests: the flags, then the provider block, then the environment.
func (s *Session) Connection() model.Connection {
	_, _ = s.lastRoot()
	s.link.mutex.Lock()
	defer s.link.mutex.Unlock()
	return s.link.connection
}

// LoginNotice explains why the user is asked for a secret, and where it is sent.
func (s *Session) LoginNotice() string {
	connection := s.Connection()
	notice := "What you type is sent to " + connection.Endpoint + " for pvefleet's own requests. " +
		"It is not stored, and Terraform does not get it."
	if connection.Unreadable == "" {
		return notice
	}
	return connection.Unreadable + ".\n" + notice
}

// LogIn uses a secret that the user typed, for this session's requests only: an API token, or the password of user.
func (s *Session) LogIn(user, secret string) {
	typed := model.Connection{Endpoint: s.Connection().Endpoint, Username: user, Password: secret}
	if _, _, isToken := model.ParseToken(secret); isToken {
		typed.Token, typed.Password = secret, ""
	}
	s.logInAs(typed)
	if s.among != nil {
		s.among.shareLogin(typed)
	}
}

func (s *Session) logInAs(typed model.Connection) {
	s.link.mutex.Lock()
	defer s.link.mutex.Unlock()
	s.link.typed = typed
	s.reconnect()
}

// Cluster returns the session's shared client. It sends no request and needs no root.
func (s *Session) Cluster() (*proxmox.Client, error) {
	if s.Offline {
		return nil, ErrOffline
	}
	_, _ = s.lastRoot()
	s.link.mutex.Lock()
	defer s.link.mutex.Unlock()
	var err error
	if s.link.client == nil && s.among != nil {
		s.link.client, err = s.among.client(s.link.connection)
	} else if s.link.client == nil {
		s.link.client, err = proxmox.New(s.link.connection)
	}
	return s.link.client, err
}

// Monitor returns the session's one monitor, which the console runs. It follows changes of the connection.
func (s *Session) Monitor() (*watching.Monitor, error) {
	if _, err := s.Cluster(); err != nil {
		return nil, err
	}
	s.link.mutex.Lock()
	defer s.link.mutex.Unlock()
	connect := func() (watching.Cluster, error) { return s.Cluster() }
	if s.link.monitor == nil && s.among != nil {
		s.link.monitor = s.among.monitors.Monitor(connect)
	} else if s.link.monitor == nil {
		s.link.monitor = watching.NewConnectingMonitor(connect)
	}
	return s.link.monitor, nil
}

// Waiter returns a waiter that shares the session's per-node request limits.
func (s *Session) Waiter() (*watching.Waiter, error) {
	cluster, err := s.Cluster()
	if err != nil {
		return nil, err
	}
	return watching.NewWaiter(cluster), nil
}

// OfflineReason explains a key that is disabled because it needs the cluster.
const OfflineReason = "The console was opened with --offline."
