import { join } from "node:path";
import {
  PARAMETER_FILE,
  ZIP_FILE,
  type PackageReport,
  type PackageSize,
} from "../../app/packaging/package.ts";
import { stdout } from "../terminal.ts";
import { styled, type Text } from "../text.ts";
import { type NextStep, printSteps } from "./next-steps.ts";
import { commandText, counted, pathText, shellWord, sizeText } from "./wording.ts";

const USERS_SHOWN = 3;
const AT_RUN_TIME = styled("yellow", "(only a run can tell)");

/** `GROUP` and `APP` are the user's to choose. */
export function nextCommands(out: string, { appSettings }: PackageReport): NextStep[] {
  const inside = (file: string): string => shellWord(join(out, file));
  const parameters = [inside(PARAMETER_FILE), ...(appSettings.length > 0 ? ["SETTINGS_FILE"] : [])];
  const template = `-f ${inside("infra/main.bicep")} ${parameters.map((file) => `-p ${file}`).join(" ")}`;
  return [
    {
      purpose: "Make the app, its storage and its roles",
      command: `az deployment group create -g GROUP ${template} -p appName=APP`,
    },
    {
      purpose: "Publish the code. New roles take a few minutes, so repeat this if it fails with 403",
      command: `az functionapp deployment source config-zip -g GROUP -n APP --src ${inside(ZIP_FILE)}`,
    },
    {
      purpose: "Start the triggers, with a function key in MILLRACE_KEY",
      command: commandText("trigger", "start", "--marked", "--url", "https://APP.azurewebsites.net"),
    },
  ];
}

export function printPackage(
  { hosts, grants, appSettings, parameters }: PackageReport,
  written: PackageSize & { folder: string; cpu: string },
  next: NextStep[],
): void {
  section(
    "Hosts that the app must reach",
    hosts.map(({ host, usedBy }) => [host ?? AT_RUN_TIME, usersText(usedBy)]),
  );
  const rowsOf = (byTemplate: boolean): Text[][] =>
    grants
      .filter((need) => need.byTemplate === byTemplate)
      .map(({ grant, on, usedBy }) => [on ?? AT_RUN_TIME, grant, usersText(usedBy)]);
  section("Grants that the template makes", rowsOf(true));
  section("Grants that you make", rowsOf(false));
  section(
    'App settings that you give, as "appSettings" in a parameter file of your own (SETTINGS_FILE)',
    appSettings.map((name) => [name]),
  );
  const { storageAccounts, keyVaults } = parameters;
  section(`To check in ${PARAMETER_FILE}. It is written anew each time, so keep changes in a copy`, [
    ...[...storageAccounts, ...keyVaults]
      .filter((resource) => !("resourceGroup" in resource))
      .map(({ name }) => [name, 'Add "resourceGroup" if it is not in the app\'s group']),
    ...storageAccounts
      .filter(({ sendsEvents }) => sendsEvents)
      .map(({ name }) => [
        name,
        'Add "systemTopicName" if it has a system topic, as when Data Factory watches it',
      ]),
  ]);

  const { folder, cpu, fileCount, appBytes, zipBytes } = written;
  stdout.line();
  stdout.line(
    styled("green", `Wrote ${pathText(folder)}, for Linux ${cpu}:`),
    ` ${counted(fileCount, "file")}, ${sizeText(appBytes)}. ${ZIP_FILE} is ${sizeText(zipBytes)}.`,
  );
  printSteps(stdout, next);
}

function section(title: string, rows: Text[][]): void {
  if (rows.length === 0) return;
  stdout.heading(title);
  stdout.table(rows);
}

function usersText(users: string[]): Text {
  const more = users.length > USERS_SHOWN ? ` and ${users.length - USERS_SHOWN} more` : "";
  return styled("dim", users.slice(0, USERS_SHOWN).join(", ") + more);
}
