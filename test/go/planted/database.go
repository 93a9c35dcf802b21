package main

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// Database is the custom resource of ../../explore/setup.yaml.
type Database struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              struct {
		Version string            `json:"version"`
		Storage resource.Quantity `json:"storage"`
	} `json:"spec"`
	Status struct {
		Version string `json:"version,omitempty"`
	} `json:"status"`
}

type DatabaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Database `json:"items"`
}

func (db *Database) DeepCopyObject() runtime.Object {
	clone := *db
	clone.ObjectMeta = *db.ObjectMeta.DeepCopy()
	return &clone
}

func (list *DatabaseList) DeepCopyObject() runtime.Object {
	clone := *list
	clone.Items = make([]Database, len(list.Items))
	for index := range list.Items {
		clone.Items[index] = *list.Items[index].DeepCopyObject().(*Database)
	}
	return &clone
}

func init() {
	version := schema.GroupVersion{Group: "example.com", Version: "v1"}
	scheme.Scheme.AddKnownTypes(version, &Database{}, &DatabaseList{})
	metav1.AddToGroupVersion(scheme.Scheme, version)
}
