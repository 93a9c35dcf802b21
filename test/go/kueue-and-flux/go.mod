// Nothing here imports the suites, so `go mod tidy` would drop them. To change a version, edit it and run the suite with
// GOFLAGS=-mod=mod.
module wherry.test/kueue-and-flux

go 1.25.0

require (
	github.com/fluxcd/pkg/ssa v0.67.6
	sigs.k8s.io/kueue v0.17.8
)

require sigs.k8s.io/jobset v0.11.1 // indirect
