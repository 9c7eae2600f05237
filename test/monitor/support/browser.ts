// One Chromium for a test file, and pages that fail their test if the monitor misbehaves.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { AxeBuilder } from "@axe-core/playwright";
import type { Browser, Page } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { launchChromium } from "./chromium.js";

const THEMES = ["dark", "light"] as const;

let launching: Promise<Browser> | undefined;
afterAll(async () => (await launching)?.close());

interface PageOptions {
  /** Console errors that the test provokes. The browser logs each refused request, as "status of 404". */
  expectedErrors?: RegExp;
  width?: number;
}

/** `address` is what follows the "#". The page closes when the test ends. */
export async function openMonitor(url: string, address = "/", options: PageOptions = {}) {
  const { expectedErrors, width = 1360 } = options;
  const browser = await (launching ??= launchChromium());
  const context = await browser.newContext({
    viewport: { width, height: 860 },
    timezoneId: "Asia/Tokyo",
    reducedMotion: "reduce",
  });
  context.setDefaultTimeout(25_000);
  const faults: string[] = [];
  await context.route(
    (asked) => asked.origin !== new URL(url).origin,
    (route) => {
      faults.push(`A request to ${route.request().url()}`);
      return route.abort();
    },
  );
  const page = await context.newPage();
  // What the Content-Security-Policy blocks is logged as an error too.
  page.on("console", (message) => void (message.type() === "error" && faults.push(message.text())));
  page.on("pageerror", (error) => faults.push(String(error.stack)));
  onTestFinished(async () => {
    const unexpected = faults.filter((fault) => !expectedErrors?.test(fault));
    await context.close();
    expect(unexpected).toEqual([]);
  });
  await page.goto(`${url}/#${address}`);
  return page;
}

/** Checks what is on the page now, in both themes. */
export async function expectAccessible(page: Page) {
  for (const colorScheme of THEMES) {
    await page.emulateMedia({ colorScheme });
    // The page has no frames, so the quicker way sees all of it.
    const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
    const found = violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`));
    expect(found, `in the ${colorScheme} theme`).toEqual([]);
  }
}

/** Writes NAME-light.png and NAME-dark.png into the folder that MILLRACE_SCREENSHOTS names, if it is set. */
export async function screenshot(page: Page, name: string) {
  const folder = process.env.MILLRACE_SCREENSHOTS;
  if (!folder) return;
  mkdirSync(folder, { recursive: true });
  for (const colorScheme of THEMES) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: join(folder, `${name}-${colorScheme}.png`), fullPage: true });
  }
}
