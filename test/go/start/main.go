// Times envtest.Environment.Start on several folders of assets, in turn, and prints the median of each.
//
// Usage: start ROUNDS NAME=FOLDER...
package main

import (
	"fmt"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	logging "sigs.k8s.io/controller-runtime/pkg/log"
)

func timeStart(folder string) time.Duration {
	if err := os.Setenv("KUBEBUILDER_ASSETS", folder); err != nil {
		log.Fatal(err)
	}
	environment := &envtest.Environment{}
	began := time.Now()
	if _, err := environment.Start(); err != nil {
		log.Fatal(err)
	}
	took := time.Since(began)
	if err := environment.Stop(); err != nil {
		log.Fatal(err)
	}
	return took.Round(time.Millisecond)
}

func main() {
	// Without a logger, controller-runtime prints a stack trace after 30 s.
	logging.SetLogger(logr.Discard())
	rounds, err := strconv.Atoi(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	subjects := os.Args[2:]
	times := make([][]time.Duration, len(subjects))
	for range rounds {
		for index, subject := range subjects {
			_, folder, _ := strings.Cut(subject, "=")
			times[index] = append(times[index], timeStart(folder))
		}
	}
	for _, each := range times {
		slices.Sort(each)
	}
	for index, subject := range subjects {
		name, _, _ := strings.Cut(subject, "=")
		each := times[index]
		median := each[rounds/2]
		ratio := float64(times[0][rounds/2]) / float64(median)
		fmt.Printf("%-9s median %v (%v to %v), %.1fx\n", name, median, each[0], each[rounds-1], ratio)
	}
}
