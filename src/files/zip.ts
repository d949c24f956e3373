/** Reads a zip file from its central directory, a member at a time. Every number in the file is untrusted. */

export interface Archive {
  size: number;
  /** The range is inside the file. */
  read(offset: number, length: number): Uint8Array;
  /** Gives at most `size` bytes, and may throw. */
  inflate(bytes: Uint8Array, size: number): Uint8Array;
  crc32(bytes: Uint8Array): number;
}

export interface Member {
  /** A folder's ends in `/`. */
  name: string;
  size: number;
  crc: number;
  deflated: boolean;
  packedSize: number;
  offset: number;
}

/** The message completes a sentence that starts with the file's name. */
export class ZipError extends Error {}

const MiB = 1024 * 1024;
const MAX_DIRECTORY_BYTES = 16 * MiB;
const MAX_MEMBER_BYTES = 256 * MiB;
const MAX_TOTAL_BYTES = 1024 * MiB;
/** Code and data pack 3 to 10 times. Only a small archive may do far better. */
const MAX_RATIO = 100;
const ANY_RATIO_BYTES = 16 * MiB;
const MAX_NAME_BYTES = 1024;

const END = { signature: 0x06054b50, count: 10, directorySize: 12, directoryOffset: 16, length: 22 };
const CENTRAL = { signature: 0x02014b50, flags: 8, method: 10, crc: 16, packedSize: 20, size: 24, offset: 42 };
const CENTRAL_TAIL = { name: 28, extra: 30, comment: 32, start: 46 };
const LOCAL = { signature: 0x04034b50, name: 26, extra: 28, length: 30 };
const IN_ZIP64 = 0xffffffff;

const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
const damaged = (why: string): ZipError => new ZipError(`is damaged: ${why}`);

export function listMembers(archive: Archive): Member[] {
  const { count, start, length } = findDirectory(archive);
  const bytes = archive.read(start, length);
  const view = viewOf(bytes);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const members: Member[] = [];
  let [at, packed, total] = [0, 0, 0];
  const u16 = (field: number): number => view.getUint16(at + field, true);
  const u32 = (field: number): number => view.getUint32(at + field, true);
  while (members.length < count) {
    if (at + CENTRAL_TAIL.start > length || u32(0) !== CENTRAL.signature) throw damaged("its list of files is broken");
    const nameEnd = at + CENTRAL_TAIL.start + u16(CENTRAL_TAIL.name);
    const extraEnd = nameEnd + u16(CENTRAL_TAIL.extra);
    if (extraEnd > length || u16(CENTRAL_TAIL.name) > MAX_NAME_BYTES) throw damaged("its list of files is broken");
    const name = decoder.decode(bytes.subarray(at + CENTRAL_TAIL.start, nameEnd));
    if (/(?:^|\/)\.\.?(?:\/|$)|^\/|\/\/|^$|^[a-z]:|[\\\0]/i.test(name))
      throw new ZipError(`has the path ${JSON.stringify(name)}, which is not a plain path inside the archive`);
    const method = u16(CENTRAL.method);
    if (u16(CENTRAL.flags) & 1 || (method !== 0 && method !== 8))
      throw new ZipError("is encrypted, or packed by a method other than deflate");
    const narrow = [u32(CENTRAL.size), u32(CENTRAL.packedSize), u32(CENTRAL.offset)];
    const [size = 0, packedSize = 0, offset = 0] = narrow.includes(IN_ZIP64)
      ? widen(narrow, viewOf(bytes.subarray(nameEnd, extraEnd)))
      : narrow;
    packed += LOCAL.length + packedSize;
    total += size;
    if (size > MAX_MEMBER_BYTES || total > Math.min(MAX_TOTAL_BYTES, ANY_RATIO_BYTES + archive.size * MAX_RATIO))
      throw new ZipError(`unpacks to too much: over ${Math.floor(total / MiB)} MiB, from ${archive.size} bytes`);
    // Members that share their bytes, and one that is smaller than its packed form, are other ways to build a bomb.
    if (packed > start || offset + LOCAL.length + packedSize > start || packedSize > size * 1.25 + 256)
      throw damaged(`the size of ${JSON.stringify(name)} is wrong`);
    members.push({ name, size, crc: u32(CENTRAL.crc), deflated: method === 8, packedSize, offset });
    at = extraEnd + u16(CENTRAL_TAIL.comment);
  }
  if (at !== length) throw damaged("its list of files is broken");
  return members;
}

function findDirectory(archive: Archive): { count: number; start: number; length: number } {
  // A comment of up to 65,535 bytes may follow the end record.
  const from = Math.max(archive.size - END.length - 0xffff, 0);
  const view = viewOf(archive.read(from, archive.size - from));
  let at = view.byteLength - END.length;
  while (at >= 0 && view.getUint32(at, true) !== END.signature) at--;
  if (at < 0) throw damaged("it is not a zip file, or is cut short");
  const count = view.getUint16(at + END.count, true);
  const start = view.getUint32(at + END.directoryOffset, true);
  const length = view.getUint32(at + END.directorySize, true);
  if (count === 0xffff || length > MAX_DIRECTORY_BYTES) throw new ZipError("holds too many files");
  if (start + length > from + at) throw damaged("its list of files is outside it");
  return { count, start, length };
}

/** Some writers put every size in the zip64 extra field, however small. */
function widen(fields: number[], extra: DataView): number[] {
  let at = 0;
  while (at + 4 <= extra.byteLength && extra.getUint16(at, true) !== 1) at += 4 + extra.getUint16(at + 2, true);
  at += 4;
  return fields.map((field) => {
    if (field !== IN_ZIP64 || at + 8 > extra.byteLength) return field;
    at += 8;
    return Number(extra.getBigUint64(at - 8, true));
  });
}

export function readMember(archive: Archive, member: Member): Uint8Array {
  const broken = (): ZipError => damaged(`${JSON.stringify(member.name)} does not unpack to what was packed`);
  const header = viewOf(archive.read(member.offset, LOCAL.length));
  const start = member.offset + LOCAL.length + header.getUint16(LOCAL.name, true) + header.getUint16(LOCAL.extra, true);
  if (header.getUint32(0, true) !== LOCAL.signature || start + member.packedSize > archive.size) throw broken();
  let bytes = archive.read(start, member.packedSize);
  try {
    if (member.deflated) bytes = member.size === 0 ? new Uint8Array() : archive.inflate(bytes, member.size);
  } catch {
    throw broken();
  }
  if (bytes.length !== member.size || archive.crc32(bytes) !== member.crc) throw broken();
  return bytes;
}
