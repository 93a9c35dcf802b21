apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: websites.example.com
spec:
  group: example.com
  scope: Namespaced
  names:
    kind: Website
    plural: websites
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [host, image]
              properties:
                host:
                  type: string
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: a website cannot change its host
                image:
                  type: string
                replicas:
                  type: integer
                  default: 1
            status:
              type: object
              properties:
                phase:
                  type: string
                  enum: [Deploying, Serving, Stuck]
