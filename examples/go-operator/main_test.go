// An ordinary envtest test. Run it with: wherry envtest -- go test ./...
package main

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

func startOperator(t *testing.T) *envtest.Environment {
	g := NewWithT(t)
	environment := &envtest.Environment{
		CRDDirectoryPaths:     []string{"../operator/website.crd.yaml"},
		WebhookInstallOptions: envtest.WebhookInstallOptions{Paths: []string{"webhook.yaml"}},
	}
	config, err := environment.Start()
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(environment.Stop()).To(Succeed()) })

	local := environment.WebhookInstallOptions
	server := webhook.NewServer(webhook.Options{
		Host:    local.LocalServingHost,
		Port:    local.LocalServingPort,
		CertDir: local.LocalServingCertDir,
	})
	manager, err := ctrl.NewManager(config, ctrl.Options{WebhookServer: server, Metrics: metrics.Options{BindAddress: "0"}})
	g.Expect(err).NotTo(HaveOccurred())
	ended := make(chan error)
	go func() { ended <- run(t.Context(), manager) }()
	t.Cleanup(func() { g.Expect(<-ended).To(Succeed()) })
	g.Eventually(func() error { return server.StartedChecker()(nil) }, "30s").Should(Succeed())
	return environment
}

func website(name, image string) *Website {
	return &Website{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name},
		Spec:       WebsiteSpec{Host: name + ".example.com", Image: image},
	}
}

func TestOperator(t *testing.T) {
	environment := startOperator(t)
	admin, err := client.New(environment.Config, client.Options{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())

	t.Run("a website serves once its Deployment is ready", func(t *testing.T) {
		g := NewWithT(t)
		site := website("shop", "nginx:1.29")
		key := client.ObjectKeyFromObject(site)
		phase := func() (string, error) {
			err := admin.Get(t.Context(), key, site)
			return site.Status.Phase, err
		}
		g.Expect(admin.Create(t.Context(), site)).To(Succeed())
		g.Eventually(phase, "30s").Should(Equal("Deploying"))

		// envtest runs no controllers, so the test reports the pods as ready.
		deployment := &appsv1.Deployment{}
		g.Expect(admin.Get(t.Context(), key, deployment)).To(Succeed())
		deployment.Status = appsv1.DeploymentStatus{Replicas: 1, ReadyReplicas: 1}
		g.Expect(admin.Status().Update(t.Context(), deployment)).To(Succeed())
		g.Eventually(phase, "30s").Should(Equal("Serving"))
	})

	t.Run("the webhook refuses the tag latest", func(t *testing.T) {
		err := admin.Create(t.Context(), website("blog", "nginx:latest"))
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring("the image must name a release")))
	})

	t.Run("a user with no role may not create a website", func(t *testing.T) {
		g := NewWithT(t)
		user, err := environment.AddUser(envtest.User{Name: "visitor"}, nil)
		g.Expect(err).NotTo(HaveOccurred())
		visitor, err := client.New(user.Config(), client.Options{})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(visitor.Create(t.Context(), website("wiki", "nginx:1.29"))).To(MatchError(apierrors.IsForbidden, "forbidden"))
	})
}
