package sim

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
)

const maxSnippetSize = 1 << 20

// uploadScript is the end of the script that writes its standard input to a file.
var uploadScript = regexp.MustCompile(`/usr/bin/tee (/[^']+)'$`)

func (c *Cluster) newSSHConfig() (*ssh.ServerConfig, error) {
	// One key serves as the nodes' host key and as the login key.
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	signer, signerErr := ssh.NewSignerFromKey(key)
	block, blockErr := ssh.MarshalPrivateKey(key, "")
	if err := errors.Join(signerErr, blockErr); err != nil {
		return nil, err
	}
	c.sshKey = pem.EncodeToMemory(block)
	admit := func(correct bool) (*ssh.Permissions, error) {
		defer c.lock()()
		if !correct || c.faults.SSHRefused {
			return nil, errors.New("login refused")
		}
		return &ssh.Permissions{}, nil
	}
	config := &ssh.ServerConfig{
		PublicKeyCallback: func(_ ssh.ConnMetadata, offered ssh.PublicKey) (*ssh.Permissions, error) {
			return admit(bytes.Equal(offered.Marshal(), signer.PublicKey().Marshal()))
		},
		PasswordCallback: func(_ ssh.ConnMetadata, offered []byte) (*ssh.Permissions, error) {
			return admit(string(offered) == Password)
		},
	}
	config.AddHostKey(signer)
	return config, nil
}

func (c *Cluster) serveSSH(listener net.Listener, node string, config *ssh.ServerConfig) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go snippetHost{cluster: c, node: node}.serve(conn, config)
	}
}

// snippetHost is a node as SSH reaches it. It recognises the provider's scripts and executes nothing.
type snippetHost struct {
	cluster *Cluster
	node    string
}

func (h snippetHost) serve(conn net.Conn, config *ssh.ServerConfig) {
	defer conn.Close()
	unlock := h.cluster.lock()
	reachable := h.cluster.online(h.node) && !h.cluster.faults.Outage
	unlock()
	if !reachable {
		return
	}
	_, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offer := range channels {
		if offer.ChannelType() != "session" {
			_ = offer.Reject(ssh.Prohibited, "only sessions are simulated")
		} else if channel, requests, err := offer.Accept(); err == nil {
			go h.session(channel, requests)
		}
	}
}

func (h snippetHost) session(channel ssh.Channel, requests <-chan *ssh.Request) {
	defer channel.Close()
	for request := range requests {
		var payload struct{ Text string }
		_ = ssh.Unmarshal(request.Payload, &payload)
		known := request.Type == "exec" || (request.Type == "subsystem" && payload.Text == "sftp")
		if _ = request.Reply(known, nil); !known {
			continue
		}
		go ssh.DiscardRequests(requests)
		var exit struct{ Status uint32 }
		if request.Type == "subsystem" {
			_ = sftp.NewRequestServer(channel, sftp.Handlers{FileGet: h, FilePut: h, FileCmd: h, FileList: h}).Serve()
		} else if err := h.interpret(payload.Text, channel); err != nil {
			fmt.Fprintln(channel.Stderr(), err)
			exit.Status = 1
		}
		_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(exit))
		return
	}
}

func (h snippetHost) interpret(script string, channel ssh.Channel) error {
	if match := uploadScript.FindStringSubmatch(script); match != nil {
		content, err := io.ReadAll(io.LimitReader(channel, maxSnippetSize))
		id, known := snippetID(match[1])
		if err != nil || !known {
			return fmt.Errorf("/usr/bin/tee: %s: No such file or directory", match[1])
		}
		h.cluster.PutFile(h.node, id, string(content))
		return nil
	}
	if strings.Contains(script, `"$(id -u)"`) {
		_, err := io.WriteString(channel, "0\n")
		return err
	}
	return errors.New("the simulated node runs no commands")
}

// snippetID turns a path on a node into a volume id.
func snippetID(filePath string) (string, bool) {
	for _, store := range datastores {
		if store.path != "" && path.Dir(filePath) == store.path+"/snippets" {
			return store.name + ":snippets/" + path.Base(filePath), true
		}
	}
	return "", false
}

func (h snippetHost) snippet(request *sftp.Request) (snippet, error) {
	id, _ := snippetID(request.Filepath)
	content, found := h.cluster.File(h.node, id)
	if !found {
		return snippet{}, fs.ErrNotExist
	}
	return snippet{Reader: strings.NewReader(content), name: path.Base(id)}, nil
}

// Fileread opens a snippet.
func (h snippetHost) Fileread(request *sftp.Request) (io.ReaderAt, error) { return h.snippet(request) }

// Filelist describes a snippet.
func (h snippetHost) Filelist(request *sftp.Request) (sftp.ListerAt, error) {
	return h.snippet(request)
}

// Filewrite refuses, as uploads come through the script.
func (snippetHost) Filewrite(*sftp.Request) (io.WriterAt, error) {
	return nil, sftp.ErrSSHFxOpUnsupported
}

// Filecmd accepts a change of mode, which has no meaning here.
func (snippetHost) Filecmd(request *sftp.Request) error {
	if request.Method != "Setstat" {
		return sftp.ErrSSHFxOpUnsupported
	}
	return nil
}

// snippet is an uploaded file for SFTP: its content, its fs.FileInfo and a one-item listing.
type snippet struct {
	*strings.Reader
	name string
}

func (s snippet) Name() string     { return s.name }
func (snippet) Mode() fs.FileMode  { return 0o644 }
func (snippet) ModTime() time.Time { return time.Time{} }
func (snippet) IsDir() bool        { return false }
func (snippet) Sys() any           { return nil }

func (s snippet) ListAt(into []fs.FileInfo, _ int64) (int, error) {
	return copy(into, []fs.FileInfo{s}), io.EOF
}
