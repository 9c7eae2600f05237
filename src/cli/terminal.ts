// All output passes through here, so no name, message or value can reach a terminal as a control sequence.
import { styleText } from "node:util";
import { stringifyJson } from "../values/json.ts";
import {
  aligned,
  cutTo,
  escaped,
  escapedJson,
  measurable,
  type Style,
  styled,
  type Text,
  widthOf,
} from "./text.ts";

/** A log has no width, but one message should not take it over. */
const PIPE_COLUMNS = 240;
const ERASE_RIGHT = "\u001b[K";
const ERASE_BELOW = "\u001b[J";
const WRAP_OFF = "\u001b[?7l";
const WRAP_ON = "\u001b[?7h";

/**
 * Lines that are being rewritten in place. Both streams share a screen, so a write to either erases them.
 * The cursor rests at their start, so no count of lines is needed, which a resize would make wrong.
 */
let inPlace: { stream: NodeJS.WriteStream; frame: string } | undefined;

export class Printer {
  readonly canRewrite: boolean;
  readonly #stream: NodeJS.WriteStream;
  readonly #hasColour: boolean;

  constructor(stream: NodeJS.WriteStream) {
    this.#stream = stream;
    this.canRewrite = stream.isTTY === true && process.env.TERM !== "dumb";
    this.#hasColour = this.canRewrite && !process.env.NO_COLOR;
  }

  /** What `rewrite` can show. A pseudo-terminal may have no size. */
  get room(): { columns: number; lines: number } {
    return { columns: (this.#stream.columns || 80) - 1, lines: Math.max((this.#stream.rows || 24) - 2, 1) };
  }

  line(...parts: Text[]): void {
    this.#write(`${this.#render(parts)}\n`);
  }

  /** A line that is cut off where it would wrap. */
  fitted(...parts: Text[]): void {
    this.line(...cutTo(this.canRewrite ? this.room.columns : PIPE_COLUMNS, parts));
  }

  /** Shows `lines` until the next output takes their place. Only for a printer that `canRewrite`. */
  rewrite(lines: Text[][]): void {
    if (lines.length === 0) return eraseInPlace();
    const { columns, lines: height } = this.room;
    const shown = lines
      .slice(0, height)
      .map((line) => `${ERASE_RIGHT}${this.#render(cutTo(columns, line))}\n`);
    // Wrapping is off in case this terminal draws some character wider than it was measured.
    const frame = `\r${WRAP_OFF}${shown.join("")}${WRAP_ON}${ERASE_BELOW}\u001b[${shown.length}A`;
    if (frame !== inPlace?.frame) this.#stream.write(frame);
    inPlace = { stream: this.#stream, frame };
  }

  /** Text that may have several lines. Those after the first line up under it. */
  block(lead: string, text: string, style?: Style): void {
    const under = " ".repeat(widthOf(measurable(lead)));
    for (const [index, line] of text.split(/\r?\n/).entries())
      this.line(index === 0 ? lead : under, style ? styled(style, line) : line);
  }

  /** A blank line, then a title. */
  heading(title: string): void {
    this.line();
    this.line(styled("bold", title));
  }

  table(rows: Text[][]): void {
    for (const line of aligned(rows)) this.line("  ", ...line);
  }

  json(value: unknown): void {
    this.#write(`${escapedJson(stringifyJson(value, "  "))}\n`);
  }

  #write(text: string): void {
    eraseInPlace();
    this.#stream.write(text);
  }

  #render(parts: Text[]): string {
    const render = (part: Text): string => {
      if (typeof part === "string") return escaped(part);
      const text = escaped(part.text);
      return this.#hasColour && text ? styleText(part.style, text, { validateStream: false }) : text;
    };
    return parts.map(render).join("");
  }
}

export const stdout = new Printer(process.stdout);
export const stderr = new Printer(process.stderr);

/** With --json, standard output holds nothing else. */
export function printerBeside(json: boolean | undefined): Printer {
  return json ? stderr : stdout;
}

export function eraseInPlace(): void {
  // From the second column, since tmux takes an erasure from the top left corner as a screen to keep in its history.
  inPlace?.stream.write(`\r${ERASE_RIGHT} ${ERASE_BELOW}\r`);
  inPlace = undefined;
}
