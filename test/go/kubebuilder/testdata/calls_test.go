// Specs for the scaffolded suite of webhooks, which has none of its own. They reach each webhook through the API server.
package v1

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	shipsv1 "example.com/fleet/api/v1"
	shipsv2 "example.com/fleet/api/v2"
)

// envtest gives a CRD its conversion webhook only if the scheme has both versions when it starts.
func init() {
	if err := shipsv2.AddToScheme(scheme.Scheme); err != nil {
		panic(err)
	}
}

type warnings []string

func (all *warnings) HandleWarningHeaderWithContext(_ context.Context, _ int, _ string, text string) {
	*all = append(*all, text)
}

func generated() metav1.ObjectMeta {
	return metav1.ObjectMeta{GenerateName: "frigate-", Namespace: "default"}
}

func created(foo *string) *shipsv1.Frigate {
	frigate := &shipsv1.Frigate{ObjectMeta: generated(), Spec: shipsv1.FrigateSpec{Foo: foo}}
	Expect(k8sClient.Create(ctx, frigate)).To(Succeed())
	return frigate
}

var _ = Describe("The API server", func() {
	It("stores a webhook's default", func() {
		stored := &shipsv1.Frigate{}
		Expect(k8sClient.Get(ctx, client.ObjectKeyFromObject(created(nil)), stored)).To(Succeed())
		Expect(stored.Spec.Foo).To(HaveValue(Equal("default")))
	})

	It("passes on a webhook's warning", func() {
		var seen warnings
		config := rest.CopyConfig(cfg)
		config.WarningHandlerWithContext = &seen
		listener, err := client.New(config, client.Options{})
		Expect(err).NotTo(HaveOccurred())
		frigate := &shipsv1.Frigate{ObjectMeta: generated(), Spec: shipsv1.FrigateSpec{Foo: new("old")}}
		Expect(listener.Create(ctx, frigate, client.DryRunAll)).To(Succeed())
		Expect(seen).To(ConsistOf("foo is old"))
	})

	It("passes on a webhook's refusal", func() {
		frigate := created(new("fixed"))
		frigate.Spec.Foo = new("other")
		err := k8sClient.Update(ctx, frigate)
		Expect(err).To(MatchError(`admission webhook "vfrigate-v1.kb.io" denied the request: foo is fixed`))
		Expect(apierrors.IsForbidden(err)).To(BeTrue())
	})

	It("converts what it reads", func() {
		spoke := &shipsv2.Frigate{}
		Expect(k8sClient.Get(ctx, client.ObjectKeyFromObject(created(new("a"))), spoke)).To(Succeed())
		Expect(spoke.Spec.Foo).To(HaveValue(Equal("A")))
	})

	It("converts a write for the webhooks of another version", func() {
		spoke := &shipsv2.Frigate{ObjectMeta: generated()}
		Expect(k8sClient.Create(ctx, spoke)).To(Succeed())
		Expect(spoke.Spec.Foo).To(HaveValue(Equal("DEFAULT")))
		spoke.Spec.Foo = new("FIXED")
		Expect(k8sClient.Update(ctx, spoke)).To(Succeed())
		spoke.Spec.Foo = new("OTHER")
		Expect(k8sClient.Update(ctx, spoke)).To(MatchError(ContainSubstring("foo is fixed")))
	})
})
