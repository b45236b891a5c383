// Keeps agents from changing certain files, by edit tool, shell or git.

import ignore from "ignore";
import { changes, getSetting } from "svs:hook/context@1.0.0";

/** @import * as Policy from "svs:hook/policy@1.0.0" */

const DEFAULT_PATHS = [".env", ".env.local", ".env.*.local", "*.pem", "*.key"];
const MISTAKE = /\[[^\]]*$|[^/!]\*\*|\*\*[^/]/;

/** @type {typeof Policy.declare} */
export function declare() {
  return { topics: { beforeChange: true }, settings: [["paths", "texts"]], extra: [] };
}

/** @type {typeof Policy.check} */
export function check() {
  const setting = getSetting("paths");
  const patterns = setting?.tag === "texts" ? setting.val : DEFAULT_PATHS;
  const invalid = patterns.find((pattern) => MISTAKE.test(pattern.trim()));
  if (invalid) {
    const mistake = `${JSON.stringify(invalid)} has an unclosed [ or a misplaced **.`;
    return { tag: "ask", val: `Fix the protected paths in svs.toml: ${mistake}` };
  }
  const globs = patterns.map(glob).reverse();
  for (const { place } of changes()) {
    const last = globs.find(({ matcher }) => place.path && matcher.ignores(place.path));
    if (last && !last.exception) {
      const advice = "Leave it out, or ask the user to change it.";
      return { tag: "deny", val: `${JSON.stringify(place.path)} is protected in this project. ${advice}` };
    }
  }
  return { tag: "pass" };
}

/** @param {string} pattern A line of a `.gitignore`. */
function glob(pattern) {
  const body = pattern.trim().replace(/^!/, "").replace(/^\.\//, "/").replace(/^#/, "\\#");
  const matcher = ignore({ ignorecase: false, allowRelativePaths: true }).add(body);
  return { matcher, exception: pattern.trim().startsWith("!") };
}
