import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { UserError } from "../../values/errors.ts";

/** Follows links as far as the path exists. */
export function resolveLinks(diskPath: string): string {
  try {
    // Asking first is much cheaper than the error for each file that is yet to be written.
    if (existsSync(diskPath)) return realpathSync.native(diskPath);
  } catch {
    // It has just gone, or is on a drive that cannot resolve links.
  }
  const parent = dirname(diskPath);
  return parent === diskPath ? diskPath : join(resolveLinks(parent), basename(diskPath));
}

function isWithin(diskPath: string, folder: string): boolean {
  return diskPath === folder || diskPath.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

export function linkRefused(diskPath: string, reason: string): UserError {
  return new UserError(
    "InvalidPath",
    `${diskPath} ${reason}. Remove the link, or bind the linked service to the real folder in millrace.json.`,
  );
}

/** Gives the path back unless a link leads it out of the root. */
export function confined(diskPath: string, root: string): string {
  const real = resolveLinks(diskPath);
  if (isWithin(real, root) || isWithin(real, resolveLinks(root))) return diskPath;
  throw linkRefused(diskPath, `leads through a link out of ${root}`);
}
