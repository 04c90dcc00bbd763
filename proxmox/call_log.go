package proxmox

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	pve "github.com/luthermonson/go-proxmox"

	"pvefleet/model"
)

// The log goes into a public bug report, so it copies nothing from a response: it uses only the fixed strings below.
var (
	// placeholders replace the path segment that follows one of these.
	placeholders = map[string]string{
		"nodes": "{node}", "qemu": "{vmid}", "lxc": "{vmid}", "storage": "{storage}", "content": "{volume}",
		"tasks": "{upid}", "pools": "{pool}", "snapshot": "{snapshot}",
	}
	knownReasons = []string{
		"No QEMU guest agent configured", "guest agent is not running", "not running", "No such file", "has been disabled",
		"does not exist", "is not online", "is disabled", "no quorum", "timeout", "Permission check failed",
	}
	missingPrivilege = regexp.MustCompile(`, ((?:\|?(?:VM|Sys|Datastore|SDN|Pool|Mapping)(?:\.[A-Z][A-Za-z]+)+)+)\)$`)
)

// RecordCalls logs every later read. The returned function summarises them, sorted by route.
func (c *Client) RecordCalls() func() []model.Call {
	log := &callLog{calls: map[model.Call]*tally{}}
	c.calls.Store(log)
	return log.summary
}

// exchange is the last HTTP exchange of a read. That is the login, if the login failed.
type exchange struct {
	method, path string
	status       int
	body         []byte
}

type exchangeKey struct{}

func (e *exchange) keep(request *http.Request, response *http.Response) (err error) {
	defer response.Body.Close()
	_, path, _ := strings.Cut(request.URL.EscapedPath(), apiPath)
	e.method, e.path, e.status = request.Method, path, response.StatusCode
	e.body, err = io.ReadAll(response.Body)
	response.Body = io.NopCloser(bytes.NewReader(e.body))
	return err
}

type callLog struct {
	mutex sync.Mutex
	calls map[model.Call]*tally
}

type tally struct {
	count int
	shape shape
}

func (l *callLog) add(seen *exchange, wanted reflect.Type, err error) {
	if errors.Is(err, context.Canceled) {
		return
	}
	call := model.Call{Route: seen.method + " " + withPlaceholders(seen.path), Unreadable: isDecodeError(err)}
	if err != nil && !call.Unreadable {
		call.Failure = failureClass(err, seen.status)
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	sum := cmp.Or(l.calls[call], &tally{})
	l.calls[call] = sum
	if sum.count++; call.Failure == "" {
		sum.shape.addBody(seen.body, wanted)
	}
}

func (l *callLog) summary() (calls []model.Call) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, call := range slices.SortedFunc(maps.Keys(l.calls), func(a, b model.Call) int {
		return cmp.Or(cmp.Compare(a.Route, b.Route), cmp.Compare(a.Failure, b.Failure))
	}) {
		sum := l.calls[call]
		call.Count, call.Shape = sum.count, sum.shape.String()
		calls = append(calls, call)
	}
	return calls
}

func withPlaceholders(path string) string {
	path, _, _ = strings.Cut(path, "?")
	segments := strings.Split(path, "/")
	for i := 1; i < len(segments); i++ {
		segments[i] = cmp.Or(placeholders[segments[i-1]], segments[i])
	}
	return strings.Join(segments, "/")
}

func failureClass(err error, status int) string {
	if refusal, refused := pve.AsAPIError(err); refused {
		class, reason := strconv.Itoa(cmp.Or(status, refusal.StatusCode)), reasonOf(refusal)
		if match := missingPrivilege.FindStringSubmatch(reason); match != nil {
			return class + " needs " + match[1]
		}
		if at := slices.IndexFunc(knownReasons, func(known string) bool { return strings.Contains(reason, known) }); at >= 0 {
			return class + " " + knownReasons[at]
		}
		return class
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, unresolved := errors.AsType[*net.DNSError](err)
	network, isNetwork := errors.AsType[net.Error](err)
	switch {
	case untrusted:
		return "certificate not trusted"
	case unresolved:
		return "the name does not resolve"
	case isNetwork && network.Timeout():
		return "no answer in time"
	case errors.Is(err, model.ErrUnauthorized):
		return "login refused"
	}
	return "no connection"
}
