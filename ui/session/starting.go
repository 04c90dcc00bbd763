package session

import (
	"cmp"
	"context"
	"os"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/workflow/starting"
	"pvefleet/proxmox"
)

// Interview starts init's questions for a new root. It uses nothing from the session's own root.
func (s *Session) Interview(dir string, answers map[string]string) starting.Interview {
	connection := config.ConnectionFrom(os.Environ())
	connection.Endpoint = cmp.Or(s.Endpoint, connection.Endpoint)
	connection.CAFile = cmp.Or(s.CAFile, os.Getenv("PVEFLEET_CA_FILE"))
	s.Redactor.Add(connection.Token, connection.Ticket, connection.CSRFToken, connection.Password)
	home, _ := os.UserHomeDir()
	return starting.Interview{Dir: dir, Home: home, Inherited: connection, Answers: answers}
}

// SurveyNewCluster reads the cluster's nodes, storages and guests, as choices for a new root.
func (s *Session) SurveyNewCluster(ctx context.Context, connection model.Connection) (*model.Survey, error) {
	s.Redactor.Add(connection.Token)
	cluster, err := proxmox.New(connection)
	if err != nil {
		return nil, err
	}
	defer cluster.Close()
	return cluster.Survey(ctx, model.SurveyRequest{AllConfigs: true})
}
