/** Where a real node keeps the volumes of the class `standard`, each in a folder of its name. */
export const PROVISIONED_FOLDER = "/var/lib/wherry/volumes";

/** On a claim, names the provisioner that has been asked for its volume. */
export const PROVISIONER_ANNOTATION = "volume.kubernetes.io/storage-provisioner";
