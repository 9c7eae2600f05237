// The demo's folder, and the files that it puts there for the bundled factory to read.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { errorCodeOf } from "../../values/errors.ts";
import type { Window } from "../../triggers/windows.ts";

const CUSTOMERS = ["Harbour Café", '"Mill Lane Bakers, Ltd"', "Crumb & Crust", "Bäckerei am Wehr"];
const PRODUCTS = [
  { sku: "RYE-25", name: "Rye flour 25 kg", pence: 3150 },
  { sku: "SPELT-10", name: "Spelt flour 10 kg", pence: 2275 },
  { sku: "OAT-05", name: '"Oats, rolled, 5 kg"', pence: 840 },
];

export const DROP_FOLDER = join("drop", "prices");
export const DROPPED_FILE = "spring-prices.csv";

/** `demo`, or else `demo-2` and so on. An earlier one is left alone, since it may hold the user's files. */
export function createFreshHome(parent: string): string {
  mkdirSync(parent, { recursive: true });
  for (let number = 1; ; number++) {
    const home = join(parent, number === 1 ? "demo" : `demo-${number}`);
    try {
      mkdirSync(home);
      return home;
    } catch (error) {
      if (errorCodeOf(error) !== "EEXIST") throw error;
    }
  }
}

/** One file for each window, in `raw/orders/yyyy/MM/dd/HH`. */
export function writeOrders(account: string, windows: Window[]): void {
  let orderNumber = 1000;
  for (const [position, { startMs }] of windows.entries()) {
    const rows = Array.from({ length: 3 + ((position * 2) % 5) }, (_, row) => {
      orderNumber++;
      const placedAt = new Date(startMs + (row * 7 + 3) * 60_000).toISOString().replace(".000", "");
      const [customer, product] = [CUSTOMERS[orderNumber % 4], PRODUCTS[orderNumber % 3]];
      return [orderNumber, placedAt, customer, product?.sku, 1 + (orderNumber % 7), `till-${1 + (row % 2)}`];
    });
    const hour = new Date(startMs).toISOString().slice(0, 13).split(/[-T]/);
    writeCsv(join(account, "raw", "orders", ...hour, "orders.csv"), "ORD_NO,TS,CUST,SKU,QTY,TILL", rows);
  }
}

export function dropPriceList(account: string): void {
  const rows = PRODUCTS.map(({ sku, name, pence }) => [sku, name, (pence / 100).toFixed(2)]);
  writeCsv(join(account, DROP_FOLDER, DROPPED_FILE), "sku,product,price", rows);
}

function writeCsv(path: string, header: string, rows: (string | number | undefined)[][]): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, [header, ...rows.map((row) => row.join(",")), ""].join("\n"));
}
