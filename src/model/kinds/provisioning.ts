/** Where a real node keeps the volumes of the class `standard`, each in a folder of its name. */
export const PROVISIONED_FOLDER = "/var/lib/wherry/volumes";
