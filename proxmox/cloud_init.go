package proxmox

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	pve "github.com/luthermonson/go-proxmox"

	"pvefleet/model"
	"pvefleet/model/lists"
)

// Cloud-init writes the first file when it begins and the second when it ends. /run is empty after each boot.
const (
	cloudInitStatus = "/run/cloud-init/status.json"
	cloudInitResult = "/run/cloud-init/result.json"
)

var (
	errNoFile = errors.New("no such file")
	// The second wording is that of Windows.
	noSuchFile = regexp.MustCompile(`(?i)no such file|cannot find the (path|file)`)
	notOpened  = regexp.MustCompile(`(?i)failed to open|permission denied`)
)

// CloudInit reads cloud-init's progress through a running VM's agent. An error means that the agent or the cluster did not respond.
func (c *Client) CloudInit(ctx context.Context, guest model.LiveGuest) (model.CloudInit, error) {
	if guest.Kind != model.KindVM {
		return model.CloudInit{State: model.CloudInitAbsent}, nil
	}
	content, err := c.readGuestFile(ctx, guest, cloudInitResult)
	if err == nil {
		return cloudInitOutcome(content), nil
	}
	if errors.Is(err, errNoFile) {
		content, err = c.readGuestFile(ctx, guest, cloudInitStatus)
	}
	switch refusal, refused := pve.AsAPIError(err); {
	case err == nil:
		return cloudInitProgress(content), nil
	case errors.Is(err, errNoFile):
		return model.CloudInit{State: model.CloudInitAbsent}, nil
	case refused && (refusal.StatusCode == http.StatusForbidden || refusal.StatusCode == http.StatusNotImplemented ||
		commandRefused.MatchString(reasonOf(refusal)) || notOpened.MatchString(reasonOf(refusal))):
		return model.CloudInit{State: model.CloudInitUnreadable, Detail: reasonOf(refusal)}, nil
	}
	return model.CloudInit{}, c.explain(ctx, "the cloud-init status of "+nameOf(guest), err)
}

func cloudInitOutcome(content string) model.CloudInit {
	var result struct{ V1 struct{ Errors []text } }
	switch {
	case json.Unmarshal([]byte(content), &result) != nil:
		return model.CloudInit{State: model.CloudInitUnreadable, Detail: cloudInitResult + " is not cloud-init's JSON"}
	case len(result.V1.Errors) > 0:
		return model.CloudInit{State: model.CloudInitFailed, Detail: string(result.V1.Errors[0]), Errors: joinLines(result.V1.Errors)}
	}
	return model.CloudInit{State: model.CloudInitDone}
}

// cloudInitProgress ignores parse errors, since cloud-init may be rewriting the file.
func cloudInitProgress(content string) model.CloudInit {
	type stage struct{ Errors []text }
	var status struct {
		V1 struct {
			Stage   text
			Local   stage `json:"init-local"`
			Network stage `json:"init"`
			Config  stage `json:"modules-config"`
			Final   stage `json:"modules-final"`
		}
	}
	_ = json.Unmarshal([]byte(content), &status)
	v1 := status.V1
	errs := slices.Concat(v1.Local.Errors, v1.Network.Errors, v1.Config.Errors, v1.Final.Errors)
	return model.CloudInit{State: model.CloudInitRunning, Stage: string(v1.Stage), Errors: joinLines(errs)}
}

func joinLines(texts []text) string {
	return strings.Join(lists.Map(texts, func(line text) string { return string(line) }), "\n")
}

func (c *Client) readGuestFile(ctx context.Context, guest model.LiveGuest, path string) (string, error) {
	var file struct{ Content string }
	err := c.getFromAgent(ctx, guest, guestPath(guest)+"/agent/file-read?file="+url.QueryEscape(path), &file)
	if refusal, refused := pve.AsAPIError(err); refused && noSuchFile.MatchString(reasonOf(refusal)) {
		return "", errNoFile
	}
	return file.Content, err
}
