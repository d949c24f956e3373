import { chacha20 } from "@noble/ciphers/chacha";
import { sha256 } from "@noble/hashes/sha2";

/** The stream behind `os.urandom`: ChaCha20, keyed by the SHA-256 of the request's `entropy`, one nonce a call. */
export class Entropy {
  readonly #secret: string;
  #key: Uint8Array | undefined;
  calls = 0;

  constructor(secret: string) {
    this.#secret = secret;
  }

  fill(into: Uint8Array): number {
    this.#key ??= sha256(new TextEncoder().encode(this.#secret));
    const nonce = new Uint8Array(12);
    new DataView(nonce.buffer).setBigUint64(0, BigInt(this.calls++), true);
    chacha20(this.#key, nonce, into.fill(0), into);
    return into.length;
  }
}
