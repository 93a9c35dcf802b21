// Wherry's own endpoints, which its commands call.

export const BACKUP_PATH = "/wherry/backup";
export const DASHBOARD_PATH = "/wherry/dashboard";
export const FAULTS_PATH = "/sim/faults";
export const WHY_PATH = "/wherry/why";
