package config

import (
	"path/filepath"
	"strings"

	"pvefleet/model"
)

// Guards returns where prevent_destroy is set, by the address of its resource without keys. A guard counts even
// when its resource or module has no instance, since it still protects the instances in the state.
func (r *Root) Guards() map[string]model.Location {
	e := newEvaluator(r.files.with(nil), r.env)
	e.installed = installedModules(r.env.dataDir(e.files))
	search := guardSearch{e, map[string]map[string]model.Location{}}
	return search.in(".", "", false)
}

type guardSearch struct {
	*evaluator
	// found caches the guards of each module folder, so that a module with many calls is searched once.
	found map[string]map[string]model.Location
}

func (s guardSearch) in(dir, callPath string, readOnly bool) map[string]model.Location {
	if guards, searched := s.found[dir]; searched {
		return guards
	}
	s.found[dir] = nil
	config, err := s.loadModule(dir, readOnly)
	if err != nil {
		return nil
	}
	guards := map[string]model.Location{}
	for _, resource := range config.all("resource") {
		// OpenTofu also accepts an expression here.
		if guard := resource.Child("lifecycle").Child("prevent_destroy"); guard != nil && guard.text() != "false" {
			guards[resource.name] = guard.Location
		}
	}
	for _, call := range config.all("module") {
		for address, at := range s.below(config, call, strings.TrimPrefix(callPath+"."+call.Labels[0], ".")) {
			if len(guards) < maxInstances {
				guards[call.name+"."+address] = at
			}
		}
	}
	s.found[dir] = guards
	return guards
}

func (s guardSearch) below(parent *module, call *block, callPath string) map[string]model.Location {
	if source := call.Child("source").text(); isLocalSource(source) {
		return s.in(s.files.relative(filepath.Join(parent.dir, source)), callPath, parent.readOnly)
	}
	if dir := s.installed[callPath]; dir != "" {
		return s.in(s.files.relative(dir), callPath, true)
	}
	return nil
}
