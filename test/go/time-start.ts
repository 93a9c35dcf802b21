// Times envtest's Start on upstream's binaries and on the stand-ins. Usage: npm run bench:envtest -- [ROUNDS]
import { join } from "node:path";
import { assetFolders, ISOLATED, output, WORK } from "./tools.ts";

const [rounds = "11"] = process.argv.slice(2);
const subjects = Object.entries(assetFolders()).map((pair) => pair.join("="));
const program = join(WORK, "start");
output("go", ["build", "-o", program, "./start"], { cwd: "test/go" });
console.log(output(ISOLATED, [program, rounds, ...subjects]));
