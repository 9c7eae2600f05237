// What a copy tells its user besides its output: warnings, and ADF's session log.
import type { DataError } from "../rows/data-error.ts";
import type { UserError } from "../values/errors.ts";
import { formatInstant } from "../values/timestamp.ts";
import type { Attempt } from "./attempt.ts";
import { Log } from "./log.ts";
import type { LogSettings } from "./log-settings.ts";
import type { SourceFile } from "./source-files.ts";

const COLUMNS = ["Timestamp", "Level", "OperationName", "OperationItem", "Message"];
/** Leaves room among an activity's twenty for the summaries. */
const MAX_FILE_WARNINGS = 15;

export class Report {
  readonly log: Log | undefined;
  /** How many parts of a source table were read at once. */
  tableReaders = 1;
  readonly #attempt: Attempt;
  readonly #isVerbose: boolean;
  #warnings = 0;
  #firstSkippedRow: DataError | undefined;
  #firstSkippedFile: UserError | undefined;

  static async open(settings: LogSettings | undefined, attempt: Attempt): Promise<Report> {
    if (!settings) return new Report(undefined, false, attempt);
    const subfolders = settings.isRedirect ? [] : ["copyactivity-logs", attempt.activityName];
    return new Report(await Log.open(settings, subfolders, COLUMNS, attempt), settings.isVerbose, attempt);
  }

  private constructor(log: Log | undefined, isVerbose: boolean, attempt: Attempt) {
    this.log = log;
    this.#isVerbose = isVerbose;
    this.#attempt = attempt;
  }

  warn(message: string): void {
    if (this.#warnings++ < MAX_FILE_WARNINGS) this.#attempt.warn(message);
  }

  skippedRow(fault: DataError, row: string): void {
    this.#firstSkippedRow ??= fault;
    this.#add("Warning", "TabularRowSkip", row, `${fault.code}: ${fault.message}`);
  }

  skippedFile(path: string, fault: UserError): void {
    this.#firstSkippedFile ??= fault;
    this.#add("Warning", "FileSkip", path, `${fault.code}: ${fault.message}`);
  }

  readingFile({ path, size, version }: SourceFile): void {
    if (this.#isVerbose)
      this.#add("Info", "FileRead", path, version && `Reading ${size} bytes of version ${version}.`);
  }

  handledFile(operation: "FileWrite" | "FileDelete", path: string, message: string): void {
    if (this.#isVerbose) this.#add("Info", operation, path, message);
  }

  /** Nothing is left out silently, whether or not there is a log. */
  summarise({ rowsSkipped, filesSkipped }: { rowsSkipped: number; filesSkipped: number }): void {
    const where = this.log ? `See the log in ${this.log.folder}.` : "Set logSettings to keep a list.";
    const [row, file] = [this.#firstSkippedRow, this.#firstSkippedFile];
    if (rowsSkipped > 0) {
      const wording = (example?: string): string =>
        `${rowsSkipped} row(s) were skipped. ${where}${example ? ` One of them: ${example}` : ""}`;
      this.#attempt.warn(wording(row?.message), wording(row?.withoutData));
    }
    if (filesSkipped > 0)
      this.#attempt.warn(
        `${filesSkipped} file(s) were skipped. ${where}${file ? ` One of them: ${file.message}` : ""}`,
      );
    if (this.#warnings > MAX_FILE_WARNINGS)
      this.#attempt.warn(`${this.#warnings - MAX_FILE_WARNINGS} more warnings about files are not shown.`);
  }

  #add(level: string, operation: string, item: string, message: string): void {
    this.log?.add(
      formatInstant(this.#attempt.now()).replace("T", " ").slice(0, -1),
      level,
      operation,
      item,
      message,
    );
  }
}
