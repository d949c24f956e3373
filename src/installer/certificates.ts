import { existsSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import tls from "node:tls";

/** Where Debian, Red Hat, SUSE, and Alpine or macOS keep the authorities that the system trusts. */
const BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

/** Node's authorities, the system's, and those of the file `cert`. */
export function trustedCertificates(cert: string | undefined, env: NodeJS.ProcessEnv = process.env): string[] {
  if (cert && !existsSync(cert)) throw new Error(`The file of certificates ${cert} does not exist.`);
  // OpenSSL takes from a folder only the files that are named by a hash.
  const hashed = (env.SSL_CERT_DIR?.split(delimiter) ?? [])
    .filter(existsSync)
    .flatMap((dir) => readdirSync(dir).flatMap((name) => (/^[\da-f]{8}\.\d+$/.test(name) ? [join(dir, name)] : [])));
  const files = [cert ?? "", env.NODE_EXTRA_CA_CERTS ?? "", BUNDLES.find(existsSync) ?? "", ...hashed];
  // The stores of Windows and macOS are no files. Node reads them from 22.15 on.
  const { getCACertificates } = tls as { getCACertificates?: (kind: "system") => string[] };
  return [
    ...tls.rootCertificates,
    ...(getCACertificates?.("system") ?? []),
    ...files.filter(existsSync).map((file) => readFileSync(file, "utf8")),
  ];
}
