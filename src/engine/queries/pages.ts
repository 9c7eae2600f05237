// Cuts pages. A token holds a rank, so it stays good when that record changes or others are added.
import { UserError } from "../../values/errors.ts";
import { type Fields, matcher, operand, type Page, type Query } from "./filters.ts";
import type { Listed } from "./read-listing.ts";

const DEFAULT_PAGE_SIZE = 100;
/** A request that has looked at this many more records than its page holds gives what it has, and a token. */
const MAX_PASSED_OVER = 2000;
/** No page can be given in an order that has no index until every record has been read. */
export const MAX_SORTED = 20_000;

/** Where a record comes in a query's order: its values for `orderBy`, then its position in the source. */
export type Rank = string[];

/** Records in parts, so that a reader pays for a turn of the event loop by the part. */
export type Source<T> = AsyncIterable<Listed<T>[]>;

/** The best records so far for one page. */
export class PageDraft<T> {
  readonly after: Rank | undefined;
  readonly #size: number;
  readonly #isDescending: boolean[];
  readonly #matches: (record: T) => boolean;
  readonly #readers: ((record: T) => string)[];
  readonly #found: { rank: Rank; record: T }[] = [];
  readonly #seen = new Set<string>();

  constructor(query: Query, fields: Fields<T>) {
    const { pageSize = DEFAULT_PAGE_SIZE, orderBy = [], continuationToken } = query;
    this.#size = pageSize;
    this.#matches = matcher(query, fields);
    this.#readers = orderBy.map(({ orderBy: name }) => operand(fields, name));
    this.#isDescending = [...orderBy.map(({ order }) => order === "DESC"), query.isReversed === true];
    this.after = continuationToken ? readToken(continuationToken, orderBy.length + 1) : undefined;
  }

  /** The rank of the first record past the page, once there is one. */
  get overflow(): Rank | undefined {
    return this.#found[this.#size]?.rank;
  }

  hasLookedAt(count = MAX_PASSED_OVER): boolean {
    return this.#seen.size > this.#size + count;
  }

  isAhead(rank: Rank): boolean {
    return !this.after || this.#compare(rank, this.after) > 0;
  }

  offer(part: Listed<T>[]): void {
    const found = this.#found;
    for (const { position, record } of part) {
      if (this.#seen.has(position)) continue;
      this.#seen.add(position);
      if (!this.#matches(record)) continue;
      const rank = [...this.#readers.map((read) => read(record)), position];
      if (this.isAhead(rank)) found.push({ rank, record });
    }
    if (found.length > this.#size) this.#sort();
  }

  /** `readUpTo` says that records of a later rank may have been missed. */
  page(readUpTo?: Rank): Page<T> {
    this.#sort();
    const sure = this.#found.filter(({ rank }) => !readUpTo || this.#compare(rank, readUpTo) <= 0);
    const last = sure.length > this.#size ? sure[this.#size - 1]?.rank : readUpTo;
    return {
      value: sure.slice(0, this.#size).map(({ record }) => record),
      continuationToken: last?.map((text) => Buffer.from(text).toString("base64url")).join("."),
    };
  }

  #sort(): void {
    this.#found.sort((a, b) => this.#compare(a.rank, b.rank)).splice(this.#size + 1);
  }

  #compare(a: Rank, b: Rank): number {
    const index = a.findIndex((value, index) => value !== b[index]);
    if (index < 0) return 0;
    return (a[index] ?? "") < (b[index] ?? "") === this.#isDescending[index] ? 1 : -1;
  }
}

/** With no `orderBy`, the source has the query's order, and is read no further than the page needs. */
export async function pageOf<T>(
  query: Query,
  fields: Fields<T>,
  source: (after: string | undefined) => Source<T>,
): Promise<Page<T>> {
  const draft = new PageDraft(query, fields);
  const isSorted = (query.orderBy ?? []).length > 0;
  for await (const part of source(isSorted ? undefined : draft.after?.[0])) {
    draft.offer(part);
    const last = part.at(-1);
    if (isSorted && draft.hasLookedAt(MAX_SORTED)) {
      throw new UserError(
        "InvalidQuery",
        `That order would take reading more than the limit of ${MAX_SORTED} records. Order by a time, or give a shorter time range.`,
      );
    }
    if (!isSorted && last && (draft.overflow || draft.hasLookedAt())) return draft.page([last.position]);
  }
  return draft.page();
}

/** For a list whose token is the key of its next row. */
export function requireRowToken(token: string): void {
  if (!/^\d[\w|-]{0,99}$/.test(token))
    throw new UserError("InvalidQuery", "The continuationToken is not one that this route gave.");
}

function readToken(token: string, length: number): Rank {
  const rank = token.split(".").map((part) => Buffer.from(part, "base64url").toString());
  if (rank.length === length && /^\d{15}[\w|-]{0,200}$/.test(rank.at(-1) ?? "")) return rank;
  throw new UserError("InvalidQuery", "The continuation token is not one that this query gave.");
}
