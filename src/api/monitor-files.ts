// Serves the built monitor. Its files hold nothing of the factory, so anyone may have them.
import { createHash } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { extname, join } from "node:path";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { errorReply } from "./replies.ts";

const CONTENT_TYPES = new Map([
  [".html", "text/html; charset=utf-8"],
  [".js", "text/javascript; charset=utf-8"],
  [".css", "text/css; charset=utf-8"],
  [".svg", "image/svg+xml"],
]);

interface File {
  plain: Buffer;
  zipped: Buffer;
  headers: Record<string, string>;
}

/** `folder` is read once and whole, so no address ever becomes a path on disk. */
export function monitorFiles(folder: string): (request: Request) => Promise<Response> {
  let reading: Promise<Map<string, File>> | undefined;
  return async ({ method, url, headers }) => {
    reading ??= readFiles(folder).catch((error: unknown) => {
      reading = undefined;
      throw error;
    });
    const file = (await reading).get(new URL(url).pathname);
    if (!file) return errorReply(404, "NotFound", "The monitor has no such file. Reload the page.");
    const isZipped = /\bgzip\b(?!;q=0(?![.\d]*[1-9]))/.test(headers.get("accept-encoding") ?? "");
    const body = isZipped ? file.zipped : file.plain;
    return new Response(method === "HEAD" ? null : body, {
      headers: { ...file.headers, ...(isZipped && { "content-encoding": "gzip" }) },
    });
  };
}

async function readFiles(folder: string): Promise<Map<string, File>> {
  const assets = (await readdir(join(folder, "monitor"))).map((name) => `monitor/${name}`);
  const files = ["index.html", ...assets].map(async (name): Promise<[string, File]> => {
    const isPage = name === "index.html";
    const plain = await readFile(join(folder, name));
    const headers = {
      "content-type": CONTENT_TYPES.get(extname(name)) ?? "application/octet-stream",
      // An asset's name holds a hash of its content.
      "cache-control": isPage ? "no-cache" : "public, max-age=31536000, immutable",
      "content-security-policy": policyOf(isPage ? plain.toString() : ""),
      "x-content-type-options": "nosniff",
      "referrer-policy": "same-origin",
      vary: "accept-encoding",
    };
    return [isPage ? "/" : `/${name}`, { plain, zipped: await promisify(gzip)(plain), headers }];
  });
  return new Map(await Promise.all(files));
}

function policyOf(page: string): string {
  const ownScripts = [...page.matchAll(/<script>(.*?)<\/script>/gs)].map(
    ([, script = ""]) => ` 'sha256-${createHash("sha256").update(script).digest("base64")}'`,
  );
  return [
    "default-src 'none'",
    `script-src 'self'${ownScripts.join("")}`,
    "style-src 'self'",
    "img-src 'self' data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join("; ");
}
