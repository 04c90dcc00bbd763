VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo development)
BUILD := -ldflags '-s -w -X main.version=$(VERSION:v%=%)'
# The test cache sees neither the binary that the end-to-end tests build nor which CLI they run.
TEST := go test -count 1 -timeout 60m
# Prints the path of Terraform or OpenTofu, and fetches Terraform first if there is neither.
TERRAFORM := terraform="$$(bin/pvefleet terraform-path)" && PVEFLEET_TERRAFORM="$$terraform"
UNITS = $(filter-out %/e2e,$(shell go list ./...))
BENCHMARKED = $(sort $(dir $(shell grep -rl --include '*_test.go' '^func Benchmark' .)))

# The binary and the tests are compiled alike, so that they share the build cache.
export GOFLAGS := $(shell go env GOFLAGS) -trimpath
export CHECKPOINT_DISABLE := 1
export AWS_EC2_METADATA_DISABLED := true

.PHONY: build demo install test test-quick test-race test-tofu test-provider test-s3 test-ansible lint apidiff bench docs picture packages

build:
	go build $(BUILD) -o bin/pvefleet .

demo: build
	@$(TERRAFORM) bin/pvefleet demo

install:
	go install $(BUILD) .

test: build
	$(TERRAFORM) $(TEST) ./...

# No end-to-end test, and fewer rounds of the property tests. The test cache skips the packages that a change cannot affect.
test-quick: build
	$(TERRAFORM) GOGC=400 go test -short -vet=off $(UNITS)

# The packages that run goroutines of their own.
test-race: build
	$(TERRAFORM) $(TEST) -short -race $(filter pvefleet/proxmox% pvefleet/tfrunner pvefleet/ui% %/config %/redact %/watching %/applying %/supervising %/operating,$(UNITS))

test-tofu:
	PVEFLEET_TERRAFORM=tofu $(TEST) ./ui/e2e

# Terraform installs the providers itself, from wherever TF_CLI_CONFIG_FILE says. PVEFLEET_SWEEP lists the releases to sweep.
test-provider: build
	$(TERRAFORM) PVEFLEET_TEST_PROVIDER=real $(TEST) -tags sweep ./ui/e2e

# Needs minio.
test-s3: build
	$(TERRAFORM) $(TEST) -tags s3 -run '^TestS3' ./ui/e2e

# Needs ansible-core, ansible-lint and kubeadm.
test-ansible: build
	$(TERRAFORM) $(TEST) -tags ansible -run '^TestAnsible' ./model/workflow/watching ./tfrunner/starter ./ui/e2e

lint:
	go vet -tags s3,ansible,picture,sweep ./...
	golangci-lint run

apidiff:
	.ci/apidiff

bench: build
	$(TERRAFORM) $(TEST) -p 1 -run '^$$' -bench . -benchmem -benchtime 500ms $(BENCHMARKED)

# Rewrites the generated pages of commands and keys. A test fails when they are out of date.
docs:
	PVEFLEET_UPDATE=1 go test -count 1 -run '^TestReference' ./ui ./ui/cli

picture: build
	$(TERRAFORM) go test -count 1 -tags picture -run '^TestPicture' ./ui/e2e

# Needs goreleaser. The archives and packages go to dist/.
packages:
	goreleaser release --snapshot --clean
