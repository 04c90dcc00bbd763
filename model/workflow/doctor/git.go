package doctor

import (
	"os"
	"path"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/lists"
	"pvefleet/model/shell"
	"pvefleet/model/workflow/checkout"
)

const maxSearchedSize = 1 << 20

func (e *examination) git(c *Check) {
	if e.repositoryErr != nil {
		c.skip(e.repositoryErr.Error())
		return
	}
	c.Summary = "tracks no secret and no state"
	states, secrets := e.sensitiveFiles(e.repository.Tracked)
	if len(states) > 0 {
		c.add(model.Blocker, "state-in-git", untrack(states)+"\nThey stay in the git history, so rotate the passwords and keys in them.",
			"git tracks %s; a state or a saved plan contains secrets in plain text", listSome(states))
	}
	if len(secrets) > 0 {
		c.add(model.Blocker, "secret-in-git",
			"Move it to the environment, or to a file that git ignores, such as secrets.auto.tfvars. "+
				"It stays in the git history, so rotate the secret too.",
			"git tracks a secret in %s", listSome(secrets))
	}
	if tracked := slices.Concat(states, secrets); len(tracked) > 0 {
		c.Summary = "tracks " + listSome(tracked)
	}
	states, secrets = e.sensitiveFiles(e.repository.Unignored)
	if exposed := slices.Concat(states, secrets); len(exposed) > 0 {
		c.add(model.Warning, "not-ignored", "Add *.tfstate*, *.tfplan and your secrets file to .gitignore.",
			"the next `git add` would stage state or secrets: %s", listSome(exposed))
	}
}

func untrack(files []string) string {
	quoted := lists.Map(files, shell.Quote)
	return "Add them to .gitignore, and run in the root:\ngit rm --cached -- " + strings.Join(quoted, " ")
}

// sensitiveFiles picks the root's state and plan files, and the files that contain one of its secrets.
func (e *examination) sensitiveFiles(files []string) (states, secrets []string) {
	read, known := e.Root.Files(), e.secrets()
	for _, file := range files {
		// Outside the root, check only the files that it reads and its .env files.
		if strings.HasPrefix(file, "../") && !slices.Contains(read, file) && !strings.HasPrefix(path.Base(file), ".env") {
			continue
		}
		if checkout.IsStateOrPlan(file) {
			states = append(states, file)
			continue
		}
		if info, err := os.Lstat(e.path(file)); err != nil || !info.Mode().IsRegular() || info.Size() > maxSearchedSize {
			continue
		}
		content, _ := os.ReadFile(e.path(file))
		if text := string(content); slices.ContainsFunc(known, func(secret string) bool { return checkout.Holds(text, secret) }) {
			secrets = append(secrets, file)
		}
	}
	return states, secrets
}

func (e *examination) secrets() []string {
	_, tokenSecret, _ := strings.Cut(e.Connection.Token, "=")
	return slices.DeleteFunc(append(slices.Clone(e.Root.Secrets()), tokenSecret, e.Connection.Password), func(secret string) bool {
		// A variable may be marked sensitive and still have a public value.
		return secret == "" || strings.HasPrefix(secret, "ssh-") || secret == e.Connection.Endpoint
	})
}
