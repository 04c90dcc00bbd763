//go:build s3

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

const s3Secret = "s3-secret-4-tests"

// startS3 starts MinIO on loopback with the bucket "states", and returns its URL.
func startS3(t *testing.T) *url.URL {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address, dir := listener.Addr().String(), t.TempDir()
	must(t, listener.Close())
	must(t, os.MkdirAll(filepath.Join(dir, "data", "states"), 0o700))
	certs, data := filepath.Join(dir, "certs"), filepath.Join(dir, "data")
	server := exec.Command("minio", "server", "--quiet", "--address", address, "--certs-dir", certs, data)
	server.Env = []string{
		"HOME=" + dir, "MINIO_ROOT_USER=tests", "MINIO_ROOT_PASSWORD=" + s3Secret,
		"MINIO_BROWSER=off", "MINIO_UPDATE=off", "MINIO_CALLHOME_ENABLE=off",
	}
	if err := server.Start(); err != nil {
		t.Fatalf("%v: install minio-server from conda-forge", err)
	}
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	(&lab{t: t}).eventually("MinIO is ready", func() bool {
		response, err := http.Get("http://" + address + "/minio/health/cluster")
		if err == nil {
			response.Body.Close()
		}
		return err == nil && response.StatusCode == http.StatusOK
	})
	return &url.URL{Scheme: "http", Host: address}
}

// newS3Lab moves the applied fleet's state to a key of its own, which only --backend-config names.
func newS3Lab(t *testing.T, endpoint string) *lab {
	t.Helper()
	l := newLab(t)
	l.env = append(l.env, "AWS_ACCESS_KEY_ID=tests", "AWS_SECRET_ACCESS_KEY="+s3Secret)
	l.write("backend.tf", fmt.Sprintf(`terraform {
  backend "s3" {
    bucket                      = "states"
    region                      = "main"
    endpoints                   = { s3 = %q }
    use_lockfile                = true
    use_path_style              = true
    max_retries                 = 1
    skip_credentials_validation = true
    skip_metadata_api_check     = true
    skip_region_validation      = true
    skip_requesting_account_id  = true
    skip_s3_checksum            = true
  }
}`, endpoint))
	l.terraform("init", "-force-copy", "-backend-config", l.stateKey()).ok()
	return l
}

func (l *lab) stateKey() string { return "key=" + filepath.Base(filepath.Dir(l.dir)) }

func TestS3ApplyOutlivesItsConsole(t *testing.T) {
	endpoint := startS3(t).String()
	surviveMishaps(t, func(t *testing.T) *lab { return newS3Lab(t, endpoint) })
}

func TestS3BackendConfig(t *testing.T) {
	l := newS3Lab(t, startS3(t).String())
	l.run("plan", "--backend-config", "key=another").exits(1).says("Backend configuration changed")
	must(t, os.RemoveAll(l.path(".terraform")))
	l.run("plan", "--backend-config", l.stateKey()).ok().says("no changes")
}

func TestS3DoctorReadsTheBackend(t *testing.T) {
	l := newS3Lab(t, startS3(t).String())
	l.run("doctor").ok().says("s3 backend, 5 guests recorded", "AWS_REQUEST_CHECKSUM_CALCULATION=when_required")
	l.env = append(l.env, "AWS_SECRET_ACCESS_KEY=another-secret")
	l.run("doctor").exits(3).says("s3 backend, cannot be read")
}

func TestS3LockOfAKilledRunIsShownAndRemoved(t *testing.T) {
	l := newS3Lab(t, startS3(t).String())
	l.startSlowClone(false)
	l.run("attach", "--force-stop", "--confirm", "stop").exits(1).says("A copy of the state", "web-03 is on the cluster")
	l.releaseClones()
	locked := l.run("plan").exits(1).says("The state is locked by", "for apply since", "pvefleet unlock")
	_, id, _ := strings.Cut(locked.stdout, "pvefleet unlock ")
	id, _, _ = strings.Cut(id, "`")
	l.run("unlock", id, "--force").exits(3).says("--confirm unlock")
	startTerminal(t, l.command("unlock", id), 80, 24).expect("Type unlock").send("unlock", keyEnter).expect("The state is unlocked")
	l.expectFreeLock()
}

func TestS3StateThatCannotBeSavedIsRecovered(t *testing.T) {
	var refuse atomic.Bool
	server := httputil.NewSingleHostReverseProxy(startS3(t))
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if refuse.Load() && r.Method == http.MethodPut && !strings.HasSuffix(r.URL.Path, ".tflock") {
			http.Error(w, "<Error><Code>XAmzContentSHA256Mismatch</Code></Error>", http.StatusBadRequest)
			return
		}
		server.ServeHTTP(w, r)
	}))
	defer gateway.Close()
	l := newS3Lab(t, gateway.URL)
	l.declareWeb03("")
	refuse.Store(true)
	l.run("apply", "--yes").exits(1).says("Failed to persist state", "pvefleet recover")
	refuse.Store(false)
	l.run("apply", "--yes").exits(3).says("errored.tfstate")
	l.run("recover").ok()
	l.expectWholeState()
}
