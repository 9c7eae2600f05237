/// <reference lib="esnext.disposable" preserve="true" />
import type { DataObject, EndStatus, Run, TriggerRun } from "./results.ts";
import type { ActivityAnswer, Answers, Duration, PipelineAnswer, Stub, StubTarget } from "./stub-types.ts";

/** A path on this machine, or a `file:` URL object. */
export type LocalPath = string | { readonly href: string };

/** Text with no offset is in UTC. */
export type Time = string | Date;

export interface FactoryOptions {
  /** Where the clock starts. Default: 2026-01-01T00:00:00Z. */
  now?: Time;
  /** Over the factory's own and those of its settings file. */
  globalParameters?: object;
  /** As in `millrace.json`, and over it. Only the bindings and origins given here are followed. */
  settings?: object;
  /** Default: `millrace.json` in the factory's folder. */
  configFile?: LocalPath;
  /** Values by name, over those of the parameter file. */
  armParameters?: object;
  /** An ARM parameter file. Default: the one exported beside the template. */
  parametersFile?: LocalPath;
  /** Starts with copies of the folders and database files whose paths are written in the settings file. */
  copyBoundData?: boolean;
}

export interface Expectation {
  /** If a run ends otherwise, the call rejects with an account of it. Default: Succeeded. */
  expect?: EndStatus | "Any";
}

export interface RerunOptions extends Expectation {
  fromFailure?: boolean;
  fromActivity?: string;
}

/** A factory with stores, run state and a clock of its own. */
export interface TestFactory extends AsyncDisposable {
  /** Runs a pipeline to its end, moving the clock past whatever it waits for. */
  run(pipeline: string, parameters?: object, options?: Expectation): Promise<Run>;
  /** Runs a pipeline as far as it gets without the clock moving. */
  start(pipeline: string, parameters?: object): Promise<Run>;
  /** Moves the clock until the run has ended. */
  finish(run: Run, options?: Expectation): Promise<Run>;
  /** Its children are cancelled too. */
  cancel(run: Run): Promise<Run>;
  /** Runs it again to its end, with the same parameters. */
  rerun(run: Run, options?: RerunOptions): Promise<Run>;
  /** The run as it stands now. */
  refresh(run: Run): Promise<Run>;
  /** All runs so far, or those of one pipeline, oldest first. Child runs are among them. */
  runs(pipeline?: string): Promise<Run[]>;

  /** Answers in place of an activity. A stub by name beats one by type, and a later one an earlier one. */
  stub<Input = DataObject>(target: StubTarget, answers?: Answers<ActivityAnswer, Input>): Stub<Input>;
  /** Answers in place of all of a pipeline's activities, whoever starts it. A child may be missing from the factory. */
  stubPipeline<Input = DataObject>(pipeline: string, answers?: Answers<PipelineAnswer, Input>): Stub<Input>;

  readonly clock: Clock;
  readonly triggers: Triggers;
  readonly files: Files;
  dataset(name: string, parameters?: object): Dataset;
  database(linkedService: string, parameters?: object): Database;

  /** Cancels what still runs, and removes the stores. It can be passed on as a function. */
  readonly close: () => Promise<void>;
}

/** It stands still while an activity works. Moving it fires started triggers and ends waits on the way. */
export interface Clock {
  now(): Date;
  /** Gives the runs that began on the way, the last instant included. */
  advance(duration: Duration): Promise<Run[]>;
  advanceTo(time: Time): Promise<Run[]>;
}

export interface FireOptions extends Expectation {
  /** The time of an occurrence, or the start of a window. Default: the next to fall due. */
  at?: Time;
}

/** All are stopped at first, whatever their files say. */
export interface Triggers {
  /** Windows that were due before now count as done, except for those that start at or after `from`. */
  start(name: string, options?: { from?: Time }): Promise<void>;
  stop(name: string): Promise<void>;
  /**
   * Runs one occurrence or window to its end, retries included, and gives the last run of each of the trigger's
   * pipelines. If it is not due yet, the clock moves there first. The trigger need not be started.
   */
  fire(name: string, options?: FireOptions): Promise<Run[]>;
  /** In the Event Grid or the CloudEvents schema, with or without an id and a time. Gives the runs that began. */
  sendEvent(event: object): Promise<Run[]>;
  /** Oldest first. */
  runs(name?: string): Promise<TriggerRun[]>;
}

/**
 * A path is `container/path`, with the storage account, or a file server's linked service, in front if
 * several could be meant. A change raises its blob event, and gives the runs that began.
 */
export interface Files {
  /** The file's time is the clock's. */
  put(path: string, content: string | Uint8Array): Promise<Run[]>;
  /** Puts a copy of every file in a folder of this machine. */
  putFolder(path: string, from: LocalPath): Promise<Run[]>;
  delete(path: string): Promise<Run[]>;
  /** As UTF-8. */
  read(path: string): Promise<string>;
  readBytes(path: string): Promise<Uint8Array>;
  /** The files at any depth, sorted, by their paths within the folder. */
  list(folder: string): Promise<string[]>;
}

export interface DatasetOptions {
  /** For a dataset that names only a folder. */
  fileName?: string;
}

/** Rows in the dataset's own place and format, written as Copy does and read as Lookup does. */
export interface Dataset {
  /** Replaces a file, or adds to a table. Gives the runs that began. */
  put(rows: readonly object[], options?: DatasetOptions): Promise<Run[]>;
  read<Row = DataObject>(options?: DatasetOptions): Promise<Row[]>;
}

export interface Database {
  /** Runs T-SQL, and gives the rows of its last result set. */
  query<Row = DataObject>(sql: string): Promise<Row[]>;
  runFile(file: LocalPath): Promise<void>;
  /** Adds rows. A table that is missing is made from them. */
  put(table: string, rows: readonly object[]): Promise<void>;
  /** In the order of the primary key, or else of all the columns. */
  read<Row = DataObject>(table: string): Promise<Row[]>;
}
