interface Signature {
  kind: "gzip" | "zip" | "tar" | "parquet" | "xls" | "other";
  /** Completes "It looks like ...". */
  what: string;
  fix: string;
}

/** `recognise` looks at no more than this. */
export const SIGNATURE_BYTES = 512;

const setCodec = (codec: string): string =>
  `Set the dataset's compression (compressionCodec, or compression.type) to ${codec}`;
const REPACK = "Millrace cannot unpack that; compress it with gzip or zip instead.";

// Over the bytes as hexadecimal. Each pattern holds bytes that no text starts with.
const SIGNATURES: [RegExp, Signature][] = [
  [
    /^1f8b08/,
    { kind: "gzip", what: "a gzip file", fix: `${setCodec("gzip")}, or to TarGzip for a .tar.gz.` },
  ],
  [
    /^504b(?:0304|0506|0708)/,
    {
      kind: "zip",
      what: "a zip archive or an .xlsx workbook",
      fix: `${setCodec("ZipDeflate")}, or for a workbook use an Excel dataset.`,
    },
  ],
  [/^.{514}7573746172(?:00|202000)/, { kind: "tar", what: "a tar archive", fix: `${setCodec("Tar")}.` }],
  [/^5041523115/, { kind: "parquet", what: "a Parquet file", fix: "Use a Parquet dataset." }],
  [
    /^d0cf11e0a1b11ae1/,
    {
      kind: "xls",
      what: "an old .xls workbook, or one with a password",
      fix: "Save it as .xlsx with no password, and use an Excel dataset.",
    },
  ],
  [/^425a683[1-9]314159265359/, { kind: "other", what: "a bzip2 file", fix: REPACK }],
  [
    /^(?:377abcaf271c|526172211a07|fd377a585a00|28b52ffd)/,
    { kind: "other", what: "a 7z, RAR, xz or Zstandard file", fix: REPACK },
  ],
];

/** What a file is, by its first bytes, so that a reader that was given the wrong kind can name the cause. */
export function recognise(head: Buffer): Signature | undefined {
  const hex = head.toString("hex", 0, SIGNATURE_BYTES);
  return SIGNATURES.find(([pattern]) => pattern.test(hex))?.[1];
}
