/** Which targets and addresses a grant reaches. */

import ipaddr from "ipaddr.js";
import { covers, type HostRule, isAddress, ruleFor, type Target } from "./hosts.ts";
import { allowsAsMuch, type Narrowing } from "./narrow.ts";

/** The policy does not allow a connection. */
export class NotGranted extends Error {
  /** The item of `network` that is missing. */
  readonly target: string;

  constructor(target: Target) {
    super(`The policy does not grant ${ruleFor(target)}`);
    this.target = ruleFor(target);
  }
}

/** An IPv4 address mapped into IPv6 comes out as IPv4. */
const parse = (address: string): ipaddr.IPv4 | ipaddr.IPv6 => ipaddr.process(address.replace(/^\[|\]$/g, ""));

const NAT64 = ipaddr.IPv6.parseCIDR("64:ff9b::/96");
const GLOBAL = ipaddr.IPv6.parseCIDR("2000::/3");

function isPublic(address: ipaddr.IPv4 | ipaddr.IPv6): boolean {
  if (address instanceof ipaddr.IPv4) return address.range() === "unicast";
  if (address.match(NAT64)) return isPublic(ipaddr.fromByteArray(address.toByteArray().slice(12)));
  return address.match(GLOBAL) && address.range() === "unicast";
}

export const isLoopback = (host: string): boolean =>
  isAddress(host) ? parse(host).range() === "loopback" : /(?:^|\.)localhost$/.test(host);

/** An address that is not public must itself be named, with the port, by one of the rules. */
export function mayDial(rules: readonly HostRule[], address: string, port: number): boolean {
  const parsed = parse(address);
  const names = ({ host }: HostRule): boolean =>
    isAddress(host) ? `${parse(host)}` === `${parsed}` : host === "localhost" && parsed.range() === "loopback";
  return isPublic(parsed) || rules.some((rule) => rule.port === port && names(rule));
}

/** The rules that allow requests to a target. A wildcard is not among them for an address that is not public. */
export function rulesFor<Rule extends HostRule>(rules: readonly Rule[], target: Target): Rule[] {
  const { host, port } = target;
  return rules.filter((rule) => covers(rule, target) && (!isAddress(host) || mayDial([rule], host, port)));
}

/** A target's connection carries all that its rules allow, so the rules for the address must allow each of them as much. */
export function mayLeadTo(rules: readonly (HostRule & Narrowing)[], target: Target, address: string): boolean {
  const allowing = (own: Narrowing): HostRule[] => rules.filter((rule) => allowsAsMuch(rule, own));
  return rulesFor(rules, target).every((own) => mayDial(allowing(own), address, target.port));
}

/** All that can be checked without a look-up. Throws `NotGranted`. */
export function checkTarget(rules: readonly HostRule[], target: Target): void {
  const named = rules.some((rule) => covers(rule, target));
  if (!named || (isAddress(target.host) && !mayDial(rules, target.host, target.port))) throw new NotGranted(target);
}
