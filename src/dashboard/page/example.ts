/** The manifest that the empty editor offers. */
export const EXAMPLE = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: hello
spec:
  replicas: 6
  selector:
    matchLabels: { app: hello }
  template:
    metadata:
      labels: { app: hello }
      annotations:
        sim.wherry/start-after: 2s
    spec:
      containers:
        - name: nginx
          image: nginx:1.28
`;
