// Gives each Database a StatefulSet and a migration Job for each version, and deletes its claim with it.
// It is sound unless -bug names one of the bugs that are planted below.
package main

import (
	"context"
	"errors"
	"flag"
	"log"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const finalizer = "example.com/claim"

var bug = flag.String("bug", "", "the bug to plant")

type reconciler struct {
	client.Client
	live client.Reader
}

func (r reconciler) Reconcile(ctx context.Context, db *Database) (ctrl.Result, error) {
	return ctrl.Result{}, r.reconcile(ctx, db)
}

func (r reconciler) reconcile(ctx context.Context, db *Database) error {
	// Planted: the cache is believed, although it may show a Database that has since been deleted and made again.
	if *bug != "deletes-by-name" || db.DeletionTimestamp == nil {
		current := &Database{}
		if err := r.live.Get(ctx, client.ObjectKeyFromObject(db), current); err != nil {
			return client.IgnoreNotFound(err)
		}
		db = current
	}
	if db.DeletionTimestamp != nil {
		return r.finalize(ctx, db)
	}
	if controllerutil.AddFinalizer(db, finalizer) {
		return r.Update(ctx, db)
	}
	if err := errors.Join(r.migrate(ctx, db), r.serve(ctx, db)); err != nil {
		return err
	}
	db.Status.Version = db.Spec.Version
	return r.Status().Update(ctx, db)
}

func (r reconciler) finalize(ctx context.Context, db *Database) error {
	if !controllerutil.RemoveFinalizer(db, finalizer) {
		return nil
	}
	steps := []func() error{
		func() error { return r.Delete(ctx, claimOf(db)) },
		func() error { return r.Update(ctx, db) },
	}
	// Planted: the finalizer goes before the work that it stands for.
	if *bug == "finalizes-early" {
		steps[0], steps[1] = steps[1], steps[0]
	}
	for _, step := range steps {
		if err := client.IgnoreNotFound(step()); err != nil {
			return err
		}
	}
	return nil
}

func (r reconciler) migrate(ctx context.Context, db *Database) error {
	reader := r.live
	// Planted: a Job that the cache does not show yet is made again.
	if *bug == "counts-in-cache" {
		reader = r
	}
	labels := map[string]string{"run": string(db.UID) + "-" + db.Spec.Version}
	jobs := &batchv1.JobList{}
	if err := reader.List(ctx, jobs, client.MatchingLabels(labels)); err != nil || len(jobs.Items) > 0 {
		return err
	}
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{GenerateName: db.Name + "-migrate-", Labels: labels}}
	job.Spec.Template.Spec = podSpec(corev1.RestartPolicyNever)
	return r.createChild(ctx, db, job)
}

// A StatefulSet's claim templates cannot change, so more storage takes a new StatefulSet and a larger claim.
func (r reconciler) serve(ctx context.Context, db *Database) error {
	set := &appsv1.StatefulSet{}
	err := r.live.Get(ctx, client.ObjectKeyFromObject(db), set)
	if apierrors.IsNotFound(err) {
		return r.createChild(ctx, db, statefulSetOf(db))
	}
	if err != nil || set.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests.Storage().Equal(db.Spec.Storage) {
		return err
	}
	steps := []func() error{
		func() error { return r.expandClaim(ctx, db) },
		func() error { return r.Delete(ctx, set, client.Preconditions{UID: &set.UID}) },
	}
	// Planted: the StatefulSet goes first, and with it the only sign that the claim is too small.
	if *bug == "expands-late" {
		steps[0], steps[1] = steps[1], steps[0]
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (r reconciler) expandClaim(ctx context.Context, db *Database) error {
	claim := claimOf(db)
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(claim), claim); err != nil {
		return err
	}
	claim.Spec.Resources.Requests[corev1.ResourceStorage] = db.Spec.Storage
	return r.Update(ctx, claim)
}

func (r reconciler) createChild(ctx context.Context, db *Database, child client.Object) error {
	child.SetNamespace(db.Namespace)
	if err := ctrl.SetControllerReference(db, child, r.Scheme()); err != nil {
		return err
	}
	return r.Create(ctx, child)
}

func podSpec(policy corev1.RestartPolicy) corev1.PodSpec {
	return corev1.PodSpec{RestartPolicy: policy, Containers: []corev1.Container{{Name: "db", Image: "db"}}}
}

func claimOf(db *Database) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: db.Namespace, Name: "data-" + db.Name + "-0"}}
}

func statefulSetOf(db *Database) *appsv1.StatefulSet {
	labels := map[string]string{"database": db.Name}
	claim := corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "data"}}
	claim.Spec.StorageClassName = ptr.To("expandable")
	claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: db.Spec.Storage}
	return &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Name: db.Name},
		Spec: appsv1.StatefulSetSpec{
			Selector:             &metav1.LabelSelector{MatchLabels: labels},
			Template:             corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: podSpec(corev1.RestartPolicyAlways)},
			VolumeClaimTemplates: []corev1.PersistentVolumeClaim{claim},
		},
	}
}

func run() error {
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{
		Metrics:                 metrics.Options{BindAddress: "0"},
		LeaderElection:          true,
		LeaderElectionID:        "database-operator",
		LeaderElectionNamespace: "default",
	})
	if err != nil {
		return err
	}
	err = ctrl.NewControllerManagedBy(manager).
		For(&Database{}).
		Owns(&appsv1.StatefulSet{}).
		Owns(&batchv1.Job{}).
		Complete(reconcile.AsReconciler(manager.GetClient(), reconciler{manager.GetClient(), manager.GetAPIReader()}))
	if err != nil {
		return err
	}
	return manager.Start(ctrl.SetupSignalHandler())
}

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}
