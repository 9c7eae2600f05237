// V8 counts buffers against a limit that it sets a little above the heap's size. A large copy has a small heap and
// passes buffers by the gigabyte, so a quarter of its time would go on full collections that find nothing.
// A copy of very many files has a large heap instead, which V8 would let grow to four times what is in use.
import { getHeapStatistics, setFlagsFromString } from "node:v8";

const ROOM_BYTES = 96 * 1024 * 1024;
const LEAST_PERCENT = 30;
const ADJUST_EVERY_MS = 1000;

let copyCount = 0;
let adjusting: NodeJS.Timeout | undefined;

/** The room is a fixed amount, whatever else the heap holds meanwhile. */
export async function withHeapRoom<T>(work: () => Promise<T>): Promise<T> {
  if (copyCount++ === 0) {
    adjust();
    adjusting = setInterval(adjust, ADJUST_EVERY_MS).unref();
  }
  try {
    return await work();
  } finally {
    if (--copyCount === 0) {
      clearInterval(adjusting);
      setFlagsFromString("--heap-growing-percent=0");
    }
  }
}

function adjust(): void {
  const percent = Math.round((100 * ROOM_BYTES) / getHeapStatistics().used_heap_size);
  setFlagsFromString(`--heap-growing-percent=${Math.max(LEAST_PERCENT, percent)}`);
}
