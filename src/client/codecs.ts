/** A topic's own `compression.type` decides what its consumers get, and kafkajs reads only gzip by itself. */
import { createRequire } from 'node:module';
import { decompress as unzstd } from 'fzstd';
import kafkajs from 'kafkajs';
import { decompressFrame } from 'lz4-napi';

interface Codec {
  decompress(bytes: Buffer): Promise<Buffer>;
}

const { CompressionCodecs, CompressionTypes } = kafkajs;

const CODECS = new Map<keyof typeof CompressionCodecs, () => Codec>([
  [CompressionTypes.Snappy, createRequire(import.meta.url)('kafkajs-snappy') as () => Codec],
  [CompressionTypes.LZ4, () => ({ decompress: decompressFrame })],
  [CompressionTypes.ZSTD, () => ({ decompress: (bytes) => Promise.resolve(Buffer.from(unzstd(bytes))) })],
]);

/** The table is shared with the whole program, so a codec that it has set stays. kafkajs's placeholders throw. */
export function addMissingCodecs(): void {
  for (const [type, codec] of CODECS) {
    try {
      CompressionCodecs[type]();
    } catch {
      CompressionCodecs[type] = codec;
    }
  }
}
