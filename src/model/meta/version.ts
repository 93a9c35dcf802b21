/** The release of Kubernetes that Wherry behaves as. */
export const kubernetesVersion = { major: "1", minor: "34", gitVersion: "v1.34.3" } as const;
