// The in-tree volume plugins that count toward the limit of the CSI driver that replaced them. vSphere's does not.
import type { PersistentVolumeSpec, Volume } from "../../model/generated/types.ts";

type Source = Volume | PersistentVolumeSpec;

interface Migration {
  readonly plugin: string;
  readonly driver: string;
  handleOf(source: Source): string | undefined;
}

export const migrations: readonly Migration[] = [
  {
    plugin: "kubernetes.io/aws-ebs",
    driver: "ebs.csi.aws.com",
    // The id may be written as `aws://ZONE/ID`.
    handleOf: ({ awsElasticBlockStore }) => awsElasticBlockStore?.volumeID.split("/").at(-1),
  },
  {
    plugin: "kubernetes.io/gce-pd",
    driver: "pd.csi.storage.gke.io",
    handleOf: ({ gcePersistentDisk }) => gcePersistentDisk?.pdName,
  },
  { plugin: "kubernetes.io/azure-disk", driver: "disk.csi.azure.com", handleOf: ({ azureDisk }) => azureDisk?.diskURI },
  { plugin: "kubernetes.io/cinder", driver: "cinder.csi.openstack.org", handleOf: ({ cinder }) => cinder?.volumeID },
  {
    plugin: "kubernetes.io/portworx-volume",
    driver: "pxd.portworx.com",
    handleOf: ({ portworxVolume }) => portworxVolume?.volumeID,
  },
];
