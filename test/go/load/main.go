// Times the same work on whichever cluster $KUBECONFIG names, through client-go with protobuf, as an operator would.
// It prints the name of each phase as that begins, and the name and the seconds as it ends.
package main

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	extensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

const (
	namespace   = "default"
	deployments = 100
	replicas    = 10
	writes      = 2000
	lists       = 5
	inFlight    = 32
)

var (
	ctx    = context.Background()
	things = schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "things"}
	value  = strings.Repeat("x", 1024)
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func phase(name string, work func()) {
	fmt.Println(name)
	began := time.Now()
	work()
	fmt.Println(name, time.Since(began).Seconds())
}

func inParallel(count int, work func(name string) error) {
	var group errgroup.Group
	group.SetLimit(inFlight)
	for index := range count {
		group.Go(func() error { return work(fmt.Sprintf("load-%d", index)) })
	}
	check(group.Wait())
}

func defineThings(connection *rest.Config) {
	type fields = map[string]extensionsv1.JSONSchemaProps
	spec := extensionsv1.JSONSchemaProps{Type: "object", Properties: fields{"value": {Type: "string"}}}
	root := extensionsv1.JSONSchemaProps{Type: "object", Properties: fields{"spec": spec}}
	definition := &extensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: things.GroupResource().String()},
		Spec: extensionsv1.CustomResourceDefinitionSpec{
			Group: things.Group,
			Scope: extensionsv1.NamespaceScoped,
			Names: extensionsv1.CustomResourceDefinitionNames{Kind: "Thing", Plural: things.Resource},
			Versions: []extensionsv1.CustomResourceDefinitionVersion{
				{Name: things.Version, Served: true, Storage: true, Schema: &extensionsv1.CustomResourceValidation{OpenAPIV3Schema: &root}},
			},
		},
	}
	_, err := envtest.InstallCRDs(connection, envtest.CRDInstallOptions{CRDs: []*extensionsv1.CustomResourceDefinition{definition}})
	check(err)
	// Upstream delays every create for the first five seconds of a definition.
	time.Sleep(5 * time.Second)
}

func deployment(name string) *appsv1.Deployment {
	labels := map[string]string{"app": name}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: appsv1.DeploymentSpec{
			Replicas: ptr.To[int32](replicas),
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "app:1"}}},
			},
		},
	}
}

func isReadyWith(pod *corev1.Pod, image string) bool {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
			return pod.Spec.Containers[0].Image == image
		}
	}
	return false
}

// awaitPods returns once there are exactly `count` pods, all ready with the image.
func awaitPods(pods cache.Store, count int, image string) {
	for ; ; time.Sleep(5 * time.Millisecond) {
		all := pods.List()
		isDone := len(all) == count
		for index := 0; isDone && index < count; index++ {
			isDone = isReadyWith(all[index].(*corev1.Pod), image)
		}
		if isDone {
			return
		}
	}
}

func main() {
	connection := config.GetConfigOrDie()
	connection.QPS = -1
	defineThings(connection)
	custom := dynamic.NewForConfigOrDie(connection).Resource(things).Namespace(namespace)
	connection.ContentType = runtime.ContentTypeProtobuf
	client := kubernetes.NewForConfigOrDie(connection)
	core, apps := client.CoreV1(), client.AppsV1().Deployments(namespace)
	source := cache.NewFilteredListWatchFromClient(core.RESTClient(), "pods", namespace, func(*metav1.ListOptions) {})
	informer := cache.NewSharedInformer(source, &corev1.Pod{}, 0)
	go informer.RunWithContext(ctx)
	pods := informer.GetStore()

	phase("write", func() {
		inParallel(writes, func(name string) error {
			configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{"value": value}}
			_, err := core.ConfigMaps(namespace).Create(ctx, configMap, metav1.CreateOptions{})
			return err
		})
	})
	phase("writeCustom", func() {
		inParallel(writes, func(name string) error {
			thing := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"value": value}}}
			thing.SetGroupVersionKind(things.GroupVersion().WithKind("Thing"))
			thing.SetName(name)
			_, err := custom.Create(ctx, thing, metav1.CreateOptions{})
			return err
		})
	})
	phase("start", func() {
		inParallel(deployments, func(name string) error {
			_, err := apps.Create(ctx, deployment(name), metav1.CreateOptions{})
			return err
		})
		awaitPods(pods, deployments*replicas, "app:1")
	})
	phase("list", func() {
		for range lists {
			list, err := core.Pods(namespace).List(ctx, metav1.ListOptions{})
			check(err)
			if len(list.Items) != deployments*replicas {
				log.Fatal("the list is short")
			}
		}
	})
	phase("roll", func() {
		patch := []byte(`{"spec": {"template": {"spec": {"containers": [{"name": "main", "image": "app:2"}]}}}}`)
		inParallel(deployments, func(name string) error {
			_, err := apps.Patch(ctx, name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
			return err
		})
		awaitPods(pods, deployments*replicas, "app:2")
	})
	phase("delete", func() {
		inParallel(deployments, func(name string) error { return apps.Delete(ctx, name, metav1.DeleteOptions{}) })
		awaitPods(pods, 0, "")
	})
}
