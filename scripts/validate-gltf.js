// Runs Khronos's validator on each file named, prints its errors and warnings, and fails on any.
import { readFileSync } from "node:fs";
import path from "node:path";
import process from "node:process";
import validator from "gltf-validator";

/** @type {string[]} */
const files = process.argv.slice(2);
for (const file of files) {
  /** @type {(uri: string) => Promise<Uint8Array>} */
  const readBeside = async (uri) => new Uint8Array(readFileSync(path.resolve(file, "..", decodeURIComponent(uri))));
  const { issues } = await validator.validateBytes(new Uint8Array(readFileSync(file)), { externalResourceFunction: readBeside });
  for (const { code, pointer, message } of issues.messages.filter(({ severity }) => severity <= 1)) {
    process.stdout.write(`${file}: ${code} at ${pointer}: ${message}\n`);
    process.exitCode = 1;
  }
}
