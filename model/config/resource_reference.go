package config

import (
	"pvefleet/model/internal/provider"
)

// attribute resolves a reference to a resource. Configured attributes are known. The provider computes the rest.
func (i *instance) attribute(name string) (*value, error) {
	i.evaluateBody()
	if t := provider.For(i.block.Labels[0]); name == "id" && i.block.Key == "resource" && t.IDIsVMID {
		name = string(t.Paths.VMID)
	}
	return blockReference{body: i.body, address: i.address, path: i.address}.attribute(name)
}

func (i *instance) whole() (*value, error) {
	return blockReference{address: i.address, path: i.address}.whole()
}

// blockReference is a resource, or one of its nested blocks, as another expression sees it.
type blockReference struct {
	body          body
	address, path string
}

func (r blockReference) attribute(name string) (*value, error) {
	path := r.path + "." + name
	var result *value
	switch setting := r.body.find(name); {
	case setting == nil || (setting.value != nil && setting.value.null()):
		return blockReference{address: r.address, path: path}.whole()
	case setting.value != nil:
		result = setting.value.wrap()
	default:
		items := make([]*value, len(setting.blocks))
		for i, nested := range setting.blocks {
			items[i] = opened(blockReference{body: nested, address: r.address, path: path}, onlyAtRunTime(path))
		}
		result = tupleOf(items)
	}
	result.resource = r.address
	return result, nil
}

func (r blockReference) whole() (*value, error) {
	result := unknown(onlyAtRunTime(r.path))
	result.resource = r.address
	return result, nil
}

func onlyAtRunTime(what string) string {
	return what + " is known only while Terraform runs"
}
