import { readlinkSync } from "node:fs";

/** The zone in which Python on this machine would give local times, as an IANA name or a POSIX rule. */
export function userTimeZone(): string {
  const zone = process.env.TZ?.replace(/^:/, "") ?? "/etc/localtime";
  const name = zone.startsWith("/") ? nameOfZoneFile(zone) : zone;
  // As in C, a zone that cannot be read is UTC.
  return /^(?:Etc\/)?(?:UTC0?|Universal|Zulu|UCT)$/.test(name) || !/^[!-~]{1,255}$/.test(name) ? "UTC" : name;
}

/** `Intl` takes milliseconds to start, so it is asked only where no path gives the name. */
function nameOfZoneFile(path: string): string {
  const nameIn = (file: string): string | undefined => /\/zoneinfo[^/]*\/(?:posix\/)?(.+)/.exec(file)?.[1];
  let name = nameIn(path);
  try {
    name ??= nameIn(readlinkSync(path));
  } catch {
    // It is a copy of the zone's file, or this is Windows.
  }
  return name ?? new Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC";
}
