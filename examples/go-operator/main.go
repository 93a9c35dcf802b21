// An operator that runs a Deployment for each Website, with a webhook that refuses the tag "latest".
package main

import (
	"context"
	"errors"
	"log"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

type reconciler struct{ client.Client }

func (r reconciler) Reconcile(ctx context.Context, site *Website) (ctrl.Result, error) {
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: site.Namespace, Name: site.Name}}
	_, err := ctrl.CreateOrUpdate(ctx, r, deployment, func() error {
		spec := &deployment.Spec
		if spec.Selector == nil {
			spec.Template.Labels = map[string]string{"website": site.Name}
			spec.Selector = &metav1.LabelSelector{MatchLabels: spec.Template.Labels}
			spec.Template.Spec.Containers = []corev1.Container{{Name: "web"}}
		}
		spec.Replicas = &site.Spec.Replicas
		spec.Template.Spec.Containers[0].Image = site.Spec.Image
		return ctrl.SetControllerReference(site, deployment, r.Scheme())
	})
	if err != nil {
		return ctrl.Result{}, err
	}
	site.Status.Phase = "Deploying"
	if deployment.Status.ReadyReplicas == site.Spec.Replicas {
		site.Status.Phase = "Serving"
	}
	return ctrl.Result{}, r.Status().Update(ctx, site)
}

type validator struct{}

func (validator) ValidateCreate(_ context.Context, object runtime.Object) (admission.Warnings, error) {
	if strings.HasSuffix(object.(*Website).Spec.Image, ":latest") {
		return nil, errors.New("the image must name a release")
	}
	return nil, nil
}

func (v validator) ValidateUpdate(ctx context.Context, _, object runtime.Object) (admission.Warnings, error) {
	return v.ValidateCreate(ctx, object)
}

func (validator) ValidateDelete(context.Context, runtime.Object) (admission.Warnings, error) {
	return nil, nil
}

func run(ctx context.Context, manager ctrl.Manager) error {
	err := errors.Join(
		ctrl.NewControllerManagedBy(manager).
			For(&Website{}).
			Owns(&appsv1.Deployment{}).
			Complete(reconcile.AsReconciler(manager.GetClient(), reconciler{manager.GetClient()})),
		ctrl.NewWebhookManagedBy(manager).For(&Website{}).WithValidator(validator{}).Complete(),
	)
	if err != nil {
		return err
	}
	return manager.Start(ctx)
}

func main() {
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{})
	if err == nil {
		err = run(ctrl.SetupSignalHandler(), manager)
	}
	if err != nil {
		log.Fatal(err)
	}
}
