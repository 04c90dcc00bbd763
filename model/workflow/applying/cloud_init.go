package applying

import (
	"context"
	"errors"
	"time"

	"pvefleet/model"
	"pvefleet/model/wait"
)

const (
	firstCloudInitPause, longestCloudInitPause = 250 * time.Millisecond, 3 * time.Second
	// cloudInitTries is how many reads in a row may fail. An agent is briefly unavailable while it is upgraded.
	cloudInitTries = 4
)

type cloudInitReader interface {
	CloudInit(ctx context.Context, guest model.LiveGuest) (model.CloudInit, error)
}

// followCloudInit reports each status until cloud-init has finished or cannot be read.
func followCloudInit(ctx context.Context, reader cloudInitReader, guest model.LiveGuest, report func(model.CloudInit)) {
	for pause, failures := firstCloudInitPause, 0; ; pause = min(2*pause, longestCloudInitPause) {
		status, err := reader.CloudInit(ctx, guest)
		if failures++; err == nil {
			failures = 0
			report(status)
		}
		if err == nil && status.State != model.CloudInitRunning || failures == cloudInitTries || errors.Is(err, model.ErrUnauthorized) {
			return
		}
		if !wait.For(ctx, pause) {
			return
		}
	}
}

// cloudInitTrail is empty where there is no cloud-init, or the login may not read its status.
func (s *Step) cloudInitTrail() []string {
	switch state := s.CloudInit.State; {
	case state == model.CloudInitRunning && s.Awaited:
		return []string{"waiting for cloud-init"}
	case state == model.CloudInitRunning:
		return []string{"cloud-init not done"}
	case state == model.CloudInitDone || state == model.CloudInitFailed:
		return []string{"cloud-init " + string(state)}
	}
	return nil
}

// cloudInitFindings reports each guest whose cloud-init failed or was still running.
func (f Follower) cloudInitFindings(steps []Step) (findings []model.Finding) {
	for _, step := range steps {
		finding := model.Finding{Address: step.Address}.Advising(model.WhyNotUp(step.Name))
		switch step.CloudInit.State {
		case model.CloudInitFailed:
			finding.Code, finding.Severity = "cloud-init-failed", model.Warning
			finding.Message = "cloud-init failed in " + step.Name + ": " + f.Redactor.Text(step.CloudInit.Detail)
		case model.CloudInitRunning:
			finding.Code, finding.Severity = "cloud-init-running", model.Note
			finding.Message = "cloud-init was still running in " + step.Name + " when it was last read"
		default:
			continue
		}
		findings = append(findings, finding)
	}
	return findings
}
