import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Packer } from "../../../src/backends/wasm/packer.ts";
import { Unpacker } from "../../../src/backends/wasm/parcel.ts";
import { Deadline } from "../../../src/contract/job.ts";

/** Both ends of one worker. Each call sends a workspace's files, and gives the parcel and what the worker then has. */
function connect(canFetch = true) {
  const [packer, unpacker] = [new Packer(canFetch), new Unpacker(expect.unreachable, expect.unreachable)];
  return (files, workspace = 1) => {
    const parcel = packer.pack({ mounts: {}, files, tmpFiles: new Map(), workspace, deadline: new Deadline(1000) });
    return { parcel, entries: unpacker.unpack({ ...parcel }).files.entries };
  };
}

test("a worker has each workspace's files, whatever it was sent or told to forget before", () => {
  const contents = [1, 20_000, 70 << 20].map((size) => new Uint8Array(size));
  const files = fc.dictionary(fc.constantFrom("a", "b", "c"), fc.nat(2));
  const property = fc.property(fc.array(fc.tuple(fc.nat(2), files)), fc.boolean(), (jobs, canFetch) => {
    const send = connect(canFetch);
    for (const [workspace, chosen] of jobs) {
      const given = Object.entries(chosen).map(([path, index]) => [path, contents[index]]);
      const { entries } = send(new Map(given), workspace);
      const sizes = (all) => new Map([...all].map(([path, file]) => [path, file.size ?? (file.data ?? file).length]));
      expect(sizes(entries)).toEqual(sizes(given));
    }
  });
  fc.assert(property, { seed: 1 });
});

test("only what has changed is sent again", () => {
  const send = connect();
  const [small, large] = [new Uint8Array(1), new Uint8Array(2 << 20)];
  send(new Map(Object.entries({ small, large, gone: small })));
  const { parcel } = send(new Map(Object.entries({ small, large, added: small })));
  expect(parcel.files).toMatchObject({ isWhole: false, paths: ["added"], removed: ["gone"] });
});

test("a file that lasts does not keep the others that it came with in the worker's memory", () => {
  const send = connect();
  const filesAt = (...paths) => new Map(paths.map((path) => [path, new Uint8Array(100)]));
  send(filesAt("first"));
  expect(send(filesAt("a", "b")).entries.get("a").data.buffer.byteLength).toBe(100);
});

test("the large files of a workspace that is gone are freed", async () => {
  const send = connect();
  const large = new WeakRef(new Uint8Array(2 << 20));
  send(new Map([["large", large.deref()]]));
  await sleep(0);
  setFlagsFromString("--expose-gc");
  runInNewContext("gc")();
  expect(large.deref()).toBeUndefined();
  expect(send(new Map()).entries.size).toBe(0);
});
