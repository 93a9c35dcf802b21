apiVersion: v1
kind: Service
metadata: { name: inner }
spec:
  selector: { app: web }
  clusterIP: 10.96.0.77
  sessionAffinity: ClientIP
  sessionAffinityConfig: { clientIP: { timeoutSeconds: 60 } }
  externalIPs: [192.0.2.9]
  trafficDistribution: PreferClose
  ports: [{ name: http, port: 80, targetPort: web, appProtocol: http }, { name: dns, port: 53, protocol: UDP }]
---
apiVersion: v1
kind: Service
metadata: { name: balanced }
spec:
  type: LoadBalancer
  selector: { app: web }
  externalTrafficPolicy: Local
  loadBalancerClass: example.com/lb
  loadBalancerSourceRanges: [192.0.2.0/24]
  ipFamilies: [IPv4]
  ipFamilyPolicy: PreferDualStack
  ports: [{ name: tcp, port: 53, nodePort: 30053 }, { name: udp, port: 53, protocol: UDP }, { name: http, port: 80 }]
status: { loadBalancer: { ingress: [{ ip: 192.0.2.20 }, { hostname: lb.example }] } }
---
apiVersion: v1
kind: Service
metadata: { name: headless }
spec: { clusterIP: None }
---
apiVersion: v1
kind: Service
metadata: { name: alias }
spec: { type: ExternalName, externalName: db.example., ports: [{ port: 5432 }] }
---
apiVersion: v1
kind: Endpoints
metadata: { name: manual }
subsets:
  - addresses: [{ ip: 192.0.2.1, hostname: a, nodeName: node-0 }, { ip: "2001:db8::1" }]
    notReadyAddresses: [{ ip: 192.0.2.2 }]
    ports: [{ name: http, port: 80, appProtocol: http }, { name: dns, port: 53, protocol: UDP }]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: manual, labels: { kubernetes.io/service-name: manual } }
addressType: IPv4
ports: [{ name: http, port: 80, appProtocol: http }, { port: 53, protocol: UDP }]
endpoints:
  - addresses: [192.0.2.1]
    hostname: a
    nodeName: node-0
    conditions: { ready: true }
    hints: { forZones: [{ name: a }], forNodes: [{ name: node-0 }] }
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: { name: web, annotations: { kubernetes.io/ingress.class: edge } }
spec:
  ingressClassName: edge
  defaultBackend: { resource: { apiGroup: example.com, kind: Bucket, name: assets } }
  tls: [{ hosts: ["*.example.com"], secretName: tls }]
  rules:
    - host: a.example.com
      http:
        paths:
          - { path: /, pathType: Prefix, backend: { service: { name: web, port: { number: 80 } } } }
          - { path: /a, pathType: ImplementationSpecific, backend: { service: { name: web, port: { name: http } } } }
    - { host: b.example.com }
    - { host: c.example.com }
status: { loadBalancer: { ingress: [{ ip: 192.0.2.20 }, { hostname: lb.example }] } }
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: { name: edge }
spec:
  controller: example.com/edge
  parameters: { apiGroup: example.com, kind: Settings, name: edge, scope: Namespace, namespace: edge }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: web }
spec:
  podSelector: { matchLabels: { app: web } }
  policyTypes: [Ingress, Egress]
  ingress: [{ ports: [{ port: http }], from: [{ podSelector: {}, namespaceSelector: { matchLabels: { team: a } } }] }]
  egress:
    [
      {
        ports: [{ port: 80, endPort: 90, protocol: UDP }],
        to: [{ ipBlock: { cidr: 10.0.0.0/8, except: [10.1.0.0/16] } }],
      },
    ]
---
apiVersion: networking.k8s.io/v1
kind: IPAddress
metadata: { name: 192.0.2.99 }
spec: { parentRef: { group: example.com, resource: gateways, namespace: edge, name: a } }
---
apiVersion: networking.k8s.io/v1
kind: ServiceCIDR
metadata: { name: extra }
spec: { cidrs: [198.51.100.0/24] }
status:
  { conditions: [{ type: Ready, status: "False", reason: Terminating, lastTransitionTime: "2001-01-01T00:00:00Z" }] }
